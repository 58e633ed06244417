package why_test

import (
	"encoding/json"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/accelfit/accelfit/internal/diagnosis/why"
	"github.com/accelfit/accelfit/internal/render/term"
	"github.com/accelfit/accelfit/internal/render/text"
	"github.com/accelfit/accelfit/reason"
)

type message struct {
	Name, Text string
	Want       why.Result
}

func messages(tb testing.TB) (all []message) {
	tb.Helper()
	text, err := os.ReadFile("testdata/messages.jsonl")
	require.NoError(tb, err)
	for line := range strings.Lines(string(text)) {
		var m message
		require.NoError(tb, json.Unmarshal([]byte(line), &m))
		all = append(all, m)
	}
	return all
}

func read(t *testing.T, text string) why.Result {
	t.Helper()
	output, err := why.Read(strings.NewReader(text))
	require.NoError(t, err)
	return output
}

func printed(t *testing.T, output why.Result) string {
	t.Helper()
	var out strings.Builder
	p := term.NewPrinter(&out)
	text.Why(p, output, false)
	require.NoError(t, p.Flush())
	return strings.Join(strings.Fields(out.String()), " ")
}

func TestRecordedMessages(t *testing.T) {
	for _, m := range messages(t) {
		t.Run(m.Name, func(t *testing.T) {
			got := read(t, m.Text)
			assert.ElementsMatch(t, m.Want.Codes, got.Codes)
			if m.Want.Nodes != nil {
				assert.ElementsMatch(t, m.Want.Nodes, got.Nodes)
			}
		})
	}
}

func TestCommasSeparateBothNodesAndReasons(t *testing.T) {
	got := read(t, "0/9 nodes are available: 1 3/8 CardInsufficientMemory, 5/8 CardInsufficientCore, 12 4/4 CardNotHealth, "+
		"2 node(s) had taint {a.b/c: }, that the pod didn't tolerate, 1 Insufficient nvidia.com/gpu. preemption: 0/9 nodes are available: 9 No victims.")
	assert.Equal(t, []why.Group{{Nodes: 1, Reason: "3/8 CardInsufficientMemory, 5/8 CardInsufficientCore"}, {Nodes: 12, Reason: "4/4 CardNotHealth"},
		{Nodes: 2, Reason: "node(s) had taint {a.b/c: }, that the pod didn't tolerate"}, {Nodes: 1, Reason: "Insufficient nvidia.com/gpu"}}, got.Pods[0].Groups)
}

func TestATallyGoesToANodeOnlyWhenThatIsCertain(t *testing.T) {
	pod := read(t, "0/3 nodes are available: 1 2/2 CardNotHealth, 1 4/4 CardNotHealth, 1 8/8 CardCordoned.\n"+
		"2 nodes CardNotHealth(a,b)\n1 nodes CardCordoned(c)\n").Pods[0]
	assert.Equal(t, map[string]string{"a": "CardNotHealth", "b": "CardNotHealth", "c": "8/8 CardCordoned"}, pod.Unfit)
	assert.Empty(t, pod.Groups)
}

const (
	refusedRow = "ns 5s Warning FilteringFailed pod/p no available node, 1 nodes do not meet\n"
	placedRow  = "ns 9m Normal Scheduled pod/p Successfully assigned ns/p to a\n"
	event      = `{"apiVersion": "events.k8s.io/v1", "regarding": {"kind": "Pod", "namespace": "ns", "name": "p"}, "note": "1 nodes NumaNotFit(a)"}`
)

