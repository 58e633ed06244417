package explain

import (
	"strings"

	"github.com/accelfit/accelfit/advice"
	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/internal/diagnosis/podadvice"
	"github.com/accelfit/accelfit/internal/wording"
	"github.com/accelfit/accelfit/reason"
)

// Result is all that is said of some pods. It is plain data, and holds no engine.
type Result struct {
	// Answers has the pods that fare worst first.
	Answers []Answer
	// Warnings has those about the pods first.
	Warnings []string
	// DeviceConfig says where the device configuration came from. It is empty if the defaults were assumed.
	DeviceConfig string
	// InputNodes counts the input's nodes, and InputPods its pods: those of the Namespace, if one was asked about.
	InputNodes, InputPods int
	Namespace             string
}

// Answer holds for one or more pods that are alike, such as the replicas of a workload.
type Answer struct {
	Pods    []Pod
	Outcome Outcome
	// Err says what is wrong with a pod that is [Malformed].
	Err error
	// Holds are what else keeps it from starting, at any depth. A pod that is [Held] or [Unjudged] has at least one.
	Holds []Hold
	// Replicas is zero for a pod. If a workload has no room for all, the rest of the answer is about the first pod that finds none.
	Replicas Replicas
	// PodGroup is nil unless the input has its PodGroup.
	PodGroup *PodGroup
	Depth    Depth
	Survey
	Details
}

// Pod is a pod, or a workload's template.
type Pod struct {
	Key allocator.Key
	// Kind is "Pod", or the workload's.
	Kind  string
	State State
	// Position is its place among the pods that were given to [Explain].
	Position int
}

// Replicas counts a workload's pods.
type Replicas struct {
	// Room is how many of the Wanted have a node or would find one, and Bound how many have one.
	Wanted, Room, Bound int
	// Parts has its templates, if there are several. Those after the first that lacks room were not tried.
	Parts []Part
}

// Part counts the pods of one template.
type Part struct {
	Name         string
	Wanted, Room int
}

// PodGroup counts the members of a gang.
type PodGroup struct {
	Key allocator.Key
	// Room is how many of the Members have a node or fit together. None starts unless that is Min.
	Min, Members, Room int
	// Nodes are those that the waiting members would go to.
	Nodes []string
}

// Preemption is what the plugin would do for a pod, or for its PodGroup's minimum.
type Preemption struct {
	// Victims is empty if the pods that are ending leave enough room.
	Victims []Victim
	Nodes   []string
	// Breaches counts the evictions that a disruption budget does not allow.
	Breaches int
}

// Victim is a pod that would be evicted.
type Victim struct {
	Key      allocator.Key
	Node     string
	Priority int32
}

// State is how far a pod has come.
type State string

// The states.
const (
	New      State = "new" // not submitted, or a template
	Pending  State = "pending"
	Running  State = "running"
	Finished State = "finished"
)

// Outcome is an answer in one word.
type Outcome int

// The outcomes.
const (
	Fits      Outcome = iota
	Placed            // it has its node already
	Unfit             // no node takes it
	Undecided         // a search stopped before it found a place
	Held              // its cards fit, and something else keeps it from starting
	Unjudged          // it asks for cards in a way that we cannot judge
	Malformed
)

// Hold is something other than a want of cards that keeps a pod from starting, or us from telling whether it would.
type Hold struct {
	Cause Cause
	// Clause is such as "it is suspended". Remedy says what to do, in whole sentences.
	Clause, Remedy string
}

// String gives it in whole sentences.
func (h Hold) String() string {
	return strings.Replace(wording.Sentence(h.Clause)+" ", `.". `, `." `, 1) + h.Remedy
}

// VerdictHeld is the verdict on a pod that is [Held].
const VerdictHeld advice.Verdict = "held"

// Status sorts the outcomes into the command's exit codes.
type Status int

// The statuses, best first.
const (
	StatusOK Status = iota
	StatusUnfit
	StatusMalformed
)

