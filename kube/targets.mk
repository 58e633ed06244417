.PHONY: e2e e2e-bench

CONTROL_PLANE := $(TOOLS)/kubernetes

# Every test of the kube module, with those that start a real control plane on loopback.
# They build the extender themselves, which the test cache cannot see.
e2e: $(CONTROL_PLANE)/bin/kube-apiserver
	cd kube && ACCELFIT_CONTROL_PLANE=$(<D) go test -tags e2e -count 1 -timeout 12m ./...

# The figures of docs/kubernetes.md.
e2e-bench: $(CONTROL_PLANE)/bin/kube-apiserver
	cd kube && ACCELFIT_CONTROL_PLANE=$(<D) go test -tags e2e -run '^$$' -bench . -benchtime 1x ./e2e

$(CONTROL_PLANE)/bin/kube-apiserver:
	@command -v micromamba >/dev/null || { echo "micromamba is needed to install etcd and Kubernetes into $(CONTROL_PLANE). Install it, or put etcd, kube-apiserver, kube-scheduler and kubectl into $(@D)." >&2; exit 1; }
	micromamba create -y -p $(CONTROL_PLANE) -c conda-forge kubernetes-server=1.34.3 kubernetes-client=1.34.3 etcd=3.4.16