func TestWhatIsSaid(t *testing.T) {
	for _, tt := range []struct{ name, text, want string }{
		{"the inverted numerator", "3/8 AllocatedCardsInsufficientRequest, 5/8 CardInsufficientMemory", "counts the cards that passed, not those that failed: the best node could give 3 cards"},
		{"no event of HAMi's", "Name: p\nNode: <none>\nEvents: <none>\n", "no FilteringFailed event, so HAMi may never have seen the pod"},
		{"another scheduler", "0/3 nodes are available: 3 Insufficient nvidia.com/gpumem.", "another scheduler has taken the pod"},
		{"a volume's name", "Name: p\nVolumes:\n  v:\n    Name: config\n  Warning  FilteringFailed  1s  hami  1 nodes NumaNotFit(a)", "accelfit explain p"},
		{"an extender's reply", `{"FailedNodes": {"a": "1/1 CardCordoned"}}`, "NODE REASON a 1/1 CardCordoned"},
		{"no code", refusedRow, "ns/p was refused"},
		{"an old HAMi", "no available node, all node scores do not meet", "too old to say why"},
		{"an unregistered node", "0/1 nodes are available: 1 node unregistered.", "No device plugin has registered"},
		{"a lock", "  Warning  BindingFailed  1s  hami-scheduler  node a has been locked within 5m0s", "holds the node lock"},
		{"admission", "Name: p\nNode: a/10.0.0.1\nReason: UnexpectedAdmissionError\nMessage: Pod was rejected: Allocate failed due to no binding pod found",
			"p was placed, but could not start on a UnexpectedAdmissionError"},
		{"a gate", "status:\n  conditions:\n  - {type: PodScheduled, reason: SchedulingGated, message: blocked}\n", "The pod has scheduling gates"},
		{"a newer code", "1 nodes CardTooHot(a)", "CardTooHot on a accelfit does not know this code"},
		{"an event cut short", "3 nodes CardCordoned(a,b,ccc", "CardCordoned on a, b An operator"},
		{"a pod placed at last", strings.Replace(refusedRow, "5s", "10m", 1) + placedRow, "ns/p was placed on a"},
		{"a new pod of an old name", placedRow + refusedRow, "ns/p was refused"},
		{"kubectl events", "$ kubectl events -n ns\n2m (x3 over 5m)   Warning   FilteringFailed   Pod/p   1 nodes NumaNotFit(a)\n", "ns/p was refused NODE REASON a NumaNotFit"},
		{"the newer events API", event, "ns/p was refused NODE REASON a NumaNotFit"},
		{"events that are cut short", event[:len(event)-1], "the events cannot be parsed (line 1: the text ends"},
		{"a bare name beside its namespace", "Name: p\n  Warning  FilteringFailed  1s  hami  1 nodes NumaNotFit(a)\n" + refusedRow, "ns/p was refused NODE REASON a NumaNotFit"},
		{"a card of a node that fits", `"CardCordoned" pod="n/p" node="a" device="x"` + "\n" + `"NodeFitPod" pod="n/p" node="a" score=1`, "n/p fits on a node CardCordoned An"},
	} {
		t.Run(tt.name, func(t *testing.T) { assert.Contains(t, printed(t, read(t, tt.text)), tt.want) })
	}
}

func TestPodsAreKeptApart(t *testing.T) {
	got := read(t, "Name: p\nNamespace: x\n  Warning  FilteringFailed  1s  hami  1 nodes NumaNotFit(a)\n\n"+
		"Name: p\nNamespace: y\n  Warning  FilteringFailed  1s  hami  1 nodes CardCordoned(b)\n")
	require.Len(t, got.Pods, 2)
	assert.Equal(t, map[string]string{"a": "NumaNotFit"}, got.Pods[0].Unfit)
	assert.Equal(t, map[string]string{"b": "CardCordoned"}, got.Pods[1].Unfit)
}

func FuzzRead(f *testing.F) {
	for _, m := range messages(f) {
		f.Add(m.Text)
	}
	f.Add(event)
	f.Add("\x00")
	f.Fuzz(func(t *testing.T, text string) {
		output, err := why.Read(strings.NewReader(text))
		if err != nil {
			require.Regexp(t, "it is empty|it has NUL bytes", err.Error())
			return
		}
		require.NotContains(t, output.Codes, reason.NodeUnfitPod)
		for _, pod := range output.Pods {
			for node := range pod.Unfit {
				require.True(t, slices.Contains(output.Nodes, node))
			}
		}
		require.False(t, strings.ContainsAny(printed(t, output), "\x1b\a\u009b"))
	})
}

