package noderules

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTaints(t *testing.T) {
	tainted := Node{Taints: []Taint{{"soft", "", "PreferNoSchedule"}, {"tier", "5", "NoExecute"}}}
	for toleration, tolerated := range map[Toleration]bool{
		{Operator: "Exists"}:                                    true,
		{Key: "tier", Operator: "Exists"}:                       true,
		{Key: "tier", Value: "5", Effect: "NoExecute"}:          true,
		{Key: "tier", Operator: "Gt", Value: "4"}:               true,
		{Key: "tier", Operator: "Lt", Value: "5"}:               false,
		{Key: "tier", Operator: "Equal", Value: "6"}:            false,
		{Key: "tier", Operator: "Exists", Effect: "NoSchedule"}: false,
		{Key: "other", Operator: "Exists"}:                      false,
	} {
		want := map[bool]string{false: "untolerated taint tier=5:NoExecute"}[tolerated]
		assert.Equal(t, want, (&Rules{Tolerations: []Toleration{toleration}}).Refusal(&tainted), toleration)
	}
}

func TestCordon(t *testing.T) {
	cordoned := &Node{Unschedulable: true}
	assert.Equal(t, "the node is cordoned", new(Rules).Refusal(cordoned))
	assert.Empty(t, (&Rules{Tolerations: []Toleration{{Key: "node.kubernetes.io/unschedulable", Operator: "Exists"}}}).Refusal(cordoned))
}

func TestSelectorAndAffinity(t *testing.T) {
	n := &Node{Name: "n1", Labels: map[string]string{"zone": "a", "cards": "8"}}
	assert.Empty(t, (&Rules{Selector: map[string]string{"zone": "a"}}).Refusal(n))
	assert.Equal(t, "nodeSelector wants gpu=", (&Rules{Selector: map[string]string{"zone": "a", "gpu": ""}}).Refusal(n))

	on := func(key, operator string, values ...string) []Requirement {
		return []Requirement{{key, operator, values}}
	}
	for _, tt := range []struct {
		terms []Term
		want  bool
	}{
		{[]Term{{MatchExpressions: on("zone", "In", "b", "a")}}, true},
		{[]Term{{MatchExpressions: on("rack", "In", "")}}, false},
		{[]Term{{MatchExpressions: on("zone", "NotIn", "a")}}, false},
		{[]Term{{MatchExpressions: on("rack", "NotIn", "a")}}, true},
		{[]Term{{MatchExpressions: on("zone", "Exists")}}, true},
		{[]Term{{MatchExpressions: on("zone", "DoesNotExist")}}, false},
		{[]Term{{MatchExpressions: on("cards", "Gt", "7")}}, true},
		{[]Term{{MatchExpressions: on("cards", "Gt", "8")}}, false},
		{[]Term{{MatchExpressions: on("cards", "Lt", "10")}}, true},
		{[]Term{{MatchExpressions: on("zone", "Lt", "10")}}, false},
		{[]Term{{on("zone", "Exists"), on("metadata.name", "In", "n2")}}, false},
		{[]Term{{MatchExpressions: on("rack", "Exists")}, {MatchFields: on("metadata.name", "In", "n1")}}, true},
		{[]Term{{}}, false},
		{nil, false},
	} {
		assert.Equal(t, tt.want, (&Rules{Affinity: &Affinity{tt.terms}}).Refusal(n) == "", tt.terms)
	}
}

func TestCheck(t *testing.T) {
	assert.Nil(t, (&Rules{Tolerations: []Toleration{{Key: "a"}}}).Check())
	require.ErrorContains(t, (&Rules{Tolerations: []Toleration{{Key: "a"}, {Operator: "exists"}}}).Check(), `spec.tolerations[1].operator is "exists"`)
	require.ErrorContains(t, (&Rules{Tolerations: []Toleration{{Effect: "Never"}}}).Check(), `spec.tolerations[0].effect is "Never"`)
	require.ErrorContains(t, (&Rules{Tolerations: []Toleration{{Key: "a", Operator: "Exists", Value: "true"}}}).Check(), `spec.tolerations[0].value is "true", want none`)
	require.ErrorContains(t, (&Rules{Tolerations: []Toleration{{Effect: "NoSchedule"}}}).Check(), `spec.tolerations[0].key is "", want a key`)
	require.ErrorContains(t, (&Rules{Affinity: &Affinity{}}).Check(), `nodeSelectorTerms is empty`)
	for _, tt := range []struct {
		Requirement
		valid bool
	}{
		{Requirement{"a", "Is", nil}, false},
		{Requirement{"a", "NotIn", nil}, false},
		{Requirement{"a", "NotIn", []string{"1"}}, true},
		{Requirement{"a", "Exists", nil}, true},
		{Requirement{"a", "Exists", []string{"1"}}, false},
		{Requirement{"a", "Gt", []string{"1"}}, true},
		{Requirement{"a", "Gt", []string{"1", "2"}}, false},
	} {
		fault := (&Rules{Affinity: &Affinity{[]Term{{MatchExpressions: []Requirement{tt.Requirement}}}}}).Check()
		assert.Equal(t, tt.valid, fault == nil, tt.Requirement)
	}
}
