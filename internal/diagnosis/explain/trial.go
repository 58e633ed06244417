package explain

import (
	"context"
	"slices"
	"time"

	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/internal/cluster/placement"
	"github.com/accelfit/accelfit/internal/cluster/trial"
	"github.com/accelfit/accelfit/internal/input/dump"
)

// The plugin's searches for a gang's room and for victims run here on the pods of the input.
type (
	member = trial.Member[*dump.Pod]
	gang   = trial.Gang[*dump.Pod]
	prey   = trial.Prey[*dump.Pod]
)

// bench is what such a search asks about pods and nodes, with our reading of Kubernetes' rules in place of kube-scheduler's filters.
type bench struct {
	*explainer
	// candidates has the pods that seek room.
	candidates map[*dump.Pod]*placement.Candidate
	// mayGo has those that the search may leave out, and hosts their nodes.
	mayGo []*dump.Pod
	hosts map[*dump.Pod]string
}

// searchTime bounds the searches of one call together, as the plugin bounds each.
var searchTime = 20 * time.Second

// start begins a search, which counts the pods that may go and are being deleted as gone.
func (b bench) start(engine *allocator.Engine) (_ *trial.Trial[*dump.Pod], stop func()) {
	began := time.Now()
	ctx, cancel := context.WithTimeout(b.options.Context, searchTime-b.searched)
	return &trial.Trial[*dump.Pod]{Reader: b, Context: ctx, Engine: engine, Filters: b.filter,
			Usable: func(_ allocator.Request, nodes []string) []string { return nodes }, Gone: func(p *dump.Pod) bool { return p.Deleted }},
		func() {
			cancel()
			b.searched += time.Since(began)
		}
}

func workloadID(p *dump.Pod) allocator.WorkloadID {
	return allocator.WorkloadID{Key: p.Key, UID: p.UID}
}

// Facts is part of [trial.Reader].
func (b bench) Facts(p *dump.Pod) trial.Facts {
	return trial.Facts{ID: workloadID(p), Node: b.hosts[p], Priority: p.Priority, InGang: gangLabel(p) != "", Shuns: len(p.Facts.AntiAffinity) > 0}
}

// Likeness is part of [trial.Reader].
func (b bench) Likeness(p *dump.Pod) string { return b.candidates[p].Signature() }

func (b bench) filter(p *dump.Pod, names []string, after trial.Change[*dump.Pod]) (trial.Verdict, error) {
	defer b.cluster.Suppose(slices.DeleteFunc(slices.Clone(b.mayGo), func(other *dump.Pod) bool { return !after.Gone(other) }))()
	for _, placed := range after.Placed {
		b.candidates[placed.Pod].Lodge(placed.Allocation)
	}
	if names == nil {
		names = []string{""}
	}
	verdict := trial.Verdict{Refused: map[string]int{}}
	for _, name := range names {
		for _, n := range b.visible(p.Key, name) {
			if refusal, refused := b.candidates[p].Refusal(n); refused {
				verdict.Refused["where "+refusal.Text]++
			} else {
				verdict.Passed = append(verdict.Passed, n.Key.Short())
			}
		}
	}
	return verdict, nil
}
