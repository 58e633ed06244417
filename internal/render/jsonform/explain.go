package jsonform

import (
	"cmp"
	"maps"
	"slices"

	"github.com/accelfit/accelfit/advice"
	"github.com/accelfit/accelfit/internal/diagnosis/explain"
	"github.com/accelfit/accelfit/internal/diagnosis/podadvice"
	"github.com/accelfit/accelfit/reason"
)

// Explanation is the output of explain.
type Explanation struct {
	Pods         []Answer `json:"pods"`
	Warnings     []string `json:"warnings"`
	DeviceConfig string   `json:"deviceConfig,omitempty"`
	Error        string   `json:"error,omitempty"`
}

// Answer is what is said of one pod.
type Answer struct {
	Pod         string                  `json:"pod"`
	Kind        string                  `json:"kind"`
	State       explain.State           `json:"state"`
	Error       string                  `json:"error,omitempty"`
	Node        string                  `json:"node"`
	Fit         []string                `json:"fit"`
	Scores      map[string]float64      `json:"scores"`
	Unfit       map[string]string       `json:"unfit"`
	Excluded    []string                `json:"excluded"`
	Events      []string                `json:"events"`
	Annotations map[string]string       `json:"annotations"`
	MoreCopies  int                     `json:"moreCopies"`
	Notes       []string                `json:"notes"`
	Replicas    *Replicas               `json:"replicas,omitempty"`
	PodGroup    *PodGroup               `json:"podGroup,omitempty"`
	Preemption  *Preemption             `json:"preemption,omitempty"`
	Holds       []Hold                  `json:"holds,omitempty"`
	Verdict     advice.Verdict          `json:"verdict,omitempty"`
	Advice      []Advice                `json:"advice"`
	Incomplete  bool                    `json:"incomplete,omitempty"`
	Cards       map[string][]CardChecks `json:"cards,omitempty"`
}

// Replicas is an [explain.Replicas], or one of its parts.
type Replicas struct {
	Name   string     `json:"name,omitempty"`
	Wanted int        `json:"wanted"`
	Room   int        `json:"room"`
	Parts  []Replicas `json:"parts,omitempty"`
}

// PodGroup is an [explain.PodGroup].
type PodGroup struct {
	Name      string   `json:"name"`
	MinMember int      `json:"minMember"`
	Members   int      `json:"members"`
	Room      int      `json:"room"`
	Nodes     []string `json:"nodes"`
}

// Preemption is an [explain.Preemption].
type Preemption struct {
	Victims  []Victim `json:"victims"`
	Nodes    []string `json:"nodes"`
	Breaches int      `json:"breaches"`
}

// Victim is an [explain.Victim].
type Victim struct {
	Pod      string `json:"pod"`
	Node     string `json:"node"`
	Priority int32  `json:"priority"`
}

// Hold is an [explain.Hold].
type Hold struct {
	Cause explain.Cause `json:"cause"`
	Text  string        `json:"text"`
}

// Advice is a [podadvice.Advice].
type Advice struct {
	Text string `json:"text"`
	Node string `json:"node"`
	Steps
	Together *Steps            `json:"together,omitempty"`
	Move     map[string]string `json:"move,omitempty"`
	Cordon   []string          `json:"cordon,omitempty"`
}

// Steps is a [podadvice.Steps].
type Steps struct {
	Patch []podadvice.Operation `json:"patch,omitempty"`
	Evict []string              `json:"evict,omitempty"`
}

// CardChecks is how one card of an unfit node answers the demand that the node failed on.
type CardChecks struct {
	ID        string        `json:"id"`
	Index     int           `json:"index"`
	Container string        `json:"container"`
	Capacity  Amounts       `json:"capacity"`
	Used      Amounts       `json:"used"`
	Asked     Amounts       `json:"asked"`
	Code      reason.Code   `json:"code"`
	Failed    []reason.Code `json:"failed"`
}

