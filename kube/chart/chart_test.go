//go:build e2e

// Package chart has the tests of the chart that need helm and promtool, and no cluster. Run them with make e2e.
package chart

import (
	"encoding/base64"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"
)

// run gives the program no cluster to talk to.
func run(program string, args ...string) (string, error) {
	command := exec.Command(program, args...)
	command.Env = append(os.Environ(), "KUBECONFIG="+os.DevNull)
	out, err := command.CombinedOutput()
	return string(out), err
}

func mustRun(t *testing.T, program string, args ...string) string {
	t.Helper()
	out, err := run(program, args...)
	require.NoError(t, err, out)
	return out
}

func read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(text)
}

// rendering is the chart's objects, by kind and name.
type rendering map[string]unstructured.Unstructured

func render(t *testing.T, values ...string) rendering {
	t.Helper()
	all := rendering{}
	for document := range strings.SplitSeq(mustRun(t, "helm", "template", "accelfit", ".", "--namespace=gpu", "--set="+strings.Join(values, ",")), "\n---\n") {
		var object unstructured.Unstructured
		require.NoError(t, yaml.UnmarshalStrict([]byte(document), &object.Object), document)
		all[object.GetKind()+"/"+object.GetName()] = object
	}
	return all
}

// text is a field of an object, or all of it, as YAML.
func (r rendering) text(t *testing.T, name string, path ...string) string {
	t.Helper()
	field, found, err := unstructured.NestedFieldNoCopy(r[name].Object, path...)
	require.True(t, found && err == nil && r[name].Object != nil, "%s has no %s", name, path)
	text, err := yaml.Marshal(field)
	require.NoError(t, err)
	return string(text)
}

func TestLint(t *testing.T) {
	for _, values := range []string{"", "monitoring.enabled=true,image.repository=example.com:5000/accelfit", "frontEnd=extender,trial=true,tls.source=cert-manager"} {
		mustRun(t, "helm", "lint", "--strict", ".", "--set="+values)
	}
}

func TestABadValueIsRefusedByName(t *testing.T) {
	for _, value := range []string{"frontend=extender", "frontEnd=both", "replicas=-1", "schedulerName=default-scheduler", "gpuSchedulerPolicy=fullest",
		"preemption=maybe", "tls.source=none", "tls.caBundle=LS0t", "monitoring.enable=true", "image.tag=", "image.repository=example.com:5000/accelfit:v1", "nodeLabelSelector.gpu=true"} {
		out, err := run("helm", "template", ".", "--set="+value)
		require.Error(t, err, value)
		assert.Regexp(t, `(?s)schema.*`+regexp.MustCompile(`(\w+)=`).FindStringSubmatch(value)[1], out)
	}
}

