package cli

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/accelfit/accelfit/internal/diagnosis/explain"
)

func TestAHeldPodHasNoNode(t *testing.T) {
	input := cluster(node("a"), pending("p", 1).with(doc{spec: "schedulingGates: [{name: example.com/queue}]"}))
	output, status := explainJSON(t, input, "")
	assert.Equal(t, 1, status)
	got := output.Pods[0]
	assert.Equal(t, explain.VerdictHeld, got.Verdict)
	assert.Empty(t, got.Node)
	assert.Empty(t, got.Fit)
	assert.Empty(t, got.Annotations)
	require.Len(t, got.Holds, 1)
	assert.Contains(t, got.Notes, got.Holds[0].Text)
	assert.Regexp(t, "^default/p is held back, though its cards fit: .* example.com/queue\n", accelfit(input, "explain -f -").out)
}
