package allocator

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
)

// Copies is how many such requests, placed in turn, would fit beside all that is held, under its own key too.
// One that uses nothing up on some node is invalid.
// If the search of a node ran out of steps, the count comes with an error that matches [ErrSearchLimit], and more may fit.
//
// To the function of [WithCardCheck], the earlier copies of "web" on a node are workloads named "web-0", "web-1" and so on.
func (e *Engine) Copies(r Request, opts ...PlanOption) (int, error) {
	r.UID = "\x00" // a workload of that name that runs is no copy, and keeps its room
	count, snapshot, err := e.copiesByNode(&r, opts)
	if snapshot != nil {
		count, err = snapshot.copiesInTurn(r, opts)
	}
	if err != nil && !errors.Is(err, ErrSearchLimit) {
		return 0, err
	}
	return count, err
}

// copiesByNode fills each node apart. Where a quota makes the order of the nodes matter, it returns a clone to count on instead.
func (e *Engine) copiesByNode(r *Request, opts []PlanOption) (count int, snapshot *Engine, err error) {
	e.mu.RLock()
	defer e.mu.RUnlock()
	d, err := e.begin(r, opts)
	if err != nil {
		return 0, nil, err
	}
	c := &copyCount{decision: d, caps: slices.Clone(d.quotas)}
	for i := range d.quotas {
		d.quotas[i].quota = quota{}
	}
	count, err = c.onEveryNode()
	allowed := c.withinCaps(count)
	if err = d.end(err); allowed < count && c.uneven && (err == nil || errors.Is(err, ErrSearchLimit)) {
		snapshot = &Engine{config: e.config, ledger: e.ledger.clone()}
	}
	return allowed, snapshot, err
}

func (e *Engine) copiesInTurn(r Request, opts []PlanOption) (count int, _ error) {
	e.ledger.releaseWithout(opts)
	set := &nodeSet{}
	set.load(e.ledger, r.Key.Normal(), opts)
	narrowed := []PlanOption{{set: set}}
	for _, ctx := range appendContexts(nil, opts) {
		narrowed = append(narrowed, WithContext(ctx))
	}
	for onNode := map[Key]int{}; ; count++ {
		a, err := e.Plan(r, narrowed...)
		if err == nil {
			a.Key, a.UID = r.keyOfCopy(onNode[a.Node]), fmt.Sprint(r.UID, count)
			onNode[a.Node]++
			err = e.ledger.hold(&a)
		}
		var unfit *UnfitError
		switch {
		case errors.As(err, &unfit):
			return count, searchLimit(unfit.Report.Incomplete, r.Key)
		case err != nil:
			return 0, err
		}
	}
}

// keyOfCopy is never the request's own, which a caller's check would take for another of its containers.
func (r *Request) keyOfCopy(number int) Key {
	return Key{r.Key.Namespace, r.Key.Name + "-" + strconv.Itoa(number)}
}

func searchLimit(reached bool, workload Key) error {
	if !reached {
		return nil
	}
	return fmt.Errorf("request %s: more copies may fit: %w", workload, ErrSearchLimit)
}

// copyCount counts with the quotas lifted, and notes what the copies would take of them.
type copyCount struct {
	*decision
	caps quotas
	// most is the most that a copy holds of each cap. Uneven is set unless each holds just that, however it is placed.
	most   []Resources
	uneven bool
}

func (c *copyCount) onEveryNode() (count int, _ error) {
	if c.request.cards() == 0 && c.request.Host == (Host{}) {
		return 0, c.usesNothing("nothing")
	}
	c.most = make([]Resources, len(c.caps))
	idle, named := map[idleBuild]int{}, c.config.tellsCardsApart(&c.request)
	for n := range c.candidates() {
		twin, isIdle := n.idleBuild()
		here, known := idle[twin]
		if !known {
			var err error
			if here, err = c.on(n); err != nil || c.cancelled() {
				return 0, err
			}
		}
		if count += here; isIdle && !named {
			idle[twin] = here
		}
	}
	return count, searchLimit(c.incomplete, c.request.Key)
}

func (c *copyCount) usesNothing(got string) error {
	return (&FieldError{Field: "what each copy takes", Got: got, Want: "cards, or host CPU or memory that every node states"}).of("request", c.request.Key)
}

func (c *copyCount) on(n *node) (count int, _ error) {
	if c.fitter.fit(n) == refused {
		return 0, nil
	}
	if host := c.request.Host; c.request.cards() == 0 && min(host.MilliCPU, n.Host.MilliCPU) == 0 && min(host.MemoryBytes, n.Host.MemoryBytes) == 0 {
		return 0, c.usesNothing("nothing on node " + n.Key.Short())
	}
	for i := range c.caps {
		most, even := c.fitter.mostHeld(c.caps[i].kind)
		c.uneven = c.uneven || !even || c.most[i] != (Resources{}) && c.most[i] != most
		c.most[i] = c.most[i].most(most)
	}
	room := maxWorkloads - len(n.holdings)
	if count, exact := c.fitter.exactCopies(n, room); exact {
		return count, nil
	}
	for n = n.copy(); count < room && !c.cancelled(); count++ {
		if result := c.fitter.fit(n); result != fitted {
			c.incomplete = c.incomplete || result == stopped
			break
		}
		held := newHolding(&Allocation{Key: c.request.keyOfCopy(count), Node: n.Key, Host: c.request.Host, Grants: c.fitter.grants(nil)})
		if err := c.checkGrants(held.Grants); err != nil {
			return 0, err
		}
		n.adopt(held)
	}
	return count, nil
}

// withinCaps is how many of the copies the quotas are sure to allow.
func (c *copyCount) withinCaps(copies int) int {
	for i := range c.most {
		copies = c.caps[i].times(copies, c.most[i])
	}
	return copies
}
