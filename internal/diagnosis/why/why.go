// Package why reads what people paste, such as kubectl describe, events and scheduler logs, and says what it means.
package why

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/accelfit/accelfit/internal/input/plaintext"
	"github.com/accelfit/accelfit/reason"
)

const (
	maxBytes     = 64 << 20
	maxReason    = 2048 // bytes of one reason in kube-scheduler's list
	maxFragments = 100  // tallies of one pod that name no node
)

// Result is what a text says.
type Result struct {
	// Codes and Nodes are the failure codes and the refused nodes that the text names, sorted.
	Codes []reason.Code
	Nodes []string
	// Pods has at least one.
	Pods     []Pod
	Warnings []string
}

// Outcome is how far a pod got.
type Outcome string

// The outcomes.
const (
	Waiting    Outcome = "waiting"     // no scheduler has given a verdict
	NotCreated Outcome = "not-created" // the API server refused it
	Held       Outcome = "held"        // a queue has not let it through
	Refused    Outcome = "refused"
	Chosen     Outcome = "chosen" // a node fits, and the text ends there
	NotBound   Outcome = "not-bound"
	NotStarted Outcome = "not-started"
	Placed     Outcome = "placed"
)

// Pending reports whether the pod still needs a node.
func (o Outcome) Pending() bool { return o == Waiting || o == Refused || o == NotBound }

// beforePod tells the outcomes that are told of a workload, since it may have no pod yet.
func (o Outcome) beforePod() bool { return o == NotCreated || o == Held }

// Pod is what the text says of one pod, or of a workload as "namespace/kind/name". Its name is empty if the text has none.
type Pod struct {
	Pod     string
	Outcome Outcome
	Node    string
	Offered int
	// By is the scheduler or queue that refused or holds it, where that was not for one of HAMi's reasons.
	By string
	// Unfit has each refused node's tally, or its codes where the text has no tally for it.
	Unfit     map[string]string
	Groups    []Group
	Reasons   []Reason
	Checklist Checklist
}

// Checklist is what to look at when the text holds no cause. Otherwise it is empty.
type Checklist struct {
	// Because is a sentence that says what the text lacks.
	Because string
	Checks  []string
}

// Group is nodes that kube-scheduler counts and does not name. Nodes is 0 where there is no count either.
type Group struct {
	Nodes  int
	Reason string
}

// Reason is one cause, and what to do about it.
type Reason struct {
	Code    reason.Code
	Nodes   []string
	Meaning string
	Detail  string
	Remedy  string
}

// Read groups the text by pod, with those that were not placed first.
func Read(r io.Reader) (Result, error) {
	text, err := plaintext.ReadAll(r, maxBytes)
	if errors.Is(err, plaintext.ErrTooLarge) {
		err = fmt.Errorf("%w. Cut it down to the pod's lines with grep", err)
	}
	if err == nil && len(bytes.TrimSpace(text)) == 0 {
		err = errors.New("it is empty: give it the output of kubectl describe pod, kubectl get events, or the scheduler's log")
	}
	if err != nil {
		return Result{}, err
	}
	scanned := scan(unframe(text))
	out := conclude(group(scanned.remarks))
	out.Warnings = scanned.warnings
	return out, nil
}

// group joins a bare name to the one pod that has it, and what names no pod to the only pod.
func group(remarks []remark) map[subject]*story {
	meant := map[string]string{}
	resolve := func(short, full string) {
		if other, seen := meant[short]; seen && other != full {
			full = short
		}
		meant[short] = full
	}
	for _, r := range remarks {
		if _, name, qualified := strings.Cut(r.pod, "/"); qualified && r.kind == "" {
			resolve(name, r.pod)
		}
	}
	for _, r := range remarks {
		if r.pod != "" && r.kind == "" {
			resolve("", cmp.Or(meant[r.pod], r.pod))
		}
	}
	stories := map[subject]*story{}
	for _, r := range remarks {
		if r.kind == "" {
			r.pod = cmp.Or(meant[r.pod], r.pod)
		}
		s := stories[r.subject]
		if s == nil {
			s = newStory(r.subject)
		}
		if s.hear(r) || r.event+r.message == "" {
			stories[r.subject] = s
		}
	}
	maps.DeleteFunc(stories, func(about subject, s *story) bool {
		return about.kind != "" && s.outcome() == Waiting && len(s.troubles) == 0
	})
	return stories
}

func conclude(stories map[subject]*story) Result {
	if len(stories) == 0 {
		stories[subject{}] = newStory(subject{})
	}
	out, codes, nodes := Result{}, map[reason.Code]bool{}, map[string]bool{}
	for _, s := range slices.SortedFunc(maps.Values(stories), func(a, b *story) int { return cmp.Or(cmp.Compare(a.pod, b.pod), cmp.Compare(a.kind, b.kind)) }) {
		out.Pods = append(out.Pods, s.conclude())
		for code := range s.codes {
			if isFailure(code) {
				codes[code] = true
			}
		}
		for node := range s.nodes {
			nodes[node] = true
		}
	}
	order := []Outcome{Refused, NotBound, NotStarted, NotCreated, Held, Waiting, Chosen, Placed}
	slices.SortStableFunc(out.Pods, func(a, b Pod) int { return slices.Index(order, a.Outcome) - slices.Index(order, b.Outcome) })
	out.Codes, out.Nodes = slices.Sorted(maps.Keys(codes)), slices.Sorted(maps.Keys(nodes))
	return out
}

// isFailure tells a code that refuses a card or a node, known or not, from a message or the head of a log line.
func isFailure(code reason.Code) bool {
	entry, known := reason.Lookup(code)
	return entry.Scope == reason.CardScope || entry.Scope == reason.NodeScope || !known && !strings.Contains(string(code), " ")
}
