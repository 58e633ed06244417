package reason_test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/accelfit/accelfit/internal/testkit/testseed"
	"github.com/accelfit/accelfit/reason"
)

func TestMain(m *testing.M) { testseed.Main(m) }

type counts = map[reason.Code]int

const (
	memory = reason.CardInsufficientMemory
	cores  = reason.CardInsufficientCore
)

func TestCatalogueExplainsEveryCodeOnce(t *testing.T) {
	file, err := parser.ParseFile(token.NewFileSet(), "code.go", nil, 0)
	require.NoError(t, err)
	var declared, listed []reason.Code
	for node := range ast.Preorder(file) {
		if literal, ok := node.(*ast.BasicLit); ok && literal.Value != `""` {
			declared = append(declared, reason.Code(strings.Trim(literal.Value, `"`)))
		}
	}
	for _, entry := range reason.Catalogue() {
		listed = append(listed, entry.Code)
		found, ok := reason.Lookup(entry.Code)
		assert.True(t, ok)
		assert.Equal(t, entry, found)
		assert.NotEmpty(t, entry.Meaning)
		assert.NotEmpty(t, entry.Remedy)
	}
	assert.ElementsMatch(t, declared, listed)

	_, ok := reason.Lookup(reason.None)
	assert.False(t, ok)
	reason.Catalogue()[0].Code = "changed"
	assert.Equal(t, reason.CardNotHealth, reason.Catalogue()[0].Code)
}

func TestTallyText(t *testing.T) {
	for text, tally := range map[string]reason.Tally{
		"":                       {},
		"NodeInsufficientDevice": {Node: reason.NodeInsufficientDevice},
		"node unregistered":      {Node: reason.NodeUnregistered},
		"3/8 CardInsufficientMemory, 5/8 CardInsufficientCore":    {Cards: counts{memory: 3, cores: 5}, Total: 8},
		"14/16 CardInsufficientMemory, 2/16 CardInsufficientCore": {Cards: counts{memory: 14, cores: 2}, Total: 16}, // sorted as text
	} {
		assert.Equal(t, text, tally.String())
		parsed, err := reason.ParseTally(text)
		require.NoError(t, err)
		assert.Equal(t, tally, parsed)
	}

	parsed, err := reason.ParseTally(" 5/8 CardInsufficientCore,1/8 CardInsufficientMemory\n")
	require.NoError(t, err, "HAMi's parts may be in any order, and need not add up")
	assert.Equal(t, counts{memory: 1, cores: 5}, parsed.Cards)
}

func TestEventsGroupNodesByCode(t *testing.T) {
	nodes := map[string]reason.Tally{
		"node-b":       {Cards: counts{memory: 4}, Total: 4},
		"node-a":       {Cards: counts{memory: 3, cores: 5}, Total: 8},
		"team-a/gpu-1": {Node: reason.NodeInsufficientDevice},
		"fits":         {},
	}
	want := []reason.Event{{Code: cores, Nodes: []string{"node-a"}}, {Code: memory, Nodes: []string{"node-a", "node-b"}}}
	assert.Equal(t, want, reason.Events(nodes))
	want = append(want, reason.Event{Code: reason.NodeInsufficientDevice, Nodes: []string{"team-a/gpu-1"}})
	assert.Equal(t, want, reason.Events(nodes, reason.WithNodeCodes))
	assert.Equal(t, "1 nodes NodeInsufficientDevice(team-a/gpu-1)", want[2].String())
}

func TestShorten(t *testing.T) {
	event := reason.Event{Code: reason.NumaNotFit, Nodes: []string{"first-long-name", "second-long-name", "third-long-name"}}
	for limit, want := range map[int]string{
		68: "3 nodes NumaNotFit(first-long-name,second-long-name,third-long-name)",
		67: "3 nodes NumaNotFit(first-long-name,second-long-name) and 1 more",
		63: "3 nodes NumaNotFit(first-long-name,second-long-name) and 1 more",
		62: "3 nodes NumaNotFit(first-long-name) and 2 more",
		0:  "3 nodes NumaNotFit() and 3 more",
	} {
		assert.Equal(t, want, event.Shorten(limit).String(), "limit %d", limit)
	}
	success := reason.Success{Node: "c", Unfit: 2, Fit: []reason.Scored{{Node: "c", Score: 4.7}, {Node: "a-long-name", Score: 1}}}
	assert.Equal(t, "find fit node(c), 2 nodes not fit, 2 nodes fit(c:4.70,a-long-name:1.00)", success.String())
	assert.Equal(t, "find fit node(c), 2 nodes not fit, 2 nodes fit(c:4.70) and 1 more", success.Shorten(70).String())
}

