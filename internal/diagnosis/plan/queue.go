package plan

import (
	"cmp"
	"slices"

	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/internal/input/dump"
)

// party is a pod, or the pods of a gang, to be placed together. A template is listed once for each replica.
type party struct {
	pods []*dump.Pod
	gang allocator.Key
	// begun has the members that started during the plan, and left these waiting.
	begun []allocator.Allocation
	// wanted marks one that the plan is for, and late one that comes only once the plan has been followed.
	wanted, late bool
	// rank is its place in the queue.
	rank     int
	likeness string
	// refusal is why it was last turned away.
	refusal error
}

func (p *party) priority() int32 { return p.pods[0].Priority }

func (p *party) clings() bool {
	return slices.ContainsFunc(p.pods, func(pod *dump.Pod) bool { return len(pod.Facts.Affinity) > 0 })
}

// competes reports whether a pod waits for room. One without cards that has room already waits for something else, or will go where we cannot tell.
func (w *world) competes(p *dump.Pod) (competes bool) {
	if !waits(p) || len(p.Gates) > 0 {
		return false
	}
	if c, err := w.candidate(p); err != nil || w.obstacle(p, c) != "" {
		return false
	}
	if w.Codec.AsksForCards(p.Pod) {
		return true
	}
	w.suppose(func() {
		_, err := w.place(&party{pods: []*dump.Pod{p}}, 1)
		competes = err != nil || w.gangOf(p).Name != ""
	})
	return competes
}

// enqueue lines up the wanted pods, and those that compete with them.
func (w *world) enqueue(wanted []*dump.Pod) {
	isWanted, named := map[*dump.Pod]bool{}, map[allocator.Key]bool{}
	pods := slices.Clone(wanted)
	for _, p := range wanted {
		isWanted[p], named[p.Key] = true, named[p.Key] || p.Kind == "Pod"
	}
	for i := range w.Pods {
		if p := &w.Pods[i]; !named[p.Key] && w.competes(p) {
			pods = append(pods, p)
		}
	}
	slices.SortStableFunc(pods, func(a, b *dump.Pod) int {
		return cmp.Or(cmp.Compare(turn(a), turn(b)), cmp.Compare(b.Priority, a.Priority), cmp.Compare(a.Created, b.Created), a.Key.Compare(b.Key))
	})
	w.queue = nil
	gangs := map[allocator.Key]*party{}
	for _, p := range pods {
		gang := w.gangOf(p)
		joined := gangs[gang]
		if joined == nil {
			joined = &party{gang: gang, rank: len(w.queue)}
			w.queue = append(w.queue, joined)
		}
		if gang.Name != "" {
			gangs[gang] = joined
		}
		joined.pods, joined.wanted, joined.late = append(joined.pods, p), joined.wanted || isWanted[p], joined.late || turn(p) > 0
		if u, runs := w.unitOf[gang]; runs && (isWanted[p] || len(w.groups[gang].Levels) > 0) {
			w.units[u].Pinned = errAwaited
		}
	}
}

func waits(p *dump.Pod) bool {
	return p.Exists() && p.NodeName == "" && !p.Finished() && !p.Deleted
}

// turn is 1 for a pod that no scheduler sees yet, and 0 for the others.
func turn(p *dump.Pod) int {
	if waits(p) && len(p.Gates) == 0 {
		return 0
	}
	return 1
}

// least is how many of a waiting party must fit for any to start.
func (w *world) least(p *party) int {
	minimum := w.groups[p.gang].Min
	if minimum == 0 {
		return len(p.pods)
	}
	least := max(minimum-len(w.running(p)), 1)
	if p.wanted {
		return max(least, len(p.pods))
	}
	return least
}

// admit places, in turn, the waiting parties that are chosen and fit.
func (w *world) admit(chosen func(*party) bool) {
	w.admitAll(func(p *party) bool { return !p.late && chosen(p) })
}

// admitAll goes round again while a pod that started may be the company that another's affinity wants.
func (w *world) admitAll(chosen func(*party) bool) {
	for waiting := -1; waiting != len(w.queue); {
		waiting = len(w.queue)
		w.admitOnce(chosen)
		if !slices.ContainsFunc(w.queue, (*party).clings) {
			return
		}
	}
}

func (w *world) admitOnce(chosen func(*party) bool) {
	refused := map[string]error{}
	queue := make([]*party, 0, len(w.queue))
	for _, p := range w.queue {
		if chosen(p) {
			if p.refusal = refused[w.likeness(p)]; p.refusal == nil {
				p = w.giveTurn(p)
			}
			if p != nil && !p.clings() {
				refused[w.likeness(p)] = p.refusal
			}
		}
		if p != nil {
			queue = append(queue, p)
		}
	}
	w.queue = queue
}

// giveTurn returns what is left waiting of the party, or nil.
func (w *world) giveTurn(p *party) *party {
	w.toil += turnToil
	var placed []allocator.Allocation
	if least := w.least(p); least > len(p.pods) {
		p.refusal = errTooFew
	} else {
		placed, p.refusal = w.place(p, least)
	}
	w.started = append(w.started, placed...)
	switch len(placed) {
	case 0:
		return p
	case len(p.pods):
		return nil
	}
	return &party{gang: p.gang, rank: p.rank, begun: slices.Concat(p.begun, placed), pods: slices.DeleteFunc(slices.Clone(p.pods), func(pod *dump.Pod) bool {
		return slices.ContainsFunc(placed, func(a allocator.Allocation) bool { return a.Key == pod.Key })
	})}
}

// open lifts the cordon, lets in the chosen parties, and returns those that are wanted and still wait.
func (w *world) open(chosen func(*party) bool) []*party {
	w.state.Cordon(nil)
	w.admitAll(chosen)
	return slices.DeleteFunc(slices.Clone(w.queue), func(p *party) bool { return !p.wanted })
}

func everyone(*party) bool { return true }
