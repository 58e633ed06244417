package jsonform

import (
	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/internal/diagnosis/plan"
)

// Course is the output of plan.
type Course struct {
	Summary    string   `json:"summary"`
	Met        bool     `json:"met"`
	Incomplete bool     `json:"incomplete"`
	Cordon     []string `json:"cordon"`
	Moves      []Move   `json:"moves"`
	Uncordon   []string `json:"uncordon"`
	Stuck      []string `json:"stuck"`
	// Why is by the pods of Stuck.
	Why      map[string]string `json:"why"`
	Add      int               `json:"add"`
	Starts   []Start           `json:"starts"`
	Commands []string          `json:"commands"`
	Notes    []string          `json:"notes"`
	Warnings []string          `json:"warnings"`
}

// Move is a [plan.Move].
type Move struct {
	Pod  string `json:"pod"`
	From string `json:"from"`
	To   string `json:"to"`
	Step int    `json:"step"`
}

// Start is a [plan.Start].
type Start struct {
	Pod  string `json:"pod"`
	Node string `json:"node"`
}

// Plan has all of a plan but the cards.
func Plan(r plan.Result) Course {
	why := map[string]string{}
	for _, s := range r.Stuck {
		why[s.Pod.String()] = s.Why
	}
	return Course{Summary: r.Headline, Met: r.Met, Incomplete: r.Incomplete, Add: r.Add, Why: why,
		Cordon: each(r.Cordon, allocator.Key.Short), Uncordon: each(r.Uncordon, allocator.Key.Short),
		Moves:    each(r.Moves, func(m plan.Move) Move { return Move{m.Pod.String(), m.From.Short(), m.To.Short(), m.Step} }),
		Stuck:    each(r.Stuck, func(s plan.Stuck) string { return s.Pod.String() }),
		Starts:   each(r.Starts, func(s plan.Start) Start { return Start{s.Pod.String(), s.Node.Short()} }),
		Commands: list(r.Commands), Notes: list(r.Notes), Warnings: list(r.Warnings)}
}