func TestALaterRefusalOutranksAnEarlierSuccess(t *testing.T) {
	const header = "LAST SEEN   TYPE      REASON             OBJECT      MESSAGE\n"
	for _, earlier := range []string{
		"40m         Normal    Scheduled          pod/web-0   Successfully assigned default/web-0 to node-a\n",
		"30m         Warning   BindingFailed      pod/web-0   node node-a has been locked within 5m0s\n",
	} {
		for _, refusal := range []string{
			"5s          Warning   FailedScheduling   pod/web-0   0/3 nodes are available: 3 4/4 CardInsufficientMemory.\n",
			"5s          Warning   FilteringFailed    pod/web-0   no available node, 3 nodes do not meet\n",
		} {
			assert.Equal(t, why.Refused, read(t, header+earlier+refusal).Pods[0].Outcome, earlier+refusal)
			assert.Equal(t, why.Refused, read(t, header+refusal+earlier).Pods[0].Outcome, refusal+earlier)
			assert.NotEqual(t, why.Refused, read(t, header+refusal+header+earlier).Pods[0].Outcome, "the ages of two tables do not compare")
		}
	}
}

func TestAPlacedPodIsNoLongerHeld(t *testing.T) {
	got := read(t, "9s  Warning  FailedScheduling  pod/p  pod group is not ready\n5s  Normal  Scheduled  pod/p  Successfully assigned ns/p to a\n").Pods[0]
	assert.Equal(t, why.Placed, got.Outcome)
	assert.Empty(t, got.Reasons)
}

func TestATableWithTheNewestFirst(t *testing.T) {
	for want, text := range map[why.Outcome]string{
		why.Placed: "5s  Normal  Started  pod/p  Started container main\n9s  Normal  Scheduled  pod/p  Successfully assigned ns/p to a\n" +
			"10m  Warning  FailedScheduling  pod/p  0/1 nodes are available: 1 Insufficient cpu.\n",
		why.Refused: "  Warning  FailedScheduling  5s (x3 over 2m)  hami-scheduler  0/1 nodes are available: 1 Insufficient cpu.\n" +
			"  Normal  Started  2h5m  kubelet  Started container main\n  Normal  Scheduled  2h6m  hami-scheduler  Successfully assigned ns/p to a\n",
	} {
		assert.Equal(t, want, read(t, text).Pods[0].Outcome)
	}
}

// kubectl get events sorts nothing, and an event that repeats keeps its place.
func TestTheLatestEventDecidesWhereverItStands(t *testing.T) {
	const refused, assigned = "0/1 nodes are available: 1 Insufficient cpu.", "Successfully assigned ns/p to a"
	event := func(message, times string) string {
		return "---\nkind: Event\ninvolvedObject: {kind: Pod, name: p}\nmessage: '" + message + "'\n" + times + "\n"
	}
	for text, want := range map[string]why.Outcome{
		"2m  Normal  Scheduled  pod/p  " + assigned + "\n30m  Warning  FailedScheduling  pod/p  " + refused + "\n1m  Normal  Pulled  pod/p  Pulled\n":                why.Placed,
		"5s  Normal  Started  pod/p  Started\n10s  Normal  Scheduled  pod/p  " + assigned + "\n50s  Warning  FailedScheduling  pod/p  " + refused + "\n":             why.Placed,
		"5s  Warning  FailedScheduling  pod/p  " + refused + "\n9m  Normal  Scheduled  pod/p  " + assigned + "\n":                                                    why.Refused,
		event(assigned, "eventTime: 2026-01-01T10:05:00.000001Z") + event(refused, "lastTimestamp: 2026-01-01T10:00:00Z"):                                            why.Placed,
		event(refused, "eventTime: 2026-01-01T10:00:00Z\nseries: {lastObservedTime: 2026-01-01T10:09:00Z}") + event(assigned, "lastTimestamp: 2026-01-01T10:05:00Z"): why.Refused,
	} {
		assert.Equal(t, want, read(t, text).Pods[0].Outcome, text)
	}
}

func TestATaintIsNotTakenForWhatItIsNamedAfter(t *testing.T) {
	isChecked, remedy := why.Weigh("node(s) had untolerated taint {volume-server: true}")
	assert.True(t, isChecked)
	assert.Contains(t, remedy, "toleration")
}

func TestANameStaysOutOfTheCommandUnlessItIsAPods(t *testing.T) {
	assert.Regexp(t, `accelfit explain\s*$`, printed(t, read(t, "Name: $(id)\nNode: <none>\n")))
}
