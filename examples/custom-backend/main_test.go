package main

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/accelfit/accelfit/allocator/backendtest"
)

func TestBackend(t *testing.T) {
	require.NoError(t, backendtest.Check(backend{}, cards))
}

func Example() {
	main()
	// Output:
	// first gets 12288 MiB of tile-0
	// second gets 12288 MiB of tile-1
	// request default/third: no available node, 1 nodes do not meet: CardInsufficientMemory on 1
	// the pod is annotated tile-0,Tile,8192,0:;
}

func TestTheManualQuotesThisCode(t *testing.T) {
	read := func(path string) string {
		text, err := os.ReadFile(path)
		require.NoError(t, err)
		return string(text)
	}
	snippets := strings.Split(read("../../docs/backends.md"), "```go\n")[1:]
	require.NotEmpty(t, snippets)
	require.Contains(t, read("../../docs/backends.md"), "```yaml\n"+read("device-config.yaml")+"```")
	for _, snippet := range snippets {
		snippet, _, _ = strings.Cut(snippet, "```")
		require.Contains(t, read("main.go")+read("kubernetes.go")+read("main_test.go"), snippet)
	}
}
