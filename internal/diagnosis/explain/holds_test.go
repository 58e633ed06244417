package explain

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestHoldRules(t *testing.T) {
	plain := node("a", "", "")
	for _, tt := range []struct {
		cause       Cause
		outcome     Outcome
		input, says string
	}{
		{"scheduling-gates", Held, plain + pod("p", 1, "schedulingGates: [{name: queue}]"), "gates are removed: queue"},
		{"scheduling-gates", Unfit, plain + pod("p", 20000, "schedulingGates: [{name: queue}]"), "gates are removed: queue"},
	} {
		a := answerFor(t, tt.input, Options{})
		assert.Equal(t, tt.outcome, a.Outcome, tt.says)
		assert.Zero(t, a.Node, tt.says)
		require.Len(t, a.Holds, 1, tt.says)
		assert.Equal(t, tt.cause, a.Holds[0].Cause)
		assert.Contains(t, a.Holds[0].String(), tt.says)
	}
}

func TestTroubleshootingHasEveryHoldRule(t *testing.T) {
	page, err := os.ReadFile("../../../docs/troubleshooting.md")
	require.NoError(t, err)
	for _, rule := range holdRules {
		assert.Contains(t, string(page), "| `"+string(rule.cause)+"` |")
	}
}