func TestValuesReachTheirObjects(t *testing.T) {
	const deployment, webhook = "Deployment/accelfit-scheduler", "MutatingWebhookConfiguration/accelfit"
	const pem = "-----BEGIN CERTIFICATE-----"
	for values, wants := range map[string]map[string][]string{
		"preemption=false,trial=true,nodeLabelSelector.gpu=on,extraArgs={-v=4},tolerations[0].operator=Exists,imagePullSecrets[0].name=pull": {
			deployment: {"replicas: 2\n", "--preemption=off\n", "--node-label-selector=accelfit/scheduler=accelfit,gpu=on\n", "- -v=4\n", "operator: Exists", "name: pull"}},
		"frontEnd=extender,extender.extraResources={example.com/card},schedulerName=cards,webhook.excludedNamespaces={ci}": {
			"ConfigMap/accelfit-scheduler": {"{name: example.com/card,", "{name: nvidia.com/gpumem,", `schedulerName: "cards"`, `resourceName: "cards"`},
			"Role/accelfit-lease":          {"- cards\n"}, deployment: {"--leader-elect-resource-name=cards\n"}, webhook: {"- ci\n"}},
		"tls.source=cert-manager": {"Issuer/accelfit-scheduler": {"selfSigned"}, webhook: {"inject-ca-from: gpu/accelfit-scheduler\n"},
			"Certificate/accelfit-scheduler": {"- accelfit-scheduler.gpu.svc\n", "secretName: accelfit-scheduler-tls\n", "duration: 87600h\n", "kind: Issuer\n"}},
		"tls.source=cert-manager,tls.issuerRef.kind=ClusterIssuer,tls.issuerRef.name=own": {"Certificate/accelfit-scheduler": {"kind: ClusterIssuer\n", "name: own\n"}},
		"tls.source=secret,tls.caBundle=" + pem:                                           {webhook: {"caBundle: " + base64.StdEncoding.EncodeToString([]byte(pem))}},
		"monitoring.enabled=true,monitoring.labels.release=stack": {"ServiceMonitor/accelfit-scheduler": {"release: stack\n", "hami:\n      - leader\n"},
			"PrometheusRule/accelfit-scheduler": {"release: stack\n"}, "ConfigMap/accelfit-dashboard": {`grafana_dashboard: "1"`, `"uid": "accelfit"`}},
	} {
		all := render(t, values)
		assert.Equal(t, !strings.Contains(values, "tls.source"), all["Secret/accelfit-scheduler-tls"].Object != nil, values)
		for name, parts := range wants {
			for _, part := range parts {
				assert.Contains(t, all.text(t, name), part, values)
			}
		}
	}
}

func TestAPodAdmitsOnWhileItStopsWhereKubernetesCanWait(t *testing.T) {
	assert.Contains(t, mustRun(t, "helm", "template", ".", "--kube-version=1.30.0-eks-1"), "preStop")
	assert.NotContains(t, mustRun(t, "helm", "template", ".", "--kube-version=1.29.9"), "preStop")
}

func TestTheClustersVersionIsReadInEachForm(t *testing.T) {
	for version, tag := range map[string]string{"1.33": "v1.33.0", "v1.33.5-eks-abc": "v1.33.5", "1.34": "v1.34.0", "v1.34.0-eks-abc": "v1.34.0", "1.34.1-gke.100": "v1.34.1", "v1.35.2+k3s1": "v1.35.2"} {
		asArgoCD := []string{"template", ".", "--kube-version=" + version, "--api-versions=apps/v1/Deployment"}
		assert.Contains(t, mustRun(t, "helm", append(asArgoCD, "--set=frontEnd=extender")...), `/kube-scheduler:`+tag+`"`)
		out, _ := run("helm", asArgoCD...)
		assert.Equal(t, tag < "v1.34", strings.Contains(out, "set frontEnd=extender"), version)
	}
}

func TestEachAlertFiresAndLinksToItsHelp(t *testing.T) {
	folder, cases := t.TempDir(), read(t, "testdata/alerts.yaml")
	rules := render(t, "monitoring.enabled=true", "monitoring.runbookURL=https://example.com/help").text(t, "PrometheusRule/accelfit-scheduler", "spec")
	for name, text := range map[string]string{"rules.yaml": rules, "cases.yaml": cases} {
		require.NoError(t, os.WriteFile(filepath.Join(folder, name), []byte(text), 0o600))
	}
	mustRun(t, "promtool", "check", "rules", "--lint-fatal", filepath.Join(folder, "rules.yaml"))
	mustRun(t, "promtool", "test", "rules", filepath.Join(folder, "cases.yaml"))

	alerts := regexp.MustCompile(`alert: (\w+)`).FindAllStringSubmatch(rules, -1)
	require.NotEmpty(t, alerts)
	help, manual := read(t, "../../docs/troubleshooting.md"), read(t, "../../docs/monitoring.md")
	for _, alert := range alerts {
		name, anchor := alert[1], "#"+strings.ToLower(alert[1])
		assert.Regexp(t, "- alertname: "+name+`\n.*\n.*exp_alerts:\n.*\n.*`+anchor+`"`, cases, "no case makes it fire")
		assert.Contains(t, help, "\n### "+name+"\n")
		assert.Contains(t, manual, "[`"+name+"`](troubleshooting.md"+anchor+")")
	}
}