func TestLogLines(t *testing.T) {
	for text, line := range map[string]reason.Line{
		`NodeUnfitPod pod="default/p" node="a" reason="1/1 NumaNotFit"`: {Code: reason.NodeUnfitPod, Pod: "default/p", Node: "a", Reason: "1/1 NumaNotFit"},
		`NodeFitPod pod="default/p" node="a" score=7.25`:                {Code: reason.NodeFitPod, Pod: "default/p", Node: "a", Score: 7.25},
		`CardInsufficientMemory pod="default/p" node="a" device="GPU-0" device total memory=40960 request memory=8000`: {
			Code: memory, Pod: "default/p", Node: "a", Device: "GPU-0",
			Figures: []reason.Figure{{Name: "device total memory", Value: 40960}, {Name: "request memory", Value: 8000}}},
	} {
		assert.Equal(t, text, line.String())
		parsed, err := reason.ParseLine(text)
		require.NoError(t, err)
		assert.Equal(t, line, parsed)
	}

	parsed, err := reason.ParseLine(`"CardTypeMismatch" pod="default/p" device="GPU-0" NVIDIA-Tesla T4="NVIDIA"` + "\r\n")
	require.NoError(t, err, "as HAMi logs it")
	assert.Equal(t, reason.Line{Code: reason.CardTypeMismatch, Pod: "default/p", Device: "GPU-0"}, parsed)
}

func failure[T any](parse func(string) (T, error)) func(string) error {
	return func(text string) error {
		_, err := parse(text)
		return err
	}
}

var (
	tally, event, success = failure(reason.ParseTally), failure(reason.ParseEvent), failure(reason.ParseSuccess)
	line, noneAvailable   = failure(reason.ParseLine), failure(reason.ParseNoneAvailable)
)

func TestMalformedTextNamesTheCause(t *testing.T) {
	for _, tt := range []struct {
		parse      func(string) error
		text, want string
	}{
		{tally, "CardInsufficientMemory", "want a fraction"},
		{tally, "-1/8 CardInsufficientMemory", "want a fraction"},
		{tally, "4294967297/8 CardInsufficientMemory", "want a fraction"},
		{tally, "1/8 CardInsufficientMemory,", "want a fraction"},
		{tally, "1/8 NodeInsufficientDevice", "not a code that counts cards"},
		{tally, "1/8 NumaNotFit, 2/8 NumaNotFit", "counted twice"},
		{tally, "1/8 NumaNotFit, 2/4 ModeNotFit", "out of 8"},
		{event, "nodes NumaNotFit(a)", "want the form"},
		{event, "1 nodes NodeFitPod(a)", "not a code that refuses a node"},
		{event, "1 nodes NumaNotFit(a", "no closing bracket"},
		{event, "1 nodes NumaNotFit(a,b)", "counts 1 nodes and names 2"},
		{event, "3 nodes NumaNotFit(a) and 1 more", "counts 3 nodes and names 1"},
		{event, "2 nodes NumaNotFit(a,)", "not a node's name"},
		{event, "1 nodes NumaNotFit(a%)", "not a node's name"},
		{success, "find fit node(a), 2 nodes fit(a:1)", "want the form"},
		{success, "find fit node(), 0 nodes not fit, 1 nodes fit(a:1)", "not a node's name"},
		{success, "find fit node(a), 0 nodes not fit, 1 nodes fit(a:NaN)", "not a node and its score"},
		{success, "find fit node(a), 0 nodes not fit, 2 nodes fit(a:1)", "counts 2 nodes and names 1"},
		{noneAvailable, string(reason.NoNodeScore), "want the form"},
		{line, `Unknown pod="a"`, "does not start with a code"},
		{line, `NodeFitPod pod="a`, "not properly quoted"},
		{line, `NodeFitPod pod`, "has no value"},
		{line, `NodeFitPod score=high`, "not a number"},
		{line, "NumaNotFit" + strings.Repeat(" a=1", 65), "over 64 figures"},
	} {
		assert.ErrorContains(t, tt.parse(tt.text), tt.want, tt.text)
	}
}

func TestErrorsOfHugeTextAreShort(t *testing.T) {
	for _, size := range []int{1 << 20, 8<<20 + 1} {
		filler := strings.Repeat("x", size)
		for _, parse := range []func(string) error{tally, event, success, line, noneAvailable} {
			for _, head := range []string{"", "1/8 ", "1 nodes ", "1 nodes NumaNotFit(%", "NodeFitPod score="} {
				err := parse(head + filler)
				require.Error(t, err)
				assert.Less(t, len(err.Error()), 500)
				assert.Equal(t, size > 8<<20, strings.Contains(err.Error(), "want at most "+strconv.Itoa(8<<20)))
			}
		}
	}
}