// Status says how a pod with this outcome fares.
func (o Outcome) Status() Status {
	switch o {
	case Fits, Placed:
		return StatusOK
	case Malformed:
		return StatusMalformed
	default:
		return StatusUnfit
	}
}

// Status is that of the pod that fares worst.
func (r *Result) Status() Status {
	worst := StatusOK
	for i := range r.Answers {
		worst = max(worst, r.Answers[i].Outcome.Status())
	}
	return worst
}

// Depth is how much of an answer was worked out.
type Depth int

// Each depth adds to the one before.
const (
	Decided  Depth = iota // the outcome
	Surveyed              // the [Survey]
	Examined              // the [Details]
)

// Survey is how each node that a pod sees answers it. It is empty for a pod that is placed, malformed or not judged.
type Survey struct {
	// Fit is best first. It has the nodes with room even if the pod is held.
	Fit []FitNode
	// Chosen is set if the pod would go to the first.
	Chosen bool
	// Unfit has the nodes that lack the cards, and Excluded those that are refused whatever their cards.
	Unfit    []UnfitNode
	Excluded []ExcludedNode
	// Events has one for each code, the commonest first. There are none if the pod fits.
	Events []reason.Event
	// Recorded has those that HAMi would record, by code.
	Recorded []reason.Event
	// Closing is the event that would close the scheduler's decision.
	Closing string
}

// Nodes counts the nodes that the pod sees.
func (s *Survey) Nodes() int { return len(s.Fit) + len(s.Unfit) + len(s.Excluded) }

// Node names a node of a survey.
type Node struct {
	Key allocator.Key
	// Hardware is such as "8 × A100-SXM4-40GB".
	Hardware string
}

// FitNode is a node that would take the pod.
type FitNode struct {
	Node
	Score allocator.Score
}

// UnfitNode is a node that lacks the cards.
type UnfitNode struct {
	Node
	Tally reason.Tally
	// Cards are those behind the tally, if [Options.Cards] is set.
	Cards []Card
}

// Card is the part of an [allocator.CardResult] that is shown. An answer may hold one for every card of a cluster.
type Card struct {
	ID, Container         string
	Index                 int
	Capacity, Used, Asked allocator.Resources
	Code                  reason.Code
	Failed                []reason.Code
}

// ExcludedNode is a node that is refused before its cards are looked at.
type ExcludedNode struct {
	Node
	Exclusion
}

// Exclusion is what keeps a pod off a node.
type Exclusion struct {
	Cause        Cause
	ByKubernetes bool
	// Text is a clause, such as "untolerated taint team=x:NoSchedule".
	Text string
}

// String marks Kubernetes' own rules, so that nobody looks for them among the cards.
func (e Exclusion) String() string {
	if e.ByKubernetes {
		return "Kubernetes: " + e.Text
	}
	return e.Text
}

// Details is what a pod gets, or what would make it fit.
type Details struct {
	// Asks has a clause for each demand, with HAMi's defaults spelt out.
	Asks []string
	// Node, Grants and Annotations are those of a pod that fits or is placed.
	Node   allocator.Key
	Grants []allocator.Grant
	// CountsCores tells the kinds whose grants count cores, and have no percentage.
	CountsCores map[string]bool
	Annotations map[string]string
	// MoreCopies is how many more like it would fit, counted up to [MaxCopies].
	MoreCopies int
	Notes      []Note

	// Verdict is empty for a pod that does not fit if it has nodes and no advice was sought. Summary is empty without advice, and words it as a clause.
	Verdict advice.Verdict
	Summary string
	// Advice has the least disturbing first.
	Advice []podadvice.Advice
	// Preemption is nil unless that would let it in.
	Preemption *Preemption
	// Incomplete is set when a search stopped early, so that a place or better advice may exist.
	Incomplete bool
}

// Cause names the rule behind a note or an exclusion, so that equal ones can be grouped whatever their words.
type Cause string

// Note is something that bears on a pod beside its cards, in whole sentences.
type Note struct {
	Cause Cause
	Text  string
}
