// Package noderules applies the rules by which Kubernetes refuses a node before any card is looked at.
package noderules

import (
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/accelfit/accelfit/allocator"
)

// Node is what the rules read of a node.
type Node struct {
	Name          string
	Labels        map[string]string
	Taints        []Taint
	Unschedulable bool
}

// Taint keeps off the pods that do not tolerate it.
type Taint struct{ Key, Value, Effect string }

// Toleration lets a pod onto nodes with matching taints.
type Toleration struct{ Key, Operator, Value, Effect string }

// Requirement is one expression of a selector.
type Requirement struct {
	Key, Operator string
	Values        []string
}

// Term matches the nodes that meet all of its requirements. An empty one matches none.
type Term struct{ MatchExpressions, MatchFields []Requirement }

// Affinity matches the nodes that meet any of its terms.
type Affinity struct{ NodeSelectorTerms []Term }

// Rules is what a pod demands of its node.
type Rules struct {
	Selector    map[string]string
	Affinity    *Affinity
	Tolerations []Toleration
}

// IgnoresCordon reports whether the pod may go to a cordoned node.
func (r *Rules) IgnoresCordon() bool {
	return r.tolerates(Taint{Key: "node.kubernetes.io/unschedulable", Effect: "NoSchedule"})
}

// Refusal says why Kubernetes would keep the pod off the node, in the order of kube-scheduler's filters.
// It is empty if nothing would.
func (r *Rules) Refusal(n *Node) string {
	if n.Unschedulable && !r.IgnoresCordon() {
		return "the node is cordoned"
	}
	for _, taint := range n.Taints {
		if taint.Effect != "PreferNoSchedule" && !r.tolerates(taint) {
			return "untolerated taint " + taint.String()
		}
	}
	for _, key := range slices.Sorted(maps.Keys(r.Selector)) {
		if value, ok := n.Labels[key]; !ok || value != r.Selector[key] {
			return "nodeSelector wants " + key + "=" + r.Selector[key]
		}
	}
	if r.Affinity != nil && !slices.ContainsFunc(r.Affinity.NodeSelectorTerms, n.meets) {
		return "required node affinity does not match"
	}
	return ""
}

// String gives key=value:Effect, as kubectl does.
func (t Taint) String() string {
	if t.Value == "" {
		return t.Key + ":" + t.Effect
	}
	return t.Key + "=" + t.Value + ":" + t.Effect
}

func (r *Rules) tolerates(taint Taint) bool {
	return slices.ContainsFunc(r.Tolerations, func(t Toleration) bool {
		if t.Effect != "" && t.Effect != taint.Effect || t.Key != "" && t.Key != taint.Key {
			return false
		}
		switch t.Operator {
		case "Exists":
			return true
		case "Gt", "Lt":
			return compares(taint.Value, t.Operator, t.Value)
		default:
			return t.Value == taint.Value
		}
	})
}

func (n *Node) meets(term Term) bool {
	return len(term.MatchExpressions)+len(term.MatchFields) > 0 &&
		MeetsAll(n.Labels, term.MatchExpressions) && MeetsAll(map[string]string{"metadata.name": n.Name}, term.MatchFields)
}

// MeetsAll reports whether the labels meet every requirement.
func MeetsAll(labels map[string]string, requirements []Requirement) bool {
	return !slices.ContainsFunc(requirements, func(r Requirement) bool { return !r.metBy(labels) })
}

func (r Requirement) metBy(labels map[string]string) bool {
	value, has := labels[r.Key]
	switch r.Operator {
	case "In":
		return has && slices.Contains(r.Values, value)
	case "NotIn":
		return !has || !slices.Contains(r.Values, value)
	case "Exists":
		return has
	case "DoesNotExist":
		return !has
	default:
		return len(r.Values) == 1 && compares(value, r.Operator, r.Values[0])
	}
}

func compares(left, operator, right string) bool {
	a, errA := strconv.ParseInt(left, 10, 64)
	b, errB := strconv.ParseInt(right, 10, 64)
	return errA == nil && errB == nil && (operator == "Gt" && a > b || operator == "Lt" && a < b)
}

// Check refuses the tolerations and the affinity that the API server would.
func (r *Rules) Check() *allocator.FieldError {
	for i, t := range r.Tolerations {
		switch field := fmt.Sprintf("spec.tolerations[%d]", i); {
		case !slices.Contains([]string{"", "Equal", "Exists", "Gt", "Lt"}, t.Operator):
			return BadKeyword(field+".operator", t.Operator, "Equal, Exists, Gt or Lt")
		case !slices.Contains([]string{"", "NoSchedule", "PreferNoSchedule", "NoExecute"}, t.Effect):
			return BadKeyword(field+".effect", t.Effect, "NoSchedule, PreferNoSchedule or NoExecute")
		case t.Operator == "Exists" && t.Value != "":
			return BadKeyword(field+".value", t.Value, "none, since the operator is Exists")
		case t.Operator != "Exists" && t.Key == "":
			return BadKeyword(field+".key", t.Key, "a key, or the operator Exists")
		}
	}
	if r.Affinity == nil {
		return nil
	}
	const terms = "the required node affinity's nodeSelectorTerms"
	if len(r.Affinity.NodeSelectorTerms) == 0 {
		return &allocator.FieldError{Field: terms, Got: "empty", Want: "at least one term"}
	}
	for i, term := range r.Affinity.NodeSelectorTerms {
		for _, r := range slices.Concat(term.MatchExpressions, term.MatchFields) {
			if !r.SuitsLabelSelector() && (r.Operator != "Gt" && r.Operator != "Lt" || len(r.Values) != 1) {
				return BadKeyword(fmt.Sprintf("an operator of %s[%d]", terms, i), r.Operator, "In or NotIn with values, Exists or DoesNotExist without, or Gt or Lt with one")
			}
		}
	}
	return nil
}

// SuitsLabelSelector reports whether it is In or NotIn with values, or Exists or DoesNotExist without.
func (r Requirement) SuitsLabelSelector() bool {
	if len(r.Values) > 0 {
		return r.Operator == "In" || r.Operator == "NotIn"
	}
	return r.Operator == "Exists" || r.Operator == "DoesNotExist"
}

// BadKeyword is the error of a field that has none of the words that it may have.
func BadKeyword(field, got, want string) *allocator.FieldError {
	return &allocator.FieldError{Field: field, Got: fmt.Sprintf("%.60q", got), Want: want}
}
