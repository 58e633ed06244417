.PHONY: e2e e2e-bench manifests

CONTROL_PLANE := $(TOOLS)/kubernetes
HELM_VERSION := 4.2.0
HELM := $(TOOLS)/helm-$(HELM_VERSION)/bin/helm
PROMTOOL_VERSION := 2.42.0
PROMTOOL := $(TOOLS)/promtool-$(PROMTOOL_VERSION)/usr/bin/promtool
WITH_TOOLS := PATH="$(dir $(HELM)):$(dir $(PROMTOOL)):$$PATH"

# Every test of kube and kube/plugin, with those that start a real control plane on loopback.
# They build both commands themselves, which the test cache cannot see. A build flag here would have kube-scheduler compiled twice.
e2e: $(CONTROL_PLANE)/bin/kube-apiserver $(HELM) $(PROMTOOL)
	cd kube/plugin && go test -vet=off ./...
	cd kube && $(WITH_TOOLS) ACCELFIT_CONTROL_PLANE=$(<D) go test -tags e2e -count 1 -timeout 20m ./...

# The figures of docs/kubernetes.md.
e2e-bench: $(CONTROL_PLANE)/bin/kube-apiserver
	cd kube && ACCELFIT_CONTROL_PLANE=$(<D) go test -tags e2e -run '^$$' -bench . -benchtime 1x -timeout 30m ./e2e

# Rewrites the chart's list of resources from the table of makers, and kube/deploy from the chart.
manifests: $(HELM)
	cd kube && $(WITH_TOOLS) go test -tags e2e -count 1 ./deploy -update

$(CONTROL_PLANE)/bin/kube-apiserver:
	@command -v micromamba >/dev/null || { echo "micromamba is needed to install etcd and Kubernetes into $(CONTROL_PLANE). Install it, or put etcd, kube-apiserver, kube-scheduler and kubectl into $(@D)." >&2; exit 1; }
	micromamba create -y -p $(CONTROL_PLANE) -c conda-forge kubernetes-server=1.34.3 kubernetes-client=1.34.3 etcd=3.4.16

$(HELM):
	micromamba create -y -p $(dir $(@D)) -c conda-forge kubernetes-helm=$(HELM_VERSION)

# conda-forge's prometheus has no promtool. Debian 12's is only unpacked, with lists of its own, so this needs no root and starts no service.
$(PROMTOOL): FOLDER = $(TOOLS)/promtool-$(PROMTOOL_VERSION)
$(PROMTOOL): APT = apt-get -qq -o Dir::State::Lists=$(FOLDER)/apt -o Dir::Cache=$(FOLDER)/apt
$(PROMTOOL):
	mkdir -p $(FOLDER)/apt/partial
	cd $(FOLDER)/apt && $(APT) update && $(APT) download 'prometheus=$(PROMTOOL_VERSION)*' || \
		{ echo "Debian 12's apt is needed to fetch promtool. Elsewhere, run make with PROMTOOL=$$(command -v promtool || echo PATH/promtool)." >&2; exit 1; }
	dpkg-deb -x $(FOLDER)/apt/prometheus_*.deb $(FOLDER) && rm -r $(FOLDER)/apt
