package allocator

import (
	"cmp"
	"math"
	"slices"
)

// Quota caps what a namespace holds of one kind of card, summed over its cards.
// A nil field has no cap, and a cap of 0 allows nothing.
type Quota struct{ MemoryMiB, Cores *int64 }

// QuotaUse is what a namespace holds of one kind of card, and its cap.
type QuotaUse struct {
	Namespace, Kind string
	Quota           Quota
	Used            Resources
}

type quotaKey struct{ namespace, kind string }

// quota is kept for capped and uncapped kinds alike, so that a cap set later counts what runs.
type quota struct {
	used          Resources
	memory, cores limit
}

type limit struct {
	amount int64
	set    bool
}

func newLimit(amount *int64) limit {
	if amount == nil {
		return limit{}
	}
	return limit{*amount, true}
}

func (c limit) pointer() *int64 {
	if !c.set {
		return nil
	}
	return &c.amount
}

func (c limit) left(used int64) int64 {
	if !c.set {
		return math.MaxInt64
	}
	return c.amount - used
}

// allows reports whether the namespace may hold this much more.
func (q *quota) allows(more Resources) bool {
	return more.MemoryMiB <= q.memory.left(q.used.MemoryMiB) && more.Cores <= q.cores.left(q.used.Cores)
}

// times is how often the namespace may hold this much more, up to most.
func (q *quota) times(most int, each Resources) int {
	if !q.allows(each) {
		return 0
	}
	return timesWithin(timesWithin(most, q.memory.left(q.used.MemoryMiB), each.MemoryMiB), q.cores.left(q.used.Cores), each.Cores)
}

// lack is by how much holding this much more would pass the caps.
func (q *quota) lack(more Resources) Resources {
	return Resources{MemoryMiB: more.MemoryMiB - q.memory.left(q.used.MemoryMiB), Cores: more.Cores - q.cores.left(q.used.Cores)}.most(Resources{})
}

func (q *quota) capped() bool { return q.memory.set || q.cores.set }

// SetQuota sets a namespace's cap on one kind of card, and the zero Quota lifts it.
// What the namespace holds already is kept, even above the cap.
func (e *Engine) SetQuota(namespace, kind string, q Quota) error {
	key := quotaKey{Key{Namespace: namespace}.Normal().Namespace, kind}
	memory, cores := newLimit(q.MemoryMiB), newLimit(q.Cores)
	fault := cmp.Or(checkSegment("namespace", key.namespace),
		outOfRange("memoryMiB", memory.amount, 0, math.MaxInt64), outOfRange("cores", cores.amount, 0, math.MaxInt64))
	if len(e.drivers[kind]) == 0 {
		fault = badText("kind", kind, "a kind that a backend serves")
	}
	if fault != nil {
		return fault.of("quota", Key{namespace, kind})
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.ended == nil {
		e.ledger.setQuota(key, memory, cores)
	}
	return e.ended
}

// Quotas lists each namespace and kind that has a cap or holds cards, sorted.
func (e *Engine) Quotas() []QuotaUse {
	e.mu.RLock()
	defer e.mu.RUnlock()
	var uses []QuotaUse
	for q := range e.ledger.quotas.All() {
		if q.kind != "" {
			uses = append(uses, QuotaUse{q.namespace, q.kind, Quota{q.memory.pointer(), q.cores.pointer()}, q.used})
		}
	}
	slices.SortFunc(uses, func(a, b QuotaUse) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Kind, b.Kind))
	})
	return uses
}

func (l *ledger) setQuota(key quotaKey, memory, cores limit) {
	l.changeQuota(key, func(q *quota) {
		if old := *q; l.journal.open {
			l.journal.note(func() { l.setQuota(key, old.memory, old.cores) })
		}
		q.memory, q.cores = memory, cores
	})
}

func (l *ledger) changeQuota(key quotaKey, change func(*quota)) {
	l.quotas.Update(key.hash(), key.isOf, func(q *keyedQuota) bool {
		q.quotaKey = key
		change(&q.quota)
		return q.quota != quota{}
	})
}

func (key quotaKey) hash() uint64 { return Key{key.namespace, key.kind}.hash() }

func (key quotaKey) isOf(q *keyedQuota) bool { return q.quotaKey == key }

// quotas is one request's own copy of the caps that bear on it.
type quotas []keyedQuota

type keyedQuota struct {
	quotaKey
	quota
}

// appendQuotas copies the caps on the kinds that the request asks for.
func (l *ledger) appendQuotas(all quotas, r *Request) quotas {
	for _, d := range r.demands() {
		key := quotaKey{r.Key.Namespace, d.Kind}
		if q := l.quotas.Find(key.hash(), key.isOf); q != nil && q.capped() && all.of(d.Kind) == nil {
			all = append(all, *q)
		}
	}
	return all
}

// of is nil for a kind without a cap.
func (all quotas) of(kind string) *quota {
	for i := range all {
		if all[i].kind == kind {
			return &all[i].quota
		}
	}
	return nil
}

// count adds a holding to what is used, or takes it out.
func (all quotas) count(h *holding, sign int64) {
	for i := range all {
		for _, s := range h.shares {
			if all[i].quotaKey == (quotaKey{h.Key.Namespace, h.Grants[s.grant].Kind}) {
				all[i].used = all[i].used.Add(s.times(sign))
			}
		}
	}
}

func (all quotas) unused() quotas {
	all = slices.Clone(all)
	for i := range all {
		all[i].used = Resources{}
	}
	return all
}
