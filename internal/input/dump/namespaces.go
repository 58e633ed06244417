package dump

import (
	"maps"
	"slices"

	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/hami"
	"github.com/accelfit/accelfit/internal/amount"
	"github.com/accelfit/accelfit/internal/cluster/noderules"
	"github.com/accelfit/accelfit/internal/cluster/podrules"
)

// Namespace is a Namespace.
type Namespace struct {
	Origin
	Name   string
	Labels map[string]string
}

// Quota is a ResourceQuota.
type Quota struct {
	Origin
	hami.Quota
	// Used is what Kubernetes has counted. A manifest has none.
	Used map[string]string
	// Scopes must all cover a pod for it to count.
	Scopes []podrules.Scope
}

func (p *parsed) quota(key allocator.Key) Quota {
	title := "resourcequota " + key.String()
	q := Quota{Origin: p.origin(title), Quota: hami.Quota{Key: key, Hard: p.Spec.Hard.strings()},
		Used: p.Status.Used.strings(), Scopes: p.Spec.ScopeSelector.MatchExpressions}
	for _, name := range p.Spec.Scopes {
		q.Scopes = append(q.Scopes, podrules.Scope{ScopeName: name, Operator: "Exists"})
	}
	for _, name := range slices.Sorted(maps.Keys(q.Hard)) {
		if value, _, ok := amount.Parse(q.Hard[name], 1); q.Fault == nil && (!ok || value < 0) {
			fault := noderules.BadKeyword("spec.hard["+name+"]", q.Hard[name], "a quantity of 0 or more")
			fault.Object, q.Fault = title, fault
		}
	}
	return q
}

// LimitRange is a LimitRange.
type LimitRange struct {
	Origin
	Key allocator.Key
	// Defaults go to a new container that does not state them.
	Defaults amount.Resources
}

type limitRangeItem struct {
	Type                              string
	Default, DefaultRequest, Min, Max texts
}

// limitRange fills in what the API server would: the default limit from the most, and the default request from that or the least.
func (p *parsed) limitRange(key allocator.Key) LimitRange {
	limits, requests := texts{}, texts{}
	for _, item := range p.Spec.Limits {
		if item.Type != "Container" {
			continue
		}
		maps.Copy(limits, item.Max)
		maps.Copy(limits, item.Default)
		for _, stronger := range []texts{item.Min, limits, item.DefaultRequest} {
			maps.Copy(requests, stronger)
		}
	}
	return LimitRange{p.origin("limitrange " + key.String()), key, amount.Resources{Requests: requests.strings(), Limits: limits.strings()}}
}
