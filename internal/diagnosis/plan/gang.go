package plan

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/internal/cluster/snapshot"
	"github.com/accelfit/accelfit/internal/cluster/trial"
	"github.com/accelfit/accelfit/internal/input/dump"
)

// gangOf is zero for a pod that runs by itself. Volcano makes up a group for any such pod.
func (w *world) gangOf(p *dump.Pod) allocator.Key {
	key := allocator.Key{Namespace: p.Key.Namespace, Name: p.Ties.Group}
	if key.Name == "" || strings.HasPrefix(key.Name, "podgroup-") && w.groups[key].Min <= 1 {
		return allocator.Key{}
	}
	return key
}

// running lists the members of a waiting party's gang that have a node.
func (w *world) running(p *party) []allocator.Allocation {
	if u, known := w.unitOf[p.gang]; known {
		return slices.Concat(w.units[u].Members, p.begun)
	}
	return p.begun
}

// withinLevels gives each pod the node that the plugin picks for a gang with a topology. Without one, any will do.
func (w *world) withinLevels(p *party, least int) ([][]allocator.Key, error) {
	homes := make([][]allocator.Key, len(p.pods))
	g := trial.Gang[*dump.Pod]{Name: p.gang.Name, Min: least, Levels: w.groups[p.gang].Levels}
	if len(g.Levels) == 0 || w.cutShort[p] != nil {
		return homes, w.cutShort[p]
	}
	if !p.pods[0].Holds() { // they join those that run
		for _, a := range w.running(p) {
			g.Min++
			g.Keep(a)
		}
	}
	w.toil += levelsToil * float64(len(p.pods))
	position := map[allocator.Key]int{}
	for i, pod := range p.pods {
		c, err := w.candidate(pod)
		if err != nil {
			return nil, &podError{pod, err}
		}
		r := c.Request
		if pod.Kind != "Pod" {
			r.Key.Name = fmt.Sprintf("pod %d of %s", i+1, pod.Key.Name)
		}
		g.Waiting, position[r.Key], homes[i] = append(g.Waiting, trial.Member[*dump.Pod]{Pod: pod, Request: r}), i, []allocator.Key{}
	}
	b := &bench{world: w}
	start := trial.Trial[*dump.Pod]{Reader: b, Context: w.ctx, Engine: w.state.Engine(), Filters: b.filter,
		Usable: func(_ allocator.Request, nodes []string) []string { return nodes }}
	found, err := start.Arrange(g)
	w.toil += levelsToil * float64(b.looks/len(w.Nodes)-1)
	if err != nil {
		if err = fmt.Errorf("its gang keeps to a topology, and %w", err); errors.Is(err, allocator.ErrSearchLimit) {
			w.cutShort[p] = err
		}
		return nil, err
	}
	for _, placed := range found.Placed {
		homes[position[placed.Key]] = []allocator.Key{placed.Node}
	}
	return homes, nil
}

// bench answers the plugin's search from the world as it stands.
type bench struct {
	*world
	// looks counts those at a node for a member. Members that shun each other call for a new round over all nodes for each.
	looks int
}

const gangLooks = 50_000

func (*bench) Facts(p *dump.Pod) trial.Facts {
	return trial.Facts{Shuns: len(p.Facts.AntiAffinity) > 0}
}

func (b *bench) Likeness(p *dump.Pod) string { return b.candidates[p].Signature() }

func (b *bench) filter(p *dump.Pod, names []string, after trial.Change[*dump.Pod]) (trial.Verdict, error) {
	nodes := b.Nodes
	if names != nil {
		nodes = slices.DeleteFunc(slices.Clone(nodes), func(n *snapshot.Node) bool { return !slices.Contains(names, n.Key.Short()) })
	}
	if b.looks += len(nodes); names == nil && b.looks > gangLooks {
		return trial.Verdict{}, allocator.ErrSearchLimit
	}
	defer b.state.Suppose(nil)()
	for _, placed := range after.Placed {
		b.candidates[placed.Pod].Lodge(placed.Allocation)
	}
	verdict := trial.Verdict{Refused: map[string]int{}}
	for _, n := range nodes {
		if !p.Key.Sees(n.Key) {
			continue
		}
		if refusal, refused := b.candidates[p].Refusal(n); refused {
			verdict.Refused["where "+refusal.Text]++
		} else if p.Rules.IgnoresCordon() || !slices.Contains(b.state.Cordoned(), n.Key) {
			verdict.Passed = append(verdict.Passed, n.Key.Short())
		}
	}
	return verdict, nil
}
