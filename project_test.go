//go:build unix

package accelfit_test

import (
	"cmp"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const module = "github.com/accelfit/accelfit"

// shell runs a command line in a folder, and returns what it printed and its exit status.
func shell(t *testing.T, folder, line string, env ...string) (string, int) {
	t.Helper()
	command := exec.CommandContext(t.Context(), "sh", "-c", line)
	command.Dir, command.Env = folder, append(os.Environ(), env...)
	out, err := command.CombinedOutput()
	require.NotNil(t, command.ProcessState, "%s: %v", line, err)
	return string(out), command.ProcessState.ExitCode()
}

func mustShell(t *testing.T, folder, line string, env ...string) string {
	t.Helper()
	out, status := shell(t, folder, line, env...)
	require.Zero(t, status, "%s:\n%s", line, out)
	return out
}

func read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(text)
}

func readmeBlocks(t *testing.T, language string) (blocks []string) {
	t.Helper()
	for _, match := range regexp.MustCompile("(?s)```"+language+"\n(.*?)```").FindAllStringSubmatch(read(t, "README.md"), -1) {
		blocks = append(blocks, match[1])
	}
	require.NotEmpty(t, blocks)
	return blocks
}

func TestREADMECommands(t *testing.T) {
	want := map[string]struct {
		status int
		shows  string
	}{
		"go run ./cmd/accelfit demo":                  {0, "What would make it fit"},
		"make test":                                   {0, "ok"},
		"go install ./cmd/accelfit":                   {0, ""},
		"accelfit explain":                            {1, "3/8 CardInsufficientMemory, 5/8 CardInsufficientCore"},
		"accelfit nodes":                              {0, "node-a"},
		"kubectl describe pod gpu-pod | accelfit why": {0, "CardTypeMismatch"},
	}
	bin := t.TempDir()
	kubectl := "#!/bin/sh\ncase \"$*\" in describe*) cat testdata/describe.txt;; *) cat testdata/cluster.json;; esac\n"
	require.NoError(t, os.WriteFile(filepath.Join(bin, "kubectl"), []byte(kubectl), 0o700))
	// PACKAGES keeps `make test` from running this test again.
	env := []string{"GOBIN=" + bin, "PATH=" + bin + ":" + os.Getenv("PATH"), "PACKAGES=./allocator/internal/waste", "MAKEFLAGS="}

	for line := range strings.Lines(strings.Join(readmeBlocks(t, "sh"), "")) {
		command, _, _ := strings.Cut(line, "#")
		command = strings.TrimSpace(command)
		require.Contains(t, want, command, "say here what the README's new command must show")
		out, status := shell(t, ".", command, env...)
		assert.Equal(t, want[command].status, status, "%s:\n%s", command, out)
		assert.Contains(t, out, want[command].shows, command)
	}
}

func TestREADMEProgramsRunInAModuleOfTheirOwn(t *testing.T) {
	root, err := os.Getwd()
	require.NoError(t, err)
	outputs := readmeBlocks(t, "text")
	for i, program := range readmeBlocks(t, "go") {
		folder := t.TempDir()
		require.NoError(t, os.WriteFile(filepath.Join(folder, "main.go"), []byte(program), 0o600))
		mustShell(t, folder, `go mod init readme && go mod edit -require `+module+`@v0.0.0 -replace "`+module+`=$ROOT" && go build -mod=mod`, "ROOT="+root)
		assert.Equal(t, outputs[i], mustShell(t, folder, "./readme"))
	}
}

func TestTheLibraryImportsOnlyTheStandardLibraryAndExp(t *testing.T) {
	out := mustShell(t, ".", `go list -deps -f '{{with .Module}}{{.Path}}{{end}}' . ./reason ./topology ./allocator/... ./vendors/... ./advice ./defrag ./hami`)
	assert.Subset(t, []string{module, "golang.org/x/exp"}, strings.Fields(out))
}

