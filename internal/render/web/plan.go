package web

import (
	"context"
	"slices"

	"github.com/accelfit/accelfit/internal/diagnosis/capacity"
	"github.com/accelfit/accelfit/internal/diagnosis/overview"
	"github.com/accelfit/accelfit/internal/diagnosis/plan"
)

// goal is the form of one kind of plan. Name is its one field.
type goal struct {
	Name, Title, Label, Example, List string
	find                              func(*overview.Cluster, context.Context, string) (plan.Result, error)
}

func goals() []goal {
	return []goal{
		{"drain", "Can I drain these nodes?", "Their names", "node-a node-b", "nodes", (*overview.Cluster).Drain},
		{"free", "What must move to free nodes?", "How many", "2", "", (*overview.Cluster).Free},
		{"room", "What must move to let this in?", "Waiting pod or job", "namespace/name", "waiting", (*overview.Cluster).Room},
		{"add", "How many more must I buy?", "A node that they would be like", "node-a", "nodes", (*overview.Cluster).Add},
	}
}

// Goal names the plan that was asked for, if any.
func (r *request) Goal() string {
	for _, g := range goals() {
		if r.Form.Has(g.Name) {
			return g.Name
		}
	}
	return ""
}

func showPlan(r *request) (*plan.Result, error) {
	at := slices.IndexFunc(goals(), func(g goal) bool { return g.Name == r.Goal() })
	if at < 0 {
		return nil, nil
	}
	result, err := goals()[at].find(r.Cluster, r.ctx, r.Form.Get(r.Goal()))
	if err != nil {
		return nil, err
	}
	return &result, nil
}

// change is a node that a plan touches. Before is nil if the plan adds it.
type change struct{ Before, After *capacity.Node }

func changes(r *plan.Result) []change {
	all := make([]change, len(r.After))
	for i := range all {
		all[i].After = &r.After[i]
		if at := slices.IndexFunc(r.Before, func(n capacity.Node) bool { return n.Key == r.After[i].Key }); at >= 0 {
			all[i].Before = &r.Before[at]
		}
	}
	return all
}