// Explain has an answer for every pod, in the order that they were given.
func Explain(r explain.Result) Explanation {
	answers := map[int]Answer{}
	for i := range r.Answers {
		shared := answer(&r.Answers[i])
		for _, p := range r.Answers[i].Pods {
			shared.Pod, shared.Kind, shared.State = p.Key.String(), p.Kind, p.State
			answers[p.Position] = shared
		}
	}
	return Explanation{Pods: each(slices.Sorted(maps.Keys(answers)), func(position int) Answer { return answers[position] }),
		Warnings: list(r.Warnings), DeviceConfig: cmp.Or(r.DeviceConfig, "defaults")}
}

// ExplainFailure is a [Failure] that also has the keys of an explanation.
func ExplainFailure(err error) Explanation {
	return Explanation{Pods: []Answer{}, Warnings: []string{}, Error: err.Error()}
}

func answer(a *explain.Answer) Answer {
	out := Answer{
		Node:        a.Node.Short(),
		Fit:         each(a.Fit, func(n explain.FitNode) string { return n.Key.Short() }),
		Excluded:    each(a.Excluded, func(n explain.ExcludedNode) string { return n.Key.Short() }),
		Events:      each(a.Recorded, reason.Event.String),
		Annotations: map[string]string{},
		MoreCopies:  a.MoreCopies,
		Notes:       append(each(a.Holds, explain.Hold.String), each(a.Notes, func(n explain.Note) string { return n.Text })...),
		Holds:       each(a.Holds, func(h explain.Hold) Hold { return Hold{h.Cause, h.String()} }),
		Verdict:     a.Verdict,
		Advice:      Advise(a.Advice),
		Incomplete:  a.Incomplete,
	}
	maps.Copy(out.Annotations, a.Annotations)
	out.addNodes(&a.Survey)
	if a.Outcome == explain.Placed {
		out.Fit = []string{out.Node}
	}
	if out.Node == "" { // programs take a node in fit to mean that the pod would start
		out.Fit, out.Scores = []string{}, map[string]float64{}
	}
	if r := a.Replicas; r.Wanted > 0 {
		out.Replicas = &Replicas{Wanted: r.Wanted, Room: r.Room,
			Parts: each(r.Parts, func(p explain.Part) Replicas { return Replicas{Name: p.Name, Wanted: p.Wanted, Room: p.Room} })}
	}
	if g := a.PodGroup; g != nil {
		out.PodGroup = &PodGroup{g.Key.String(), g.Min, g.Members, g.Room, list(g.Nodes)}
	}
	if p := a.Preemption; p != nil {
		out.Preemption = &Preemption{each(p.Victims, func(v explain.Victim) Victim { return Victim{v.Key.String(), v.Node, v.Priority} }), p.Nodes, p.Breaches}
	}
	if a.Err != nil {
		out.Error = a.Err.Error()
	}
	return out
}

func (a *Answer) addNodes(survey *explain.Survey) {
	a.Scores, a.Unfit, a.Cards = map[string]float64{}, map[string]string{}, map[string][]CardChecks{}
	for _, n := range survey.Fit {
		a.Scores[n.Key.Short()] = n.Score.Points()
	}
	for _, n := range survey.Unfit {
		a.Unfit[n.Key.Short()] = n.Tally.String()
		if len(n.Cards) > 0 {
			a.Cards[n.Key.Short()] = each(n.Cards, cardChecks)
		}
	}
	for _, n := range survey.Excluded {
		text := n.String()
		if n.Cause == explain.HostFull {
			text = n.Text // a reason code, which programs match whole
		}
		a.Unfit[n.Key.Short()] = text
	}
}

// Advise has each way to make a pod fit.
func Advise(all []podadvice.Advice) []Advice {
	return each(all, func(a podadvice.Advice) Advice {
		return Advice{Text: a.Text, Node: a.Node, Steps: Steps(a.Steps), Together: (*Steps)(a.Together), Move: a.Move, Cordon: a.Cordon}
	})
}

func cardChecks(c explain.Card) CardChecks {
	return CardChecks{ID: c.ID, Index: c.Index, Container: c.Container,
		Capacity: Amounts(c.Capacity), Used: Amounts(c.Used), Asked: Amounts(c.Asked), Code: c.Code, Failed: list(c.Failed)}
}
