package overview

import (
	"cmp"
	"slices"

	"github.com/accelfit/accelfit/internal/diagnosis/explain"
	"github.com/accelfit/accelfit/internal/input/dump"
	"github.com/accelfit/accelfit/reason"
)

// Queue is what waits for cards, the commonest cause first.
type Queue []Cause

// Cause is the answers that have one chief obstacle.
type Cause struct {
	Obstacle
	Answers []explain.Answer
	// Pods counts their pods and workloads.
	Pods int
}

// Obstacle has at most one of Code and Rule.
type Obstacle struct {
	Outcome explain.Outcome
	// Code is what the cards lack.
	Code reason.Code
	// Rule is a hold, or what keeps a pod off the nodes.
	Rule explain.Cause
}

// Pods lists the pods and workloads of every cause.
func (q Queue) Pods() (pods []explain.Pod) {
	for _, cause := range q {
		for _, a := range cause.Answers {
			pods = append(pods, a.Pods...)
		}
	}
	return pods
}

func (c *Cluster) queue() (q Queue, err error) {
	pods, options := explain.Waiting(c.snapshot, ""), explain.Options{Scheduler: c.options.Scheduler, Listed: true}
	r, err := explain.Explain(c.snapshot, pods, options)
	for _, a := range r.Answers {
		obstacle := obstacleOf(&a)
		if aside[obstacle.Code] == outOfService { // that check comes first, and hides whether the card is of the right model
			options.Cards = true
			closer, err := explain.Explain(c.snapshot, []*dump.Pod{pods[a.Pods[0].Position]}, options)
			if err != nil {
				return nil, err
			}
			obstacle.Code = cmp.Or(nearestCard(closer.Answers[0].Unfit), obstacle.Code)
		}
		at := slices.IndexFunc(q, func(c Cause) bool { return c.Obstacle == obstacle })
		if at < 0 {
			at, q = len(q), append(q, Cause{Obstacle: obstacle})
		}
		q[at].Answers, q[at].Pods = append(q[at].Answers, a), q[at].Pods+len(a.Pods)
	}
	slices.SortStableFunc(q, func(a, b Cause) int { return cmp.Compare(b.Pods, a.Pods) })
	return q, err
}

// aside ranks the codes that say little of a pod: that a node's cards are not those that it asks for, or are out of service.
var aside = map[reason.Code]int{
	reason.CardNotHealth: outOfService, reason.CardCordoned: outOfService, reason.AllocatedCardsInsufficientRequest: 2,
	reason.ModeNotFit: 3, reason.CardUUIDMismatch: 3, reason.CardTypeMismatch: 4,
	reason.NodeInsufficientDevice: 5, reason.DeviceTypeNotFound: 5, reason.NodeUnregistered: 6,
}

const outOfService = 1

func nearer(a, b reason.Code) int { return cmp.Compare(aside[a], aside[b]) }

// nearestCard goes by the worst check that each card fails.
func nearestCard(nodes []explain.UnfitNode) (nearest reason.Code) {
	for _, n := range nodes {
		for _, card := range n.Cards {
			if worst := slices.MaxFunc(append([]reason.Code{card.Code}, card.Failed...), nearer); nearest == reason.None || nearer(worst, nearest) < 0 {
				nearest = worst
			}
		}
	}
	return nearest
}

// Distance is the less, the nearer a node with this tally comes to what a pod asks for.
func Distance(t reason.Tally) int {
	distance := aside[reason.NodeUnregistered]
	for _, code := range t.Codes() {
		distance = min(distance, aside[code])
	}
	return distance
}

// obstacleOf looks past the nodes of other models, which in a mixed cluster are the most for any pod.
func obstacleOf(a *explain.Answer) Obstacle {
	o := Obstacle{Outcome: a.Outcome}
	if a.Outcome == explain.Held || a.Outcome == explain.Unjudged {
		o.Rule = a.Holds[0].Cause
	}
	if a.Outcome != explain.Unfit {
		return o
	}
	if len(a.Events) > 0 { // the commonest is first, and wins among equals
		o.Code = slices.MinFunc(a.Events, func(a, b reason.Event) int { return nearer(a.Code, b.Code) }).Code
	}
	if len(a.Excluded) > 0 && (o.Code == reason.None || o.Code == reason.NodeUnregistered) {
		o.Code, o.Rule = reason.None, a.Excluded[0].Cause
	}
	return o
}
