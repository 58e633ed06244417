//go:build e2e

package deploy

import (
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"
)

const separator = "---\n"

// render returns the documents of one template.
func render(t *testing.T, template string, flags []string) (documents []string) {
	t.Helper()
	out, err := exec.Command("helm", append([]string{"template", "accelfit", "../chart", "--namespace=accelfit", "--show-only=templates/" + template,
		"--set=image.repository=accelfit-extender,tls.source=secret,deviceConfigMap="}, flags...)...).CombinedOutput()
	require.NoError(t, err, "%s", out)
	for _, document := range regexp.MustCompile(`(?m)^---\n# Source: .*\n`).Split(string(out), -1)[1:] {
		documents = append(documents, strings.TrimSpace(document)+"\n")
	}
	return documents
}

func TestManifestsAreTheChartRendered(t *testing.T) {
	// Each is rendered for the oldest Kubernetes that it runs on.
	extender := []string{"--kube-version=1.25.0", "--set=frontEnd=extender,extraArgs={-v=4},extender.kubeSchedulerImage.tag=v1.34.3"}
	plugin := []string{"--kube-version=1.34.0"}
	check := func(path string, documents ...string) {
		checkGenerated(t, path, "kube/chart", strings.Join(documents, separator))
	}
	check("webhook.yaml", render(t, "webhook.yaml", extender)...)
	check("scheduler.yaml", render(t, "scheduler.yaml", extender)...)

	access := []string{"apiVersion: v1\nkind: Namespace\nmetadata:\n  name: accelfit\n  labels: {hami.io/webhook: ignore}\n"}
	for _, document := range slices.Concat(render(t, "rbac.yaml", plugin), render(t, "rbac.yaml", extender)) {
		if !slices.Contains(access, document) {
			access = append(access, document)
		}
	}
	check("rbac.yaml", access...)

	var config corev1.ConfigMap
	require.NoError(t, yaml.UnmarshalStrict([]byte(render(t, "scheduler-config.yaml", extender)[0]), &config))
	check("scheduler-config.yaml", config.Data["scheduler-config.yaml"])

	documents := render(t, "scheduler.yaml", plugin)
	deployment := documents[slices.IndexFunc(documents, func(document string) bool { return strings.Contains(document, "\nkind: Deployment\n") })]
	check("plugin.yaml", strings.Replace(deployment, "\n  template:\n", "\n  template:\n    $patch: replace\n", 1))
}
