package plan

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/internal/cluster/placement"
	"github.com/accelfit/accelfit/internal/cluster/snapshot"
	"github.com/accelfit/accelfit/internal/diagnosis/explain"
	"github.com/accelfit/accelfit/internal/input/dump"
	"github.com/accelfit/accelfit/internal/relocate"
	"github.com/accelfit/accelfit/internal/wording"
)

// maxWanted bounds the pods that one plan is for.
const maxWanted = 4096

// Room finds the fewest moves that let in a waiting pod with its gang, or all of a workload.
func Room(ctx context.Context, s *snapshot.Snapshot, name string, options Options) (Result, error) {
	w, err := newWorld(ctx, s, options)
	if err != nil {
		return Result{}, err
	}
	pods, title, err := w.find(name)
	if err != nil {
		return Result{}, err
	}
	if len(pods) == 0 {
		return w.finish(Result{Met: true, Headline: wording.Sentence(title + " waits for no node")})
	}
	_, stuck, err := w.sortOut(pods)
	if err != nil {
		return Result{}, err
	}
	if len(stuck) > 0 {
		return w.finish(Result{Headline: "No moves are known to let " + title + " in.", Stuck: stuck})
	}
	w.enqueue(pods)
	g := newGuest(w)
	found, err := relocate.Room(ctx, w.problem(), g)
	if err != nil {
		return Result{}, err
	}
	left := w.open(everyone)
	var refusal string
	if len(left) > 0 { // it is worded first, since only the first pods get a tally
		refusal = w.why(left[0].pods[0], left[0].refusal)
	}
	r := w.read(found)
	r.Uncordon = slices.DeleteFunc(slices.Clone(r.Cordon), func(node allocator.Key) bool { return s.Node(node).Rules.Unschedulable })
	switch {
	case len(left) > 0:
		r.Starts, r.Headline = nil, "No moves were found that let "+title+" in. "+wording.Sentence(refusal)
		if g.rivals > 0 {
			r.Notes = append(r.Notes, "It waits behind "+wording.Count(g.rivals, "pod")+", which may take any room first.")
		}
	case len(r.Moves) == 0:
		r.Headline = wording.Sentence(title + " fits already")
	default:
		r.Headline = fmt.Sprintf("Room for %s takes %s.", title, wording.Count(len(r.Moves), "move"))
	}
	return w.finish(r)
}

// find also knows a workload or a gang that the input has only the pods of.
func (w *world) find(name string) (pods []*dump.Pod, title string, _ error) {
	subject, err := explain.Find(w.Snapshot, name, w.options.Namespace)
	switch {
	case err == nil && (subject.Holds() || subject.Finished()):
		return nil, subject.Title(), nil
	case err == nil && subject.Kind != "PodGroup":
		return explain.Unplaced(w.Snapshot, []*dump.Pod{subject}, maxWanted+1), subject.Title(), nil
	}
	parts := strings.Split(name, "/")
	last := parts[len(parts)-1]
	for _, p := range explain.Waiting(w.Snapshot, w.options.Namespace) {
		named := func(kind, name string) bool {
			is := func(word string) bool { return word == p.Key.Namespace || (&dump.Pod{Kind: kind}).IsKind(word) }
			return name != "" && name == last && !slices.ContainsFunc(parts[:len(parts)-1], func(word string) bool { return !is(word) })
		}
		if p.Kind == "Pod" && (named("PodGroup", p.Ties.Group) || slices.ContainsFunc(p.Owners, func(o dump.Owner) bool { return named(o.Kind, o.Name) })) {
			pods = append(pods, p)
		}
	}
	switch {
	case len(pods) == 0:
		return nil, name, err
	case pods[0].Key.Namespace != pods[len(pods)-1].Key.Namespace:
		return nil, "", fmt.Errorf("several namespaces have %s: say which with -n", name)
	}
	return pods, "all of " + pods[0].Key.Namespace + "/" + last, nil
}

