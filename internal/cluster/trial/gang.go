package trial

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/reason"
)

// Gang is the pods of one PodGroup. Min counts those that stay.
type Gang[P any] struct {
	Name    string
	Min     int
	Levels  []allocator.Level
	Staying []allocator.Request
	Waiting []Member[P]
}

// Keep adds a member that has its room.
func (g *Gang[P]) Keep(a allocator.Allocation) {
	if a.Request == nil { // it cannot be read, and the engine would move it
		g.Min--
		return
	}
	r := *a.Request
	r.Host, r.Gang = a.Host, g.Name
	g.Staying = append(g.Staying, r)
}

// Absentees is an error if the gang has too few members to try.
func (g Gang[P]) Absentees() error {
	if present := len(g.Staying) + len(g.Waiting); present < g.Min {
		return fmt.Errorf("%d of the %d members that it needs exist, and are not gated", present, g.Min)
	}
	return nil
}

// Priority is that of its lowest member, at which it preempts.
func (g Gang[P]) Priority() int32 {
	lowest := int32(math.MaxInt32)
	for _, r := range g.Staying {
		lowest = min(lowest, r.Priority)
	}
	for _, m := range g.Waiting {
		lowest = min(lowest, m.Request.Priority)
	}
	return lowest
}

// Shortfall reports a gang of which too few members fit.
type Shortfall struct {
	Fit     int
	message string
}

func (s *Shortfall) Error() string { return s.message }

// Arrange places as many of the waiting members as it can, if that makes up the minimum. Otherwise the error is a [*Shortfall].
func (t *Trial[P]) Arrange(g Gang[P]) (*Trial[P], error) {
	var best *Shortfall
	for base := t.fork(); ; {
		f := base.fork()
		misled, err := f.fill(g)
		var short *Shortfall
		if !errors.As(err, &short) {
			return f, err
		}
		if best == nil || short.Fit > best.Fit {
			best = short
		}
		if !misled || len(f.Placed) == 0 || len(g.Staying) > 0 || !g.confined() {
			return nil, best
		}
		// The filters have spoilt the domain that the engine liked best.
		before, spoilt := base.within, t.beside(g, f.Placed[0].Node)
		base.within = func(node string) bool { return (before == nil || before(node)) && !spoilt(node) }
	}
}

func (g Gang[P]) confined() bool { return len(g.Levels) > 0 && g.Levels[0].Required }

// beside tests for the nodes that the engine would put in this one's domain of the required labels. A value may be empty.
func (t *Trial[P]) beside(g Gang[P], node allocator.Key) func(string) bool {
	first, _ := t.Engine.Node(node)
	return func(name string) bool {
		other, _ := t.Engine.Node(nodeKey(name))
		return !slices.ContainsFunc(g.Levels, func(l allocator.Level) bool {
			value, labelled := other.Labels[l.Label]
			return l.Required && (!labelled || value != first.Labels[l.Label] || other.Key.Namespace != first.Key.Namespace)
		})
	}
}

// fill has the engine plan, keeps the members that the filters pass, and plans again for the rest: members may shun or need each other.
// It is misled if the filters refused any part of a plan.
func (t *Trial[P]) fill(g Gang[P]) (misled bool, _ error) {
	for {
		waiting, have := t.unplaced(g), len(g.Staying)+len(t.Placed)
		if len(waiting) == 0 {
			return misled, nil
		}
		opts, refused, err := t.scope(waiting, nil)
		if err != nil {
			return misled, err
		}
		gang := t.describe(g, waiting)
		plan, err := t.Engine.PlanGang(gang, opts...)
		var short *allocator.GangError
		switch isShort := errors.As(err, &short); {
		case isShort && t.suffices(g):
			return misled, nil
		case isShort && short.Fit <= have:
			return misled, g.shortfall(short, refused[short.Next])
		case isShort:
			gang.Min = short.Fit
			plan, err = t.Engine.PlanGang(gang, opts...)
		}
		if err != nil {
			return misled, err
		}
		whole, err := t.accept(waiting, plan)
		switch misled = misled || !whole; {
		case err != nil || whole && short == nil:
			return misled, err
		case len(g.Staying)+len(t.Placed) > have:
		case t.suffices(g):
			return misled, nil
		default:
			return misled, &Shortfall{have, g.counts(have) + ": Kubernetes' filters refuse the nodes that have room for the next"}
		}
	}
}

// suffices reports whether the trial has placed somebody, and the gang then has its minimum.
func (t *Trial[P]) suffices(g Gang[P]) bool {
	return len(t.Placed) > 0 && len(g.Staying)+len(t.Placed) >= g.Min
}

