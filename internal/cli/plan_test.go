package cli

import (
	"encoding/json"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/accelfit/accelfit/internal/render/jsonform"
)

const planning = " -f testdata/planning.yaml"

func TestPlanJSON(t *testing.T) {
	for goal, status := range map[string]int{"drain gpu-2": 1, "free --nodes 1": 0, "room train": 0, "add --like gpu-1": 0} {
		got := accelfit("", "plan "+goal+planning+" -o json")
		assert.Equal(t, status, got.status, goal)
		current(t, filepath.Join("testdata", "golden", "plan-"+strings.Fields(goal)[0]+".json"), got.out)
	}
}

func TestPlanPageShowsRealOutput(t *testing.T) {
	const path = "../../docs/plan.md"
	example := regexp.MustCompile("(?s)```console\n\\$ accelfit ([^\n]*)\n.*?```")
	page := contents(t, path)
	require.Regexp(t, example, page)
	current(t, path, example.ReplaceAllStringFunc(page, func(block string) string {
		line := example.FindStringSubmatch(block)[1]
		return "```console\n$ accelfit " + line + "\n" + accelfit("", line+planning).out + "```"
	}))
}

func TestPlanRefusesBadInput(t *testing.T) {
	for goal, want := range map[string]string{
		"":                   "say which plan",
		"drian gpu-1":        "say which plan",
		"drain":              "name the nodes to drain",
		"drain gpu-9":        "the input has no node gpu-9",
		"free":               `"nodes" not set`,
		"free --nodes -1":    "want 1 or more",
		"room":               "name one pod or workload",
		"add --like gpu-9":   "the input has no node gpu-9",
		"drain gpu-1 --nope": "unknown flag",
	} {
		got := accelfit("", "plan "+goal+planning)
		assert.Equal(t, exitBadInput, got.status, goal)
		assert.Contains(t, got.err, want, goal)
	}
}

func TestPlanFollowsThePolicyAndTheContext(t *testing.T) {
	var got jsonform.Course
	require.NoError(t, json.Unmarshal([]byte(accelfit("", "plan drain gpu-1 --node-scheduler-policy spread --context prod -o json"+planning).out), &got))
	assert.Equal(t, []jsonform.Move{{Pod: "team-a/web-0", From: "gpu-1", To: "gpu-2", Step: 1}}, got.Moves)
	assert.Equal(t, "kubectl --context=prod cordon gpu-1", got.Commands[1])
	assert.Contains(t, got.Commands[2], "| kubectl --context=prod create")
}
