package plan

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/accelfit/accelfit/allocator"
)

// paste gives a script to a shell whose kubectl prints its arguments and its body, and refuses to evict the pod called guarded.
func paste(t *testing.T, r Result, keys string) string {
	t.Helper()
	if _, err := exec.LookPath("sh"); err != nil {
		t.Skip(err)
	}
	const kubectl = `kubectl() { printf '<%s>' "$@"; case "$*" in *guarded*) return 1;; *create*) cat;; esac; }` + "\n"
	terminal := filepath.Join(t.TempDir(), "terminal")
	require.NoError(t, os.WriteFile(terminal, []byte(keys), 0o600))
	shell := exec.CommandContext(t.Context(), "sh")
	shell.Stdin = strings.NewReader(kubectl + strings.ReplaceAll(strings.Join(r.script([]string{"--context=a b"}), "\n"), "/dev/tty", quote(terminal)))
	out, _ := shell.Output() // what was run tells more than the status
	return string(out)
}

func moving(node string, pods ...string) Result {
	r := Result{Cordon: []allocator.Key{{Name: node}}, Uncordon: []allocator.Key{{Name: node}}}
	for i, name := range pods {
		r.Moves = append(r.Moves, Move{Pod: allocator.Key{Namespace: "team", Name: name}, Step: i + 1})
	}
	return r
}

func TestAPastedScriptPausesAndEndsAtAFailure(t *testing.T) {
	assert.Regexp(t, `(?s)<cordon>.*pods/p/.*Step 1.*pods/q/.*Step 2.*<uncordon>`, paste(t, moving("a", "p", "q"), "\n"))
	assert.Regexp(t, `Step 1: [^<]*$`, paste(t, moving("a", "p", "q"), ""), "nobody pressed Enter")
	assert.Regexp(t, `pods/guarded/eviction>$`, paste(t, moving("a", "p", "guarded", "q"), "\n"))
}

func TestNamesStayTextInAScript(t *testing.T) {
	got := paste(t, moving("--all", `../it's $(echo x)?\t`), "\n")
	assert.Contains(t, got, "<--context=a b><cordon><--><--all>")
	assert.Contains(t, got, "</api/v1/namespaces/team/pods/..%2Fit%27s%20$%28echo%20x%29%3F%5Ct/eviction>")
	assert.Contains(t, got, `"name":"../it's $(echo x)?\\t"`)
}

// A StatefulSet's new pod has the old one's name, and a script may be pasted twice.
func TestAnEvictionIsOfThePodThatWasRead(t *testing.T) {
	r, err := Drain(t.Context(), twoNodes.load(t), []string{"a"}, options)
	require.NoError(t, err)
	assert.Contains(t, paste(t, r, ""), `"metadata":{"name":"p"},"deleteOptions":{"preconditions":{"uid":"u"}}}`)
}