// unplaced puts last the members that shun others, since the filters see such a rule only in the pod that they judge.
func (t *Trial[P]) unplaced(g Gang[P]) []Member[P] {
	placed := map[allocator.WorkloadID]bool{}
	for _, p := range t.Placed {
		placed[p.ID()] = true
	}
	var plain, shunning []Member[P]
	for _, m := range g.Waiting {
		switch {
		case placed[m.Request.ID()]:
		case t.Facts(m.Pod).Shuns:
			shunning = append(shunning, m)
		default:
			plain = append(plain, m)
		}
	}
	return append(plain, shunning...)
}

// scope gives each member the nodes that are open to it, and by member why the filters refuse the others.
func (t *Trial[P]) scope(members []Member[P], alsoGone map[allocator.WorkloadID]P) ([]allocator.PlanOption, map[allocator.Key]map[string]int, error) {
	alike := map[string][]allocator.Key{}
	var firsts []Member[P]
	likeness := func(m Member[P]) string { return m.Only + " " + t.Likeness(m.Pod) }
	for _, m := range members {
		like := likeness(m)
		if alike[like] = append(alike[like], m.Request.Key); len(alike[like]) == 1 {
			firsts = append(firsts, m)
		}
	}
	opts, refusals := []allocator.PlanOption{allocator.WithContext(t.Context)}, map[allocator.Key]map[string]int{}
	for _, first := range firsts {
		nodes, refused, err := t.open(first, alsoGone)
		if err != nil {
			return nil, nil, err
		}
		keys := alike[likeness(first)]
		opts = append(opts, allocator.OnlyNodesFor(keys, nodes...))
		for _, key := range keys {
			refusals[key] = refused
		}
	}
	return opts, refusals, nil
}

// describe asks for the minimum, or past that for one more.
func (t *Trial[P]) describe(g Gang[P], waiting []Member[P]) allocator.Gang {
	members := slices.Clone(g.Staying)
	for _, p := range t.Placed {
		members = append(members, *p.Request)
	}
	least := max(g.Min, len(members)+1)
	for _, m := range waiting {
		members = append(members, m.Request)
	}
	return allocator.Gang{Name: g.Name, Members: members, Min: least, Levels: g.Levels}
}

// accept places, in turn, the members that the filters pass where the plan has them. It reports whether that was all.
func (t *Trial[P]) accept(waiting []Member[P], plan allocator.GangPlacement) (whole bool, _ error) {
	planned := map[allocator.WorkloadID]allocator.Allocation{}
	for _, a := range plan.Allocations {
		planned[a.ID()] = a
	}
	whole = true
	for _, m := range waiting {
		a, ok := planned[m.Request.ID()]
		if !ok {
			continue
		}
		passes, err := t.passes(m.Pod, a.Node, nil)
		if passes {
			err = t.place(m, a)
		}
		if err != nil {
			return false, err
		}
		whole = whole && passes
	}
	return whole, nil
}

func (t *Trial[P]) place(m Member[P], a allocator.Allocation) error {
	t.Placed = append(t.Placed, Placed[P]{m.Pod, a})
	return t.Engine.Restore(a)
}

func (g Gang[P]) counts(fit int) string {
	if fit >= g.Min {
		return fmt.Sprintf("%d members fit, which is enough to run", fit)
	}
	return fmt.Sprintf("%d of the %d members that it needs fit", fit, g.Min)
}

func (g Gang[P]) shortfall(short *allocator.GangError, refused map[string]int) *Shortfall {
	var causes []string
	for _, event := range short.Report.Events(reason.WithNodeCodes) {
		const longestList = 120
		causes = append(causes, event.Shorten(longestList).String())
	}
	for _, cause := range slices.Sorted(maps.Keys(refused)) {
		causes = append(causes, fmt.Sprint(refused[cause], " ", cause))
	}
	message := g.counts(short.Fit)
	switch {
	case !slices.ContainsFunc(g.Waiting, func(m Member[P]) bool { return m.Request.Key == short.Next }):
		return &Shortfall{short.Fit, short.Error()} // the members that stay are at fault
	case short.Domain != "":
		message += fmt.Sprintf(", at best where %s is %q", short.Within, short.Domain)
	case short.Within != "":
		message += fmt.Sprintf(", on the nodes that have the label %q", short.Within)
	}
	if short.Incomplete {
		message += " (" + allocator.ErrSearchLimit.Error() + ")"
	}
	return &Shortfall{short.Fit, fmt.Sprintf("%s; %s does not: %s", message, short.Next.Name, cmp.Or(strings.Join(causes, ", "), "no node is open to it"))}
}
