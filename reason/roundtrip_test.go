package reason_test

import (
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/accelfit/accelfit/reason"
)

// names are made of the pieces with which one could pass for more than a name.
var names = rapid.Custom(func(t *rapid.T) (name string) {
	pieces := rapid.SampledFrom([]string{"a", ",", ":", ";", "(", ")", "), ", " ", "\n", `"`, `\`, "%", "%2C", "=", "\xff", "é",
		" and 1 more", " nodes ", "1 nodes NumaNotFit(b)", `" reason="1/1 NumaNotFit`})
	for _, piece := range rapid.SliceOfN(pieces, 1, 5).Draw(t, "pieces") {
		name += piece
	}
	return name
})

func codes(scope reason.Scope) *rapid.Generator[reason.Code] {
	var all []reason.Code
	for _, entry := range reason.Catalogue() {
		if entry.Scope == scope {
			all = append(all, entry.Code)
		}
	}
	return rapid.SampledFrom(all)
}

func readsBack[T fmt.Stringer](t require.TestingT, value T, parse func(string) (T, error)) {
	parsed, err := parse(value.String())
	require.NoError(t, err)
	require.Empty(t, cmp.Diff(value, parsed, cmpopts.EquateEmpty(), cmpopts.EquateApprox(0, 0.00501)))
}

func TestTallyReadsBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		tally := reason.Tally{Cards: rapid.MapOfN(codes(reason.CardScope), rapid.IntRange(1, 256), 1, 8).Draw(t, "cards")}
		for _, cards := range tally.Cards {
			tally.Total += cards
		}
		readsBack(t, tally, reason.ParseTally)
		readsBack(t, reason.Tally{Node: codes(reason.NodeScope).Draw(t, "code")}, reason.ParseTally)
	})
}

func TestNoNameForgesAnEvent(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		limit := rapid.IntRange(0, 300).Draw(t, "limit")
		event := reason.Event{Code: rapid.OneOf(codes(reason.CardScope), codes(reason.NodeScope), rapid.Just(reason.NodeUnregistered)).Draw(t, "code"),
			Nodes: rapid.SliceOfN(names, 0, 12).Draw(t, "nodes")}
		readsBack(t, event, reason.ParseEvent)

		short := event.Shorten(limit)
		readsBack(t, short, reason.ParseEvent)
		require.Equal(t, len(event.Nodes), len(short.Nodes)+short.More)
		require.True(t, len(short.String()) <= limit || len(short.Nodes) == 0)
		if short.More > 0 {
			longer := reason.Event{Code: event.Code, Nodes: event.Nodes[:len(short.Nodes)+1], More: short.More - 1}
			require.Greater(t, len(longer.String()), limit)
		}

		success := reason.Success{Node: names.Draw(t, "node"), Unfit: limit}
		for _, name := range event.Nodes {
			success.Fit = append(success.Fit, reason.Scored{Node: name, Score: rapid.Float64Range(-30, 60).Draw(t, "score")})
		}
		readsBack(t, success, reason.ParseSuccess)
		readsBack(t, success.Shorten(limit), reason.ParseSuccess)
	})
}

func TestNoNameForgesALogLine(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		pod, node := names.Draw(t, "pod"), names.Draw(t, "node")
		for _, line := range []reason.Line{
			{Code: reason.NodeUnfitPod, Reason: names.Draw(t, "reason")},
			{Code: reason.NodeFitPod, Score: rapid.Float64Range(-30, 60).Draw(t, "score")},
			{Code: codes(reason.CardScope).Draw(t, "code"), Device: names.Draw(t, "device"),
				Figures: []reason.Figure{{Name: "device used memory", Value: rapid.Int64().Draw(t, "figure")}}},
		} {
			line.Pod, line.Node = pod, node
			require.NotContains(t, line.String(), "\n")
			readsBack(t, line, reason.ParseLine)
		}
	})
}

// fuzz checks that whatever the parser accepts is written as text that means the same.
func fuzz[T fmt.Stringer](f *testing.F, parse func(string) (T, error), seeds ...string) {
	f.Helper()
	for _, seed := range seeds {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if value, err := parse(text); err == nil {
			readsBack(t, value, parse)
		}
	})
}

func FuzzParseTally(f *testing.F) {
	fuzz(f, reason.ParseTally, "3/8 CardInsufficientMemory, 5/8 CardInsufficientCore", "node unregistered", "0/2 NumaNotFit")
}

func FuzzParseEvent(f *testing.F) {
	fuzz(f, reason.ParseEvent, "2 nodes CardInsufficientMemory(node-a,team-a/b%2C)", "3 nodes node unregistered(a) and 2 more")
}

func FuzzParseSuccess(f *testing.F) {
	fuzz(f, reason.ParseSuccess, "find fit node(c), 2 nodes not fit, 3 nodes fit(c:4.70,d:-1.00) and 1 more")
}

func FuzzParseLine(f *testing.F) {
	fuzz(f, reason.ParseLine, `"NodeUnfitPod" pod="a/b" node="c" reason="1/1 NumaNotFit"`, `NodeFitPod pod="a" node="b" score=7.25`,
		`CardInsufficientCore pod="a" device="GPU-0" device index=7 Tesla T4="NVIDIA"`)
}

func FuzzParseNoneAvailable(f *testing.F) {
	f.Add(reason.NoneAvailable(3))
	f.Fuzz(func(t *testing.T, text string) {
		if nodes, err := reason.ParseNoneAvailable(text); err == nil {
			again, err := reason.ParseNoneAvailable(reason.NoneAvailable(nodes))
			require.NoError(t, err)
			require.Equal(t, nodes, again)
		}
	})
}
