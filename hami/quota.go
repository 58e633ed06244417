package hami

import (
	"maps"
	"math"

	"github.com/accelfit/accelfit/allocator"
)

// Quotas reads a ResourceQuota's caps on card memory and cores, by kind. Counts are left to Kubernetes.
func (c *Codec) Quotas(q Quota) (map[string]allocator.Quota, error) {
	quotas := map[string]allocator.Quota{}
	for _, k := range c.kinds {
		memory, f := q.limit(k.Memory, k.MemoryFactor)
		if f != nil {
			return nil, named("resourcequota "+q.Key.String(), f)
		}
		cores, f := q.limit(k.Cores, 1)
		if f != nil {
			return nil, named("resourcequota "+q.Key.String(), f)
		}
		if memory != nil || cores != nil {
			quotas[k.Kind] = allocator.Quota{MemoryMiB: memory, Cores: cores}
		}
	}
	return quotas, nil
}

func (q *Quota) limit(resource string, factor int64) (*int64, *fault) {
	key := "limits." + resource
	text, ok := q.Hard[key]
	if !ok || resource == "" {
		return nil, nil
	}
	amount, f := wholeNumber(func() string { return "spec.hard[" + key + "]" }, text, 0, math.MaxInt64, "units")
	amount = min(amount, math.MaxInt64/factor) * factor
	return &amount, f
}

func stricter(a, b *int64) *int64 {
	if a == nil || b != nil && *b < *a {
		return b
	}
	return a
}

// SetQuota adds or updates a ResourceQuota. Of several in a namespace, the strictest cap holds.
// One that cannot be read changes nothing.
func (c *Cluster) SetQuota(q Quota) error {
	caps, err := c.codec.Quotas(q)
	if err != nil {
		return err
	}
	return c.setCaps(q.Key.Normal(), caps)
}

// RemoveQuota drops a ResourceQuota.
func (c *Cluster) RemoveQuota(key allocator.Key) {
	_ = c.setCaps(key.Normal(), nil) // the engine has accepted the caps that remain
}

func (c *Cluster) setCaps(key allocator.Key, caps map[string]allocator.Quota) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	byName := map[string]map[string]allocator.Quota{}
	maps.Copy(byName, c.quotas[key.Namespace])
	if byName[key.Name] = caps; len(caps) == 0 {
		delete(byName, key.Name)
	}
	for _, k := range c.codec.kinds {
		var strictest allocator.Quota
		for _, caps := range byName {
			strictest.MemoryMiB = stricter(strictest.MemoryMiB, caps[k.Kind].MemoryMiB)
			strictest.Cores = stricter(strictest.Cores, caps[k.Kind].Cores)
		}
		if err := c.engine.SetQuota(key.Namespace, k.Kind, strictest); err != nil {
			return err
		}
	}
	if c.quotas[key.Namespace] = byName; len(byName) == 0 {
		delete(c.quotas, key.Namespace)
	}
	return nil
}
