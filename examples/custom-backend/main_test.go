package main

import (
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
}
