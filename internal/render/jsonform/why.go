package jsonform

import (
	"github.com/accelfit/accelfit/internal/diagnosis/why"
	"github.com/accelfit/accelfit/reason"
)

// Reading is the output of why.
type Reading struct {
	Codes    []reason.Code `json:"codes"`
	Nodes    []string      `json:"nodes"`
	Pods     []Story       `json:"pods"`
	Warnings []string      `json:"warnings"`
}

// Story is a [why.Pod].
type Story struct {
	Pod     string            `json:"pod"`
	Outcome why.Outcome       `json:"outcome"`
	Node    string            `json:"node,omitempty"`
	Offered int               `json:"offered,omitempty"`
	By      string            `json:"by,omitempty"`
	Unfit   map[string]string `json:"unfit"`
	Groups  []Group           `json:"groups"`
	Reasons []Reason          `json:"reasons"`
	Checks  []string          `json:"checks"`
}

// Group is a [why.Group].
type Group struct {
	Nodes  int    `json:"nodes"`
	Reason string `json:"reason"`
}

// Reason is a [why.Reason].
type Reason struct {
	Code    reason.Code `json:"code"`
	Nodes   []string    `json:"nodes"`
	Meaning string      `json:"meaning"`
	Detail  string      `json:"detail,omitempty"`
	Remedy  string      `json:"remedy"`
}

// Why has every pod that the text names.
func Why(r why.Result) Reading {
	return Reading{Codes: list(r.Codes), Nodes: list(r.Nodes), Pods: each(r.Pods, story), Warnings: list(r.Warnings)}
}

func story(p why.Pod) Story {
	return Story{Pod: p.Pod, Outcome: p.Outcome, Node: p.Node, Offered: p.Offered, By: p.By, Unfit: p.Unfit,
		Groups:  each(p.Groups, func(g why.Group) Group { return Group(g) }),
		Reasons: each(p.Reasons, oneReason),
		Checks:  list(p.Checklist.Checks)}
}

func oneReason(r why.Reason) Reason {
	r.Nodes = list(r.Nodes)
	return Reason(r)
}
