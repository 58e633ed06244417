package explain

import (
	"time"

	"github.com/accelfit/accelfit/advice"
	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/internal/cluster/snapshot"
	"github.com/accelfit/accelfit/internal/diagnosis/podadvice"
	"github.com/accelfit/accelfit/reason"
)

// Output is the JSON form of an explanation, which docs/command.md describes.
type Output struct {
	Pods     []Answer `json:"pods"`
	Warnings []string `json:"warnings"`
	Error    string   `json:"error,omitempty"`
}

// Answer is what is said of one pod.
type Answer struct {
	Pod         string             `json:"pod"`
	Kind        string             `json:"kind"`
	State       string             `json:"state"`
	Error       string             `json:"error,omitempty"`
	Node        string             `json:"node"`
	Fit         []string           `json:"fit"`
	Scores      map[string]float64 `json:"scores"`
	Unfit       map[string]string  `json:"unfit"`
	Excluded    []string           `json:"excluded"`
	Events      []string           `json:"events"`
	Annotations map[string]string  `json:"annotations"`
	MoreCopies  int                `json:"moreCopies"`
	Notes       []string           `json:"notes"`
	Verdict     advice.Verdict     `json:"verdict,omitempty"`
	Advice      []podadvice.Advice `json:"advice"`
	Incomplete  bool               `json:"incomplete,omitempty"`
	Cards       map[string][]Card  `json:"cards,omitempty"`
}

// Card is how one card of an unfit node answers the demand that the node failed on.
type Card struct {
	ID        string           `json:"id"`
	Index     int              `json:"index"`
	Container string           `json:"container"`
	Capacity  snapshot.Amounts `json:"capacity"`
	Used      snapshot.Amounts `json:"used"`
	Asked     snapshot.Amounts `json:"asked"`
	Code      reason.Code      `json:"code"`
	Failed    []reason.Code    `json:"failed"`
}

// JSON answers for every pod, in the order given. Now goes into the annotations that hold a time.
func (e *Explanation) JSON(now time.Time) (Output, error) {
	answers := map[*group]Answer{}
	for _, g := range e.groups {
		a := Answer{Fit: []string{}, Scores: map[string]float64{}, Unfit: map[string]string{}, Excluded: []string{},
			Events: []string{}, Annotations: map[string]string{}, Notes: []string{}, Advice: []podadvice.Advice{}}
		if err := e.answer(&a, g, now); err != nil {
			return Output{}, err
		}
		answers[g] = a
	}
	out := Output{Pods: []Answer{}, Warnings: e.warnings()}
	for _, p := range e.pods {
		a := answers[e.groupOf[p]]
		a.Pod, a.Kind, a.State = p.Key.String(), p.Kind, state(p)
		out.Pods = append(out.Pods, a)
	}
	return out, nil
}

func (e *Explanation) answer(a *Answer, g *group, now time.Time) error {
	if g.err != nil {
		a.Error = g.err.Error()
		return nil
	}
	if p := g.pods[0]; p.Holds() {
		a.Node = e.holding(p).Node.Short()
		a.Fit = []string{a.Node}
		for _, key := range e.Codec.PlacementKeys() {
			if value, ok := p.Annotations[key]; ok {
				a.Annotations[key] = value
			}
		}
		return nil
	}
	d, err := e.detail(g)
	if err != nil {
		return err
	}
	a.MoreCopies, a.Notes, a.Incomplete = max(d.copies-1, 0), append(a.Notes, d.notes...), d.report.Incomplete || d.advice.Incomplete
	a.Verdict, a.Advice = d.advice.Verdict, append(a.Advice, d.advice.Advice...)
	e.addNodes(a, d)
	for _, event := range d.report.Events() {
		a.Events = append(a.Events, event.String())
	}
	if placed := d.report.Allocation; d.fits {
		a.Node, a.Verdict = placed.Node.Short(), advice.Fits
		a.Annotations, err = e.Codec.Annotations(placed, e.Snapshot.Node(placed.Node).Node.Node, now)
	}
	return err
}

func (e *Explanation) addNodes(a *Answer, d *details) {
	for _, result := range d.fit {
		a.Fit, a.Scores[result.Node.Short()] = append(a.Fit, result.Node.Short()), result.Score.Points()
	}
	a.Cards = map[string][]Card{}
	for _, result := range d.unfit {
		name := result.Node.Short()
		if a.Unfit[name] = result.Tally.String(); e.Verbose {
			for _, c := range d.report.Cards(result.Node) {
				a.Cards[name] = append(a.Cards[name], card(c))
			}
		}
		if isHost(result.Tally) {
			a.Excluded = append(a.Excluded, name)
		}
	}
	for _, r := range d.scope.refused {
		a.Unfit[r.node.Short()], a.Excluded = r.text, append(a.Excluded, r.node.Short())
	}
}

func card(c allocator.CardResult) Card {
	return Card{c.ID, c.Index, c.Container, snapshot.Amounts(c.Capacity), snapshot.Amounts(c.Used), snapshot.Amounts(c.Asked), c.Code, append([]reason.Code{}, c.Failed...)}
}

func isHost(t reason.Tally) bool {
	return t.Node == reason.NodeInsufficientCPU || t.Node == reason.NodeInsufficientMemory
}