func TestAnswersAreWorkedOutApartFromTheirDrawing(t *testing.T) {
	below := mustShell(t, ".", `go list -deps ./internal/input/... ./internal/cluster/... ./internal/diagnosis/... ./internal/demo ./internal/simulate`)
	assert.NotContains(t, below, module+"/internal/render")
	drawing := mustShell(t, ".", `go list -f '{{join .Imports "\n"}}' ./internal/render/...`)
	assert.NotRegexp(t, module+"/(internal/input|internal/cluster|hami|vendors)", drawing)
}

func TestTheArchiveRunsTheDemo(t *testing.T) {
	dist, name := t.TempDir(), "accelfit-v9.9.9-"+runtime.GOOS+"-"+runtime.GOARCH
	mustShell(t, ".", `make dist VERSION=v9.9.9 DIST="$OUT" PLATFORMS=`+runtime.GOOS+"/"+runtime.GOARCH, "OUT="+dist, "MAKEFLAGS=")
	out := mustShell(t, dist, "tar -xzf "+name+".tar.gz && cd "+name+" && test -f LICENSE && ./accelfit --version && ./accelfit demo")
	assert.Contains(t, out, "v9.9.9")
	assert.Contains(t, out, "What would make it fit")
}

func TestTheSnippetsForSchedulerAuthorsAreCodeThatRuns(t *testing.T) {
	unindented := regexp.MustCompile(`(?m)^\t+`)
	code := unindented.ReplaceAllString(mustShell(t, ".", "cat examples/*/*.go */example_test.go"), "")
	snippets := regexp.MustCompile("(?s)```go\n(.*?)```").FindAllStringSubmatch(read(t, "docs/schedulers.md")+read(t, "docs/advice.md"), -1)
	require.NotEmpty(t, snippets)
	for _, snippet := range snippets {
		if !strings.Contains(code, unindented.ReplaceAllString(snippet[1], "")) {
			t.Errorf("no example has:\n%s", snippet[1])
		}
	}
}

func manualPages(t *testing.T) []string {
	t.Helper()
	pages, err := fs.Glob(os.DirFS("."), "docs/*.md")
	require.NoError(t, err)
	return append(pages, "CONTRIBUTING.md", "README.md")
}

// anchorsOf names a page's headings as GitHub does.
func anchorsOf(page string) (anchors []string) {
	punctuation := regexp.MustCompile(`[^\w -]`)
	for _, heading := range regexp.MustCompile(`(?m)^#+ (.*)`).FindAllStringSubmatch(page, -1) {
		anchors = append(anchors, strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(heading[1]), ""), " ", "-"))
	}
	return anchors
}

func TestLinksInTheDocsLeadSomewhere(t *testing.T) {
	for _, page := range manualPages(t) {
		for _, link := range regexp.MustCompile(`\]\(([^):#]*)#?([^):]*)\)`).FindAllStringSubmatch(read(t, page), -1) {
			target := filepath.Join(filepath.Dir(page), cmp.Or(link[1], filepath.Base(page)))
			_, err := os.Stat(target)
			require.NoError(t, err, "a link in %s", page)
			if link[2] != "" {
				assert.Contains(t, anchorsOf(read(t, target)), link[2], "a link from %s to %s", page, target)
			}
		}
	}
}

func TestTheREADMELinksEveryPage(t *testing.T) {
	for _, page := range manualPages(t) {
		if page != "README.md" {
			assert.Contains(t, read(t, "README.md"), "]("+page+")")
		}
	}
}

// These take minutes to run, so only their names are checked.
func TestTheDocsNameTargetsAndBenchmarksThatExist(t *testing.T) {
	for _, page := range manualPages(t) {
		for _, command := range regexp.MustCompile("`make ([^`]*)`").FindAllStringSubmatch(read(t, page), -1) {
			mustShell(t, ".", "make --dry-run "+command[1], "MAKEFLAGS=")
		}
		for _, command := range regexp.MustCompile("`go test (\\./\\S+)[^`]* -bench '?(\\w+)").FindAllStringSubmatch(read(t, page), -1) {
			mustShell(t, command[1], "grep -q '^func Benchmark"+command[2]+"' *_test.go")
		}
	}
}
