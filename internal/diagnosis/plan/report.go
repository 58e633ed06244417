package plan

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/internal/diagnosis/capacity"
	"github.com/accelfit/accelfit/internal/input/dump"
	"github.com/accelfit/accelfit/internal/relocate"
	"github.com/accelfit/accelfit/internal/wording"
)

var (
	errTooFew  = errors.New("its gang has fewer pods than its PodGroup's minMember")
	errAwaited = errors.New("other members of its gang wait to join it where it is")
)

// read takes a plan that the world has followed.
func (w *world) read(found relocate.Plan) Result {
	r := Result{Met: found.Met, Incomplete: found.Incomplete, Cordon: found.Cordon, Starts: w.starts()}
	for step, m := range found.Moves {
		for i, from := range w.units[m.Unit].Members {
			r.Moves = append(r.Moves, Move{from.Key, from.Node, m.To[i].Node, step + 1, from.UID})
		}
	}
	for _, s := range found.Stuck {
		for i, m := range w.units[s.Unit].Members {
			if len(found.Cordon) == 0 || slices.Contains(found.Cordon, m.Node) {
				r.Stuck = append(r.Stuck, Stuck{m.Key, m.Node, w.why(w.movers[s.Unit].pods[i], s.Err)})
			}
		}
	}
	return r
}

// readEmptying is read for a plan that is to leave its cordoned nodes without a pod that holds cards.
func (w *world) readEmptying(found relocate.Plan) Result {
	r := w.read(found)
	for _, a := range w.started {
		if len(a.Grants) > 0 && slices.Contains(r.Cordon, a.Node) {
			r.Met, r.Stuck = false, append(r.Stuck, Stuck{a.Key, a.Node, "it waits now, tolerates the cordon, and would start here"})
		}
	}
	r.Notes = w.leftBehind(&r)
	return r
}

func (w *world) starts() (starts []Start) {
	for _, a := range w.started {
		starts = append(starts, Start{a.Key, a.Node})
	}
	return starts
}

// why words the error of a pod's party.
func (w *world) why(p *dump.Pod, err error) string {
	var own *podError
	if !errors.As(err, &own) {
		return err.Error()
	}
	var text string
	if unfit := (*allocator.UnfitError)(nil); errors.As(err, &unfit) {
		text = "no node takes it" + w.tally(own.pod, unfit)
	} else {
		text = own.Error()
	}
	if own.pod != p && w.gangOf(p).Name != "" {
		return fmt.Sprintf("its gang goes whole, and as for %s, %s", own.pod.Key.Name, text)
	}
	return text
}

// tally counts each open node under Kubernetes' refusal of it, or else under the engine's. In a large cluster only the first pods get one.
func (w *world) tally(p *dump.Pod, unfit *allocator.UnfitError) string {
	const mostTallied = 8000
	if w.tallied > mostTallied {
		return ""
	}
	w.tallied += len(w.Nodes)
	c, counts := w.candidates[p], map[string]int{}
	for n := range unfit.Report.Nodes() {
		if c.Allows(n.Node) {
			for _, code := range n.Tally.Codes() {
				counts[string(code)]++
			}
		}
	}
	for _, n := range w.Nodes {
		if refusal, refused := c.Refusal(n); refused && p.Key.Sees(n.Key) && !slices.Contains(w.state.Cordoned(), n.Key) {
			counts[refusal.Text]++
		}
	}
	causes := slices.SortedFunc(maps.Keys(counts), func(a, b string) int { return cmp.Or(cmp.Compare(counts[b], counts[a]), cmp.Compare(a, b)) })
	for i, cause := range causes {
		causes[i] = cause + " on " + wording.Count(counts[cause], "node")
	}
	return ": " + cmp.Or(wording.Some(causes, 4), "no other is open to it")
}

func (w *world) finish(r Result) (Result, error) {
	r.Commands, r.Notes = r.script(w.options.KubectlFlags), append(r.Notes, w.notes(&r)...)
	if len(w.cutShort) > 0 {
		r.Incomplete, r.Notes = true, append(r.Notes, "The search for room within a gang's topology stopped at its limit, so that gang is taken not to fit.")
	}
	switch {
	case r.Incomplete && r.Met:
		r.Headline += " It is not proven that no fewer would do."
	case r.Incomplete:
		r.Headline += " Not every plan was tried, so a better one may exist."
	}
	for _, warning := range w.Warnings {
		r.Warnings = append(r.Warnings, warning.Text)
	}
	touched := slices.Clone(r.Cordon)
	for _, m := range r.Moves {
		touched = append(touched, m.From, m.To)
	}
	for _, s := range r.Starts {
		touched = append(touched, s.Node)
	}
	if !w.options.Cards || len(touched) == 0 {
		return r, nil
	}
	later := *w.Snapshot
	later.Engine = w.state.Engine()
	before, errBefore := capacity.Measure(w.Snapshot, shortNames(touched))
	after, errAfter := capacity.Measure(&later, shortNames(touched))
	r.Before, r.After = before.Nodes, after.Nodes
	return r, cmp.Or(errBefore, errAfter)
}
