package plan

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/internal/diagnosis/capacity"
	"github.com/accelfit/accelfit/internal/input/dump"
	"github.com/accelfit/accelfit/internal/relocate"
	"github.com/accelfit/accelfit/internal/wording"
)

var (
	errTooFew  = errors.New("its gang has fewer pods than its PodGroup's minMember")
	errOwnGang = errors.New("it is of the gang that room is made for")
)

// read takes a plan that the world has followed.
func (w *world) read(found relocate.Plan) Result {
	r := Result{Met: found.Met, Incomplete: found.Incomplete, Cordon: found.Cordon, Starts: w.starts()}
	var moved []*dump.Pod
	for step, m := range found.Moves {
		for i, from := range w.units[m.Unit].Members {
			r.Moves = append(r.Moves, Move{from.Key, from.Node, m.To[i].Node, step + 1})
		}
		moved = append(moved, w.movers[m.Unit].pods...)
	}
	for _, s := range found.Stuck {
		for i, m := range w.units[s.Unit].Members {
			if len(found.Cordon) == 0 || slices.Contains(found.Cordon, m.Node) {
				r.Stuck = append(r.Stuck, Stuck{m.Key, m.Node, w.why(w.movers[s.Unit].pods[i], s.Err)})
			}
		}
	}
	r.Notes = w.notes(moved)
	for _, node := range found.Cordon {
		for _, p := range w.Node(node).Pods {
			if p.Deleted && w.Codec.AsksForCards(p.Pod) {
				r.Notes = append(r.Notes, p.Key.String()+" is being deleted already, and holds its cards until it has ended.")
			}
		}
	}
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
	text := own.Error()
	var unfit *allocator.UnfitError
	if errors.As(err, &unfit) {
		text = "no node takes it" + w.tally(own.pod, unfit)
	}
	if own.pod != p && w.gangOf(p).Name != "" {
		return fmt.Sprintf("its gang goes whole, and as for %s, %s", own.pod.Key.Name, text)
	}
	return text
}

// tally counts each node under Kubernetes' refusal of it, or else under the engine's.
func (w *world) tally(p *dump.Pod, unfit *allocator.UnfitError) string {
	c, counts, seen := w.candidates[p], map[string]int{}, map[allocator.Key]bool{}
	for n := range unfit.Report.Nodes() {
		if seen[n.Node] = true; c.Allows(n.Node) {
			for _, code := range n.Tally.Codes() {
				counts[string(code)]++
			}
		}
	}
	for _, n := range w.Nodes {
		refusal, refused := c.Refusal(n)
		if refused && p.Key.Sees(n.Key) && (seen[n.Key] || n.Key.Name != p.NodeName && !slices.Contains(w.state.Cordoned(), n.Key)) {
			counts[refusal.Text]++
		}
	}
	causes := slices.SortedFunc(maps.Keys(counts), func(a, b string) int { return cmp.Or(cmp.Compare(counts[b], counts[a]), cmp.Compare(a, b)) })
	for i, cause := range causes {
		causes[i] = cause + " on " + wording.Count(counts[cause], "node")
	}
	return strings.TrimSuffix(": "+wording.Some(causes, 4), ": ")
}

// notes says what bears on these pods and was not checked.
func (w *world) notes(pods []*dump.Pod) (notes []string) {
	for _, p := range slices.Compact(slices.Clone(pods)) {
		var gaps []string
		for _, gap := range w.candidates[p].Unchecked() {
			gaps = append(gaps, gap.Text)
		}
		if other := w.otherScheduler(p); other != "" && p.Holds() {
			gaps = append(gaps, "the policy of its scheduler, "+other)
		}
		if len(p.Gates) > 0 || p.SuspendedBy != "" {
			gaps = append(gaps, "when it will be released to the scheduler")
		}
		if len(gaps) > 0 {
			notes = append(notes, fmt.Sprintf("Not checked for %s: %s.", p.Key, strings.Join(gaps, "; ")))
		}
	}
	return notes
}

func (w *world) finish(r Result, wanted ...*dump.Pod) (Result, error) {
	r.Commands, r.Notes = r.script(), append(r.Notes, w.notes(wanted)...)
	if len(r.Moves) > 0 && len(w.Budgets) == 0 {
		r.Notes = append(r.Notes, "The input has no PodDisruptionBudgets, so none was checked.")
	}
	switch {
	case r.Incomplete && r.Met:
		r.Headline += " It is not proven that no fewer would do."
	case r.Incomplete:
		r.Headline += " The search stopped early, so a better plan may exist."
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
