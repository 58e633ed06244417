package why

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/accelfit/accelfit/reason"
)

func manual(t *testing.T) string {
	t.Helper()
	page, err := os.ReadFile("../../../docs/troubleshooting.md")
	require.NoError(t, err)
	return string(page)
}

func readRow(t *testing.T, event, message string) Pod {
	t.Helper()
	got, err := Read(strings.NewReader("ns  5s  Warning  " + event + "  pod/p  " + message))
	require.NoError(t, err)
	require.Len(t, got.Pods, 1)
	require.Equal(t, "ns/p", got.Pods[0].Pod)
	require.Len(t, got.Pods[0].Reasons, 1)
	return got.Pods[0]
}

func TestEveryTroubleIsFoundAndInTheManual(t *testing.T) {
	const hook = `Error creating: admission webhook "vgpu.hami.io" denied the request: `
	samples := map[reason.Code]struct {
		event, message string
		want           Outcome
	}{
		"WebhookDeniedNodeName":    {"FailedCreate", hook + "pod has node assigned", NotCreated},
		"WebhookDeniedPrivileged":  {"FailedCreate", hook + "container main is privileged", NotCreated},
		"WebhookDeniedQuota":       {"FailedCreate", hook + "exceeding resource quota", NotCreated},
		"WebhookDenied":            {"FailedCreate", hook + "pod has no containers", NotCreated},
		"WebhookFailed":            {"FailedCreate", `Error creating: Internal error occurred: failed calling webhook "w": x509: unknown authority`, NotCreated},
		"WebhookUnreachable":       {"Logged", `failed calling webhook "w": EOF`, Waiting},
		"QuotaExceeded":            {"FailedCreate", `Error creating: pods "p" is forbidden: exceeded quota: q, requested: pods=1`, NotCreated},
		"QuotaNeedsAmounts":        {"FailedCreate", `Error creating: pods "p" is forbidden: failed quota: q: must specify limits.cpu`, NotCreated},
		"FailedCreate":             {"FailedCreate", `Error creating: pods "p" is forbidden: no such RuntimeClass`, NotCreated},
		"SchedulingGated":          {"SchedulingGated", "blocked", Waiting},
		"QueueRefused":             {"Pending", "couldn't assign flavors to pod set main: 2 more needed", Held},
		"QueueUnusable":            {"Misconfigured", "LocalQueue q doesn't exist", Held},
		"GangWaiting":              {"FailedScheduling", "0/3 nodes are available: gang g waits: 3 of the 4 members that it needs fit; p does not: 1 Insufficient cpu.", Held},
		"Preempting":               {"Preempting", "it evicts 1 pod of lower priority, to run on a", Waiting},
		"Suspended":                {"Suspended", "Job suspended", Held},
		"GangNotReady":             {"FailedScheduling", "pod group is not ready, 3 minAvailable", Held},
		"ExtenderUnreachable":      {"FailedScheduling", `Post "https://localhost/filter": connection refused`, Refused},
		"NoCardsAsked":             {"FilteringFailed", "does not request any resource", Waiting},
		"BindingFailed":            {"BindingFailed", `admission webhook "w" denied the request: no`, NotBound},
		"UnexpectedAdmissionError": {"UnexpectedAdmissionError", "Allocate failed due to EOF", NotStarted},
		"KubeletRejected":          {"OutOfnvidia.com/gpumem", "Node didn't have enough resource: nvidia.com/gpumem", NotStarted},
		"FailedMount":              {"FailedMount", "timed out", NotStarted},
		"FailedCreatePodSandBox":   {"FailedCreatePodSandBox", "no such runtime", NotStarted},
		"ImagePullFailed":          {"Failed", `Failed to pull image "x": not found`, NotStarted},
		"DeviceInjectionFailed":    {"Failed", "OCI runtime create failed: nvidia-container-cli: unknown device", NotStarted},
		"ContainerFailed":          {"Failed", `Error: secret "s" not found`, NotStarted},
		"CrashLoopBackOff":         {"BackOff", "Back-off restarting failed container", NotStarted},
		"Evicted":                  {"Preempted", "Preempted by pod 12 on node a", Waiting},
		"Unschedulable":            {"Unschedulable", "the moon is full", Refused},
	}
	page := manual(t)
	for _, rule := range troubles {
		t.Run(string(rule.code), func(t *testing.T) {
			sample := samples[rule.code]
			got := readRow(t, sample.event, sample.message)
			assert.Equal(t, sample.want, got.Outcome)
			assert.Equal(t, Reason{Code: rule.code, Meaning: rule.meaning, Detail: sample.message, Remedy: rule.remedy}, got.Reasons[0])
			assert.Empty(t, got.Checklist)
			assert.Contains(t, page, "`"+string(rule.code)+"`")
		})
	}
}

func TestEveryKubernetesRuleIsFoundAndInTheManual(t *testing.T) {
	found := map[string]bool{}
	for text, want := range map[string]string{
		"Insufficient nvidia.com/gpumem":                                "managedResources",
		"Insufficient cpu":                                              "CPU request",
		"Insufficient memory":                                           "memory request",
		"Insufficient hugepages-2Mi":                                    "huge pages",
		"Insufficient rdma/hca":                                         "device plugin",
		"Too many pods":                                                 "maxPods",
		`persistentvolumeclaim "data" not found`:                        "StorageClass",
		"node(s) didn't match PersistentVolume's node affinity":         "zone",
		"node(s) had volume node affinity conflict":                     "zone",
		"node(s) were unschedulable":                                    "uncordon",
		"node(s) had untolerated taint {node.kubernetes.io/not-ready:}": "not ready",
		"node(s) had untolerated taint(s)":                              "toleration",
		"node(s) didn't match Pod's node affinity/selector":             "label the node",
		"node(s) didn't satisfy existing pods anti-affinity rules":      "may not run beside",
		"node(s) didn't match pod affinity rules":                       "must run beside",
		"node(s) didn't match pod topology spread constraints":          "maxSkew",
		"node(s) didn't have free ports for the requested pod ports":    "hostPort",
		"cannot allocate all claims":                                    "DRA",
		"no nodes available to schedule pods":                           "no node at all",
	} {
		for _, message := range []string{text, "0/2 nodes are available: 2 " + text + ". preemption: 0/2 nodes are available: 2 No victims."} {
			got := readRow(t, "FailedScheduling", message)
			assert.Equal(t, Refused, got.Outcome, message)
			assert.Contains(t, got.Reasons[0].Meaning+got.Reasons[0].Remedy, want, message)
			assert.Equal(t, strings.Contains(text, insufficient) && strings.Contains(text, "/"), got.Checklist.Because != "", message)
			found[got.Reasons[0].Meaning] = true
		}
	}
	page := manual(t)
	for _, rule := range kubernetesRules {
		assert.True(t, found[rule.meaning], rule.meaning)
		assert.True(t, slices.ContainsFunc(rule.parts, func(part string) bool { return strings.Contains(page, part+"`") }), rule.meaning)
	}
}