// sortOut refuses pods that are malformed or too many, and parts those that room would start from the others.
func (w *world) sortOut(pods []*dump.Pod) (hopeful []*dump.Pod, stuck []Stuck, _ error) {
	if len(pods) > maxWanted {
		return nil, nil, fmt.Errorf("over %d pods wait, which is more than one plan is for", maxWanted)
	}
	for _, p := range pods {
		c, err := w.candidate(p)
		if fault := (*allocator.FieldError)(nil); errors.As(err, &fault) {
			fault.Object = p.Title()
		}
		if err != nil {
			return nil, nil, p.Blame(err)
		}
		why := w.obstacle(p, c)
		if p.Kind == "DaemonSet" {
			why = "a DaemonSet needs room on each of its nodes, so plan for one of its pods"
		}
		if why == "" {
			hopeful = append(hopeful, p)
		} else {
			stuck = append(stuck, Stuck{Pod: p.Key, Why: why})
		}
	}
	return hopeful, slices.Compact(stuck), nil
}

// guest is the wanted parties of the queue.
type guest struct {
	*world
	pods []*dump.Pod
	// rank is that of its last party. clings is set if anything in the queue has pod affinity.
	rank, rivals int
	clings       bool
	nodes        []allocator.Key
	// gang is the pods as the engine sees them, and rules hold each to the nodes that moves could open to it.
	gang  allocator.Gang
	rules []allocator.PlanOption
}

func newGuest(w *world) *guest {
	g := &guest{world: w}
	ahead := 0
	for _, p := range w.queue {
		if g.clings = g.clings || p.clings(); p.wanted {
			g.pods, g.rivals, g.rank = append(g.pods, p.pods...), ahead, p.rank
		} else {
			ahead += len(p.pods)
		}
	}
	g.gang = allocator.Gang{Name: "wanted", Levels: w.groups[w.gangOf(g.pods[0])].Levels}
	alike, firsts := map[string][]allocator.Key{}, []*placement.Candidate{}
	for i, pod := range g.pods {
		c := w.candidates[pod]
		r, signature := c.Request, c.Signature()
		r.Key.Name = fmt.Sprint("member ", i)
		if g.gang.Members, alike[signature] = append(g.gang.Members, r), append(alike[signature], r.Key); len(alike[signature]) == 1 {
			firsts = append(firsts, c)
		}
	}
	for _, c := range firsts {
		var open []allocator.Key
		for _, n := range w.Nodes {
			if refusal, refused := c.Refusal(n); c.Request.Key.Sees(n.Key) && (!refused || refusal.Passing) {
				open = append(open, n.Key)
			}
		}
		g.rules = append(g.rules, allocator.OnlyNodesFor(alike[c.Signature()], open...))
	}
	for _, n := range w.Nodes {
		if g.pods[0].Key.Sees(n.Key) {
			g.nodes = append(g.nodes, n.Key)
		}
	}
	return g
}

func (g *guest) Nodes() []allocator.Key { return g.nodes }

func (g *guest) Size() (members, rivals int) { return len(g.pods), g.rivals }

// Enters gives no turn to those behind the guest, unless their company may be needed.
func (g *guest) Enters() error {
	return g.tryWith(func(p *party) bool { return g.clings || p.rank <= g.rank })
}

func (g *guest) Fits() error { return g.tryWith(func(p *party) bool { return p.wanted }) }

func (g *guest) tryWith(chosen func(*party) bool) (refusal error) {
	g.suppose(func() {
		if left := g.open(chosen); len(left) > 0 {
			refusal = left[0].refusal
		}
	})
	return refusal
}

func (g *guest) Victims(spared func(allocator.Allocation) bool) (allocator.GangPreemption, error) {
	return relocate.Victims(g.state.Engine(), g.gang, len(g.pods) == 1 && len(g.gang.Levels) == 0, spared, g.rules)
}
