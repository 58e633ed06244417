package why_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/accelfit/accelfit/internal/diagnosis/why"
)

func sample(t *testing.T, name string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join("testdata", name))
	require.NoError(t, err)
	return string(text)
}

var samples = map[string]struct{ want, not string }{
	"not-started.txt":         {"dev/app was placed, but could not start on gpu-1 DeviceInjectionFailed .* unresolvable CDI devices", "Check:"},
	"other-verdict.txt":       {"default/half was refused by kai-scheduler .* didn't have enough resources: GPUs", "Check:"},
	"webhook-denied.txt":      {"replicaset/web-7c9d was refused at admission .* for its nodeName", "Check:"},
	"webhook-unreachable.txt": {"cannot reach the webhook.* deadline exceeded", "Check:"},
	"why-double.txt":          {"all 3 nodes NODE REASON a100-1 \\w+ a100-2 \\w+ t4-1 \\w+ CardInsufficientMemory on", "2 nodes"},
	"why-pvc.txt":             {"refused by hami-scheduler on all 2 nodes .* Look at the volume claim", "schedulerName"},
	"why-v26-busy-node.txt":   {"The cause is not in the text: up to v2.6", "too few"},
}

func TestSamples(t *testing.T) {
	for name, tt := range samples {
		got := printed(t, read(t, sample(t, name)))
		assert.Regexp(t, tt.want, got, name)
		assert.NotContains(t, got, tt.not, name)
	}
}

func eachLine(text string, edit func(string) string) string {
	var out strings.Builder
	for line := range strings.Lines(strings.ReplaceAll(text, "\r", "")) {
		out.WriteString(edit(strings.TrimSuffix(line, "\n")) + "\n")
	}
	return out.String()
}

func TestAViewerChangesNothing(t *testing.T) {
	prefixed := func(prefix string) func(string) string {
		return func(text string) string { return eachLine(text, func(line string) string { return prefix + line }) }
	}
	boxed := func(width int) func(string) string {
		return func(text string) string {
			rule := strings.Repeat("─", width/2)
			wrapped := ansi.Hardwrap(strings.ReplaceAll(text, "\r", ""), width, true)
			return "┌" + rule + " Describe " + rule + "┐\n" + eachLine(wrapped, func(line string) string { return fmt.Sprintf("│ %-*s │", width, line) }) + "└" + rule + "┘\n"
		}
	}
	var texts []string
	for _, m := range messages(t) {
		texts = append(texts, m.Text)
	}
	for name := range samples {
		texts = append(texts, sample(t, name))
	}
	for name, view := range map[string]func(string) string{
		"k9s":          boxed(600),
		"k9s, wrapped": boxed(130),
		"k9s, narrow":  boxed(97),
		"a ragged frame": func(text string) string {
			return eachLine(text, func(line string) string { return "│ " + line + " │" })
		},
		"stern":          prefixed("hami-scheduler-6c8f7-x2k9p vgpu-scheduler-extender "),
		"stern -A -t":    prefixed("kube-system hami-scheduler-6c8f7-x2k9p kube-scheduler 2026-06-02T10:11:12.1+02:00 "),
		"journalctl":     prefixed("Jun 02 10:11:12 rig-1 k3s[812]: "),
		"journalctl ISO": prefixed("2026-06-02T10:11:12+0000 rig-1 kubelet[812]: "),
		"a quotation":    prefixed("> "),
	} {
		t.Run(name, func(t *testing.T) {
			for _, text := range texts {
				assert.Equal(t, read(t, text), read(t, view(text)))
			}
		})
	}
}

func TestEachNodeCountsOnce(t *testing.T) {
	const none = "no available node, 3 nodes do not meet\n"
	for name, text := range map[string]string{
		"two groups of one code": "3 nodes CardCordoned(a,b,c)\n0/3 nodes are available: 1 2/2 CardCordoned, 2 4/4 CardCordoned.",
		"an event cut short":     "3 nodes CardCordoned(a) and 2 more\n0/3 nodes are available: 3 4/4 CardCordoned.",
		"an event that is lost":  "2 nodes CardCordoned(a,b)\n0/3 nodes are available: 2 1/2 CardCordoned, 1/2 CardNotHealth, 1 Too many pods.",
		"an outdated event":      "3 nodes CardCordoned(a,b,c)\n0/3 nodes are available: 3 4/4 CardNotHealth.",
		"no codes in the groups": "1 nodes CardCordoned(a)\n0/3 nodes are available: 3 NodeUnfitPod.",
		"an old log":             `"calcScore:node not fit pod" pod="n/p" node="a"` + "\n0/3 nodes are available: 1 node not fit pod, 2 node unregistered.",
		"several resources":      "0/3 nodes are available: 1 Insufficient cpu, 1 node(s) were unschedulable, 2 Insufficient memory.",
	} {
		pod := read(t, none+text).Pods[0]
		nodes := len(pod.Unfit)
		for _, g := range pod.Groups {
			nodes += g.Nodes
		}
		assert.Equal(t, 3, nodes, name)
	}
}

