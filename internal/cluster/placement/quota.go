package placement

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/internal/amount"
	"github.com/accelfit/accelfit/internal/cluster/podrules"
	"github.com/accelfit/accelfit/internal/cluster/snapshot"
	"github.com/accelfit/accelfit/internal/input/dump"
)

// QuotaError is the API server's refusal to create a pod.
type QuotaError struct {
	// Quota is the ResourceQuota's name, and Key the entry of its spec.hard.
	Quota, Key string
	// Unstated names a container that does not state what Key caps. Otherwise the amounts are too many.
	Unstated          string
	Asked, Used, Hard string
}

func (e *QuotaError) Error() string {
	if e.Unstated != "" {
		return fmt.Sprintf("ResourceQuota %s caps %s, which container %s does not state", e.Quota, e.Key, e.Unstated)
	}
	return fmt.Sprintf("ResourceQuota %s has %s of its %s %s used, and the pod needs %s", e.Quota, e.Used, e.Hard, e.Key, e.Asked)
}

// quotas follows the use of the caps that Kubernetes itself enforces. Those on limits of card memory and cores are the engine's.
type quotas struct {
	snapshot *snapshot.Snapshot
	caps     map[string][]*quotaCap // by namespace
	// existing has, by namespace, the pods that the API server has. Namespaces without a quota are left out.
	existing map[string][]*dump.Pod
	waiting  map[allocator.Key]*dump.Pod
}

// quotaCap is one entry of a ResourceQuota.
type quotaCap struct {
	*dump.Quota
	key, resource string
	// ofLimits is set if it counts limits, and not requests.
	ofLimits   bool
	hard, used int64
}

func newQuotas(from *snapshot.Snapshot) quotas {
	q := quotas{snapshot: from, caps: map[string][]*quotaCap{}, existing: map[string][]*dump.Pod{}, waiting: map[allocator.Key]*dump.Pod{}}
	for i := range from.Pods {
		if p := &from.Pods[i]; p.Exists() && len(from.Namespaces[p.Key.Namespace].Quotas) > 0 {
			q.existing[p.Key.Namespace] = append(q.existing[p.Key.Namespace], p)
			if waits(p) {
				q.waiting[p.Key] = p
			}
		}
	}
	return q
}

// capsOf reads a namespace's caps when they are first needed, which is before any change is charged to them.
func (q *quotas) capsOf(namespace string) []*quotaCap {
	caps, known := q.caps[namespace]
	if known {
		return caps
	}
	for _, quota := range q.snapshot.Namespaces[namespace].Quotas {
		for _, key := range slices.Sorted(maps.Keys(quota.Hard)) {
			if c := newCap(quota, key); c != nil {
				c.start(q.existing[namespace])
				caps = append(caps, c)
			}
		}
	}
	q.caps[namespace] = caps
	return caps
}

// newCap returns nil for a key that Kubernetes does not count pods under, such as the limit of an extended resource.
func newCap(quota *dump.Quota, key string) *quotaCap {
	requested, ofRequests := strings.CutPrefix(key, "requests.")
	limited, ofLimits := strings.CutPrefix(key, "limits.")
	c := &quotaCap{Quota: quota, key: key, resource: requested, ofLimits: ofLimits}
	switch native := []string{"cpu", "memory", "ephemeral-storage"}; {
	case key == "pods" || key == "count/pods":
		c.resource = "pods"
	case ofLimits && slices.Contains(native, limited):
		c.resource = limited
	case !slices.Contains(native, requested) && !amount.IsHugePages(requested) && (!ofRequests || !podrules.IsExtended(requested)):
		return nil
	}
	c.hard = amount.Of(c.resource, quota.Hard[key])
	return c
}

// start takes Kubernetes' own count, which is what the API server goes by. Where there is none, it counts the dump's pods.
func (c *quotaCap) start(existing []*dump.Pod) {
	if used, counted := c.Used[c.key]; counted {
		c.used = amount.Of(c.resource, used)
		return
	}
	for _, p := range existing {
		if !p.Finished() || c.key == "count/pods" {
			c.used += c.usage(p)
		}
	}
}

func (c *quotaCap) covers(p *dump.Pod) bool {
	return !slices.ContainsFunc(c.Scopes, func(s podrules.Scope) bool { return !s.Covers(&p.Pod, &p.Facts) })
}

func (c *quotaCap) usage(p *dump.Pod) int64 {
	switch {
	case !c.covers(p):
		return 0
	case c.resource == "pods":
		return 1
	case c.ofLimits:
		return podrules.Amounts(&p.Pod).Limit(c.resource)
	default:
		return podrules.Amounts(&p.Pod).Request(c.resource)
	}
}

// unstated names a container that must state the resource and does not. Only CPU and memory must be stated.
func (c *quotaCap) unstated(p *dump.Pod) string {
	if c.resource != "cpu" && c.resource != "memory" || len(p.Requests)+len(p.Limits) > 0 || !c.covers(p) {
		return ""
	}
	for _, container := range slices.Concat(p.Containers, p.InitContainers) {
		if container.Limits[c.resource] == "" && (c.ofLimits || container.Requests[c.resource] == "") {
			return container.Name
		}
	}
	return ""
}

func (q *quotas) charge(p *dump.Pod, times int64) {
	for _, c := range q.capsOf(p.Key.Namespace) {
		c.used += times * c.usage(p)
	}
}

// refusal checks a new pod, for which the replaced one, if any, is deleted first.
func (q *quotas) refusal(p, replaced *dump.Pod) *QuotaError {
	for _, c := range q.capsOf(p.Key.Namespace) {
		asked, used := c.usage(p), c.used
		if replaced != nil {
			used = max(used-c.usage(replaced), 0)
		}
		if unstated := c.unstated(p); unstated != "" || asked > 0 && used+asked > c.hard {
			return &QuotaError{Quota: c.Key.Name, Key: c.key, Unstated: unstated,
				Asked: amount.Format(c.resource, asked), Used: amount.Format(c.resource, used), Hard: c.Hard[c.key]}
		}
	}
	return nil
}

func waits(p *dump.Pod) bool { return p.Exists() && !p.Holds() && !p.Finished() }

// Cap is one of Kubernetes' own quotas, in whose use waiting pods count too.
type Cap struct{ Used, Hard int64 }

// Caps returns a function that finds the tightest cap on a resource for all of a namespace's pods, or nil.
func Caps(from *snapshot.Snapshot) func(namespace, resource string) *Cap {
	q := newQuotas(from)
	return func(namespace, resource string) (tightest *Cap) {
		for _, c := range q.capsOf(namespace) {
			if c.resource == resource && len(c.Scopes) == 0 && (tightest == nil || c.hard < tightest.Hard) {
				tightest = &Cap{c.used, c.hard}
			}
		}
		return tightest
	}
}

// Quota says why the API server would not create the pod, or returns nil. A pod that it has already is past its quotas.
func (c *Candidate) Quota() *QuotaError { return c.quotaAfter(0) }

// quotaAfter judges the next copy, once so many are placed.
func (c *Candidate) quotaAfter(placed int) *QuotaError {
	if placed == 0 && waits(c.pod) {
		return nil
	}
	return c.state.quotas.refusal(c.pod, c.replaced(placed))
}

// replaced returns the waiting pod that the first copy stands for: the candidate itself, or its namesake if it is a manifest.
func (c *Candidate) replaced(placed int) *dump.Pod {
	switch {
	case placed > 0 || c.pod.Kind != "Pod":
		return nil
	case waits(c.pod):
		return c.pod
	default:
		return c.state.quotas.waiting[c.pod.Key]
	}
}
