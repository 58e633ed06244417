package hami

import (
	"math"

	"github.com/accelfit/accelfit/allocator"
)

// Quotas reads a ResourceQuota's caps on card memory and cores, by kind. Counts are left to Kubernetes.
func (c *Codec) Quotas(q Quota) (map[string]allocator.Quota, error) {
	quotas := map[string]allocator.Quota{}
	for _, v := range c.vendors {
		memory, f := q.limit(v.Memory, v.MemoryFactor)
		if f != nil {
			return nil, named("resourcequota "+q.Key.String(), f)
		}
		cores, f := q.limit(v.Cores, 1)
		if f != nil {
			return nil, named("resourcequota "+q.Key.String(), f)
		}
		if memory != nil || cores != nil {
			quotas[v.Kind] = allocator.Quota{MemoryMiB: memory, Cores: cores}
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
	return new(min(amount, math.MaxInt64/factor) * factor), f
}

func stricter(a, b *int64) *int64 {
	if a == nil || b != nil && *b < *a {
		return b
	}
	return a
}