func TestALogInWordsGivesEachNodeItsCause(t *testing.T) {
	line := func(head, fields string) string {
		return `I0602 10:11:12.100001       1 score.go:76] "` + head + `" pod="lab/p" ` + fields + "\n"
	}
	unfit := func(node string) string { return line("calcScore:node not fit pod", `node="`+node+`"`) }
	log := line("card type mismatch,continuing...", `NVIDIA-Tesla T4="NVIDIA"`) + line("first fitted", `device="x"`) + line("device allocate success", "allocate device={}") +
		line("Numa not fit, resotoreing", "k.nums=1 numa=true prevnuma=-1 device numa=0") +
		line("card Insufficient remaining memory", `device index=0 device="x" device total memory=100 device used memory=70 request memory=50`) + unfit("a") +
		line("card uuid mismatch,", `current device info is:={"ID":"y z"}`) + line("first fitted", `device="x"`) + unfit("b") + unfit("c")
	asJSON := eachLine(log, func(line string) string {
		record, _ := json.Marshal(map[string]string{"log": line})
		return string(record)
	})
	for _, text := range []string{log, asJSON} {
		got := read(t, text)
		assert.Equal(t, map[string]string{"a": "CardInsufficientMemory", "b": "AllocatedCardsInsufficientRequest, CardUuidMismatch", "c": ""}, got.Pods[0].Unfit)
		assert.Contains(t, printed(t, got), "The closest card has 30 MiB free, and the pod asks for 50.")
	}
}

func TestHowFarThePodGot(t *testing.T) {
	const (
		mount     = "ns 9m Warning FailedMount pod/p timed out\n"
		suspended = "ns 9m Normal Suspended job/j Job suspended\n"
		described = "Name: p\nNamespace: ns\nNode: a/10.0.0.1\n"
	)
	for _, tt := range []struct {
		name, text, pod string
		want            why.Outcome
	}{
		{"a mount that fails", placedRow + mount, "ns/p", why.NotStarted},
		{"a mount that came good", placedRow + mount + "ns 8m Normal Started pod/p Started container main\n", "ns/p", why.Placed},
		{"a pod that is ready", described + "    Last State: Terminated\n      Reason: RunContainerError\nConditions:\n  Ready   True \n", "ns/p", why.Placed},
		{"a successor that is refused", placedRow + mount + refusedRow, "ns/p", why.Refused},
		{"another pod that crashes", "$ kubectl get pods\nother   0/1   CrashLoopBackOff   7 (1m ago)   9m\n$ kubectl get events -A\n" + refusedRow, "ns/p", why.Refused},
		{"a suspended job", suspended, "ns/job/j", why.Held},
		{"a resumed job", suspended + "ns 1m Normal Resumed job/j Job resumed\n" + placedRow, "ns/p", why.Placed},
		{"a batch scheduler's count", "  Warning  FailedScheduling  5s  volcano  0/2 nodes are unavailable: 2 Insufficient cpu.", "", why.Refused},
		{"a row in bold, with no age", "**Warning  Unschedulable  kai-scheduler  no room**", "", why.Refused},
		{"the kubelet's journal", `Jun 02 10:11:12 a kubelet[8]: E0602 10:11:12.1  8 pod_workers.go:1] "Error syncing pod, skipping" err="failed with ErrImagePull: x" pod="ns/p"`, "ns/p", why.NotStarted},
		{"kubectl's own error", `Error from server (Forbidden): error when creating "p.yaml": pods "p" is forbidden: exceeded quota: q`, "", why.NotCreated},
		{"a waiting container", "kind: Pod\nmetadata: {name: p}\nstatus:\n  containerStatuses:\n  - state: {waiting: {reason: ErrImagePull, message: gone}}\n", "p", why.NotStarted},
		{"a workload's condition", "kind: Deployment\nmetadata: {name: d}\nstatus:\n  conditions:\n  - {type: ReplicaFailure, reason: FailedCreate, message: exceeded quota}\n", "deployment/d", why.NotCreated},
		{"an old success", "ns 1s Normal FilteringSucceed pod/p Successfully filtered to following nodes: [a] for ns/p", "ns/p", why.Chosen},
	} {
		pods := read(t, tt.text).Pods
		assert.Equal(t, why.Pod{Pod: tt.pod, Outcome: tt.want}, why.Pod{Pod: pods[0].Pod, Outcome: pods[0].Outcome}, tt.name)
		assert.False(t, slices.ContainsFunc(pods, func(p why.Pod) bool { return p.Outcome == why.Waiting }), tt.name)
	}
}
