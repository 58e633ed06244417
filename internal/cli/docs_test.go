package cli

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/accelfit/accelfit/internal/render/text"
)

func TestGoldenOutput(t *testing.T) {
	clock := regexp.MustCompile(`(time": ")\d+`)
	for name, line := range map[string]string{
		"explain-unfit.json":    "explain -f testdata/cluster.yaml -o json",
		"explain-cards.json":    "explain -f testdata/cluster.yaml -o json -v --node node-c",
		"explain-workload.json": "explain web -f testdata/cluster.yaml -f testdata/web.yaml -o json",
		"explain-fit.json":      "explain -f testdata/verdicts/recreate.json -o json",
		"explain-held.json":     "explain -f testdata/verdicts/suspended.json -o json",
		"explain-running.json":  "explain notebook -f testdata/cluster.yaml -o json",
		"explain-error.json":    "explain nosuch -f testdata/cluster.yaml -o json",
		"why.json":              "why testdata/extender-v5.log -o json",
		"nodes.json":            "nodes node-c -f testdata/cluster.yaml -o json",
		"codes.json":            "codes BindingFailed -o json",
		"why-events.txt":        "why testdata/events.txt",
		"demo.txt":              "demo",
	} {
		current(t, filepath.Join("testdata", "golden", name), clock.ReplaceAllString(accelfit("", line).out, "${1}0"))
	}
}

func TestTroubleshootingShowsRealOutput(t *testing.T) {
	path, err := filepath.Abs("../../docs/troubleshooting.md")
	require.NoError(t, err)
	t.Chdir("testdata")
	example := regexp.MustCompile("(?s)```console\n\\$ accelfit ([^\n]*)\n.*?```")
	page := contents(t, path)
	require.Regexp(t, example, page)
	current(t, path, example.ReplaceAllStringFunc(page, func(block string) string {
		line := example.FindStringSubmatch(block)[1]
		got := accelfit("", line)
		assert.Empty(t, got.err, line)
		return "```console\n$ accelfit " + line + "\n" + got.out + "```"
	}))
}

// shellLines are the commands in a page's sh blocks, without their comments.
func shellLines(t *testing.T, page string) (lines []string) {
	t.Helper()
	for _, block := range regexp.MustCompile("(?s)```sh\n(.*?)```").FindAllStringSubmatch(contents(t, page), -1) {
		for line := range strings.Lines(block[1]) {
			command, _, _ := strings.Cut(line, "#")
			lines = append(lines, strings.TrimSpace(command))
		}
	}
	return lines
}

func TestTheManualsShellCommands(t *testing.T) {
	pages, err := filepath.Glob("../../docs/*.md")
	require.NoError(t, err)
	var commands []string
	for _, page := range pages {
		if name := filepath.Base(page); name != "kubernetes.md" && name != "plugin.md" { // theirs need a control plane: see kube/e2e
			commands = append(commands, shellLines(t, page)...)
		}
	}
	require.NotEmpty(t, commands)
	dump := cluster(node("only"), pending("p", 1))
	for _, command := range commands {
		t.Run(command, func(t *testing.T) {
			inTraceFolder(t)
			asked := stubKubectl(t, printing(dump))
			switch words := strings.Fields(command); {
			case words[0] == "kubectl":
				assert.Zero(t, accelfit("", "plan add --like only").status)
				live := contents(t, asked)
				require.NoError(t, exec.CommandContext(t.Context(), "/bin/sh", "-c", command).Run())
				for kind := range strings.SplitSeq(words[2], ",") {
					assert.Regexp(t, `[ ,]`+kind+`[ ,.]`, live, "a dump holds what a live reading would")
				}
				assert.Contains(t, accelfit("", "explain -f cluster.yaml").out, "default/p fits on only")
			case words[0] == "accelfit" && strings.Contains(command, "serve"):
				save(t, "cluster.yaml", dump)
				assert.Contains(t, serving(t, words[1:]...)("/"), "/node?name=")
			case words[0] == "accelfit":
				got := accelfitArgs("", words[1:]...)
				assert.Zero(t, got.status, got.err)
				assert.NotEmpty(t, got.out)
			default:
				t.Error("say here how to run the manual's new command")
			}
		})
	}
}

func TestReasonsPageIsTheCatalogue(t *testing.T) {
	var page strings.Builder
	page.WriteString("<!-- Generated from the catalogue by: go test ./internal/cli -update -->\n# Reasons\n\n" +
		"What each code in an event, a tally or a log line means. `accelfit codes [CODE]` prints the same.\n\n" +
		"A tally such as `3/8 CardInsufficientMemory, 5/8 CardInsufficientCore` counts each of a node's cards under the first check that it fails,\n" +
		"so the commonest code is not always the quickest fix. [Troubleshooting](troubleshooting.md) shows how to find that.\n")
	entries := catalogue()
	for i, entry := range entries {
		if i == 0 || entries[i-1].Scope != entry.Scope {
			require.NotEmpty(t, text.ScopeTitles[entry.Scope])
			fmt.Fprintf(&page, "\n## %s\n\n| Text | Meaning | Remedy |\n|---|---|---|\n", text.ScopeTitles[entry.Scope])
		}
		fmt.Fprintf(&page, "| `%s` | %s | %s |\n", entry.Code, entry.Meaning, entry.Remedy)
	}
	current(t, "../../docs/reasons.md", page.String())
}

func TestCommandPageNamesEveryFlag(t *testing.T) {
	page := contents(t, "../../docs/command.md")
	for _, command := range []*cobra.Command{newExplain(), newWhy(), newNodes(), newCodes(), newDemo()} {
		assert.Contains(t, page, "`accelfit "+command.Name())
		command.Flags().VisitAll(func(f *pflag.Flag) { assert.Regexp(t, "--"+f.Name+"[ `]", page) })
	}
}
