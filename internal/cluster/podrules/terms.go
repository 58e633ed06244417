package podrules

import (
	"maps"
	"slices"
	"strings"

	"github.com/accelfit/accelfit/internal/cluster/noderules"
)

// NameLabel is the label in which the API server repeats a namespace's name.
const NameLabel = "kubernetes.io/metadata.name"

// Selector matches the labels that meet all of its requirements. An empty one matches any, and nil matches none.
type Selector struct{ Requirements []noderules.Requirement }

// NewSelector joins the two halves of a label selector.
func NewSelector(labels map[string]string, expressions []noderules.Requirement) *Selector {
	s := &Selector{}
	for _, key := range slices.Sorted(maps.Keys(labels)) {
		s.Requirements = append(s.Requirements, noderules.Requirement{Key: key, Operator: "In", Values: []string{labels[key]}})
	}
	s.Requirements = append(s.Requirements, expressions...)
	return s
}

// Narrow adds a pod's own values of the keys, as the API server does for matchLabelKeys (In) and mismatchLabelKeys (NotIn).
// A pod that it has stored has them already, from the labels that the pod had then.
func (s *Selector) Narrow(keys []string, operator string, labels map[string]string) {
	for _, key := range keys {
		done := func(r noderules.Requirement) bool {
			return r.Key == key && r.Operator == operator && len(r.Values) == 1
		}
		if value, ok := labels[key]; ok && s != nil && !slices.ContainsFunc(s.Requirements, done) {
			s.Requirements = append(s.Requirements, noderules.Requirement{Key: key, Operator: operator, Values: []string{value}})
		}
	}
}

// Matches reports whether the selector takes the labels.
func (s *Selector) Matches(labels map[string]string) bool {
	return s != nil && noderules.MeetsAll(labels, s.Requirements)
}

// Anchor returns a label that everything matched has, with one of the values. There are no values if there is no such label.
func (s *Selector) Anchor() (key string, values []string) {
	for _, r := range s.requirements() {
		if r.Operator == "In" {
			return r.Key, slices.Compact(slices.Sorted(slices.Values(r.Values)))
		}
	}
	return "", nil
}

func (s *Selector) requirements() []noderules.Requirement {
	if s == nil {
		return nil
	}
	return s.Requirements
}

// String gives it as kubectl's --selector takes it.
func (s *Selector) String() string {
	var parts []string
	for _, r := range s.requirements() {
		switch values := strings.Join(r.Values, ","); {
		case r.Operator == "Exists":
			parts = append(parts, r.Key)
		case r.Operator == "DoesNotExist":
			parts = append(parts, "!"+r.Key)
		case r.Operator == "In" && len(r.Values) == 1:
			parts = append(parts, r.Key+"="+values)
		default:
			parts = append(parts, r.Key+" "+strings.ToLower(r.Operator)+" ("+values+")")
		}
	}
	return strings.Join(parts, ",")
}

// Term picks the pods that another must, or must not, share a value of a node label with.
type Term struct {
	Pods *Selector
	// The pods are those of the Namespaces, which by default has the pod's own, and of the namespaces that Spaces matches.
	Namespaces  []string
	Spaces      *Selector
	TopologyKey string
}

// Reaches reports whether the term looks at a namespace, whose labels are nil if they are not known.
// It is unsure if the answer hangs on those.
func (t *Term) Reaches(namespace string, labels map[string]string) (reaches, sure bool) {
	if named := slices.Contains(t.Namespaces, namespace); named || t.Spaces == nil {
		return named, true
	}
	if labels != nil {
		return t.Spaces.Matches(labels), true
	}
	sure = true
	for _, r := range t.Spaces.Requirements {
		if r.Key != NameLabel {
			sure = false
		} else if !noderules.MeetsAll(map[string]string{NameLabel: namespace}, []noderules.Requirement{r}) {
			return false, true
		}
	}
	return sure, sure
}

// String gives "a pod with app=web in the same kubernetes.io/hostname".
func (t *Term) String() string {
	pods := "any pod"
	if t.Pods == nil {
		pods = "a pod that its missing labelSelector matches"
	} else if len(t.Pods.Requirements) > 0 {
		pods = "a pod with " + t.Pods.String()
	}
	if t.TopologyKey == "kubernetes.io/hostname" {
		return pods + " on the node"
	}
	return pods + " in the same " + t.TopologyKey
}
