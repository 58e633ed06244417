package placement

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
)

func quota(hard, spec, used string) string {
	return object("ResourceQuota", "name: q", "hard: {"+hard+"}, "+spec, "used: {"+used+"}")
}

func TestQuotasBoundTheCopies(t *testing.T) {
	const count = "requests.nvidia.com/gpu: "
	card, sized := limits("nvidia.com/gpumem: 1"), "containers: [{name: main, resources: {requests: {cpu: 500m}, limits: {cpu: 2, nvidia.com/gpumem: 1}}}], "
	p, holder := manifest("", card), limits("nvidia.com/gpu: 1")
	waiting, ended := object("Pod", "name: p, uid: w", holder, ""), object("Pod", "name: ended", holder, "phase: Succeeded")
	class := func(operator string) string {
		return quota("pods: 1", "scopeSelector: {matchExpressions: [{scopeName: PriorityClass, "+operator+"}]}", "")
	}
	defaults := object("LimitRange", "name: d", "limits: [{type: Container, max: {cpu: 2}, defaultRequest: {cpu: 1}}]", "")
	for about, tt := range map[string]struct {
		input  string
		copies int
	}{
		"the webhook adds the count":            {quota(count+"3", "", "") + p, 3},
		"the status is what counts":             {quota(count+"3", "", count+"2") + p, 1},
		"without one, the pods do":              {quota(count+"3", "", "") + running("r", "a", "", holder) + object("Pod", "name: w, uid: w", holder, "") + ended + p, 1},
		"count/pods counts those that ended":    {quota("count/pods: 3, pods: 3", "", "") + ended + p, 2},
		"a pod that waits is counted already":   {quota(count+"1", "", count+"5") + object("Pod", "name: p, uid: w", limits("nvidia.com/gpu: 1, nvidia.com/gpumem: 1"), ""), 1},
		"a manifest takes its namesake's place": {quota(count+"2", "", count+"1") + waiting + p, 2},
		"another namespace's":                   {quota("pods: 0", "", "") + manifest("namespace: other", card), 10},
		"keys that Kubernetes does not count":   {quota("limits.nvidia.com/gpu: 0, nvidia.com/gpu: 0, requests.storage: 0, services: 0", "", "") + p, 10},
		"an overdrawn cap that is not touched":  {quota("requests.x.io/nic: 1", "", "requests.x.io/nic: 2") + p, 10},
		"requests":                              {quota("cpu: 2", "", "cpu: 100m") + manifest("", sized), 3},
		"limits":                                {quota("limits.cpu: 4", "", "") + manifest("", sized), 2},
		"CPU must be stated":                    {quota("requests.cpu: 4", "", "") + p, 0},
		"storage need not be":                   {quota("limits.ephemeral-storage: 1", "", "") + p, 10},
		"the pod may state it as a whole":       {quota("requests.cpu: 4", "", "") + manifest("", "resources: {limits: {cpu: 2}}, "+card), 2},
		"a LimitRange's request":                {quota("requests.cpu: 4", "", "") + defaults + p, 4},
		"a LimitRange's limit":                  {quota("limits.cpu: 4", "", "") + defaults + p, 2},
		"comes after the pod's own limit":       {quota("requests.cpu: 6", "", "") + defaults + manifest("", "resources: {limits: {cpu: 3}}, "+card), 2},
		"cards alone are best effort":           {quota("pods: 1", "scopes: [BestEffort]", "") + p, 1},
		"CPU is not":                            {quota("pods: 1", "scopes: [BestEffort]", "") + manifest("", sized), 10},
		"every scope must cover it":             {quota("pods: 1", "scopes: [NotBestEffort, Terminating]", "") + manifest("", sized), 10},
		"a deadline":                            {quota("pods: 1", "scopes: [Terminating]", "") + manifest("", "activeDeadlineSeconds: 5, "+card), 1},
		"no deadline":                           {quota("pods: 1", "scopes: [NotTerminating]", "") + p, 1},
		"a class":                               {class("operator: In, values: [low]") + manifest("", "priorityClassName: low, "+card), 1},
		"no class":                              {class("operator: Exists") + p, 10},
		"no class is not in the list":           {class("operator: NotIn, values: [low]") + p, 1},
		"affinity across namespaces":            {quota("pods: 1", "scopes: [CrossNamespacePodAffinity]", "") + manifest("", shuns(term("host", "a: b", "namespaces: [x]"))+card), 1},
	} {
		c := load(t, node("a", "", "")+tt.input).must(t, "p")
		assert.Equal(t, tt.copies == 0, c.Quota() != nil, about)
		placed, err := c.Place(11, nil)
		assert.Len(t, placed, tt.copies, about)

		assert.Equal(t, tt.copies < 10, errors.As(err, new(*QuotaError)), about)
	}
}

func TestAQuotaSaysWhatIsShort(t *testing.T) {
	refusal := func(input string) string { return load(t, input).must(t, "p").Quota().Error() }
	assert.Equal(t, "ResourceQuota q has 1536Mi of its 2Gi limits.memory used, and the pod needs 1Gi",
		refusal(quota("limits.memory: 2Gi", "", "limits.memory: 1.5Gi")+manifest("", limits("memory: 1Gi"))))
	assert.Equal(t, "ResourceQuota q caps cpu, which container setup does not state",
		refusal(quota("cpu: 9", "", "")+manifest("", "initContainers: [{name: setup}], "+limits("cpu: 1"))))
}
