.PHONY: e2e e2e-bench

CONTROL_PLANE := $(TOOLS)/kubernetes

# Every test of kube and kube/plugin, with those that start a real control plane on loopback.
# They build both commands themselves, which the test cache cannot see. A build flag here would have kube-scheduler compiled twice.
e2e: $(CONTROL_PLANE)/bin/kube-apiserver
	cd kube/plugin && go test -vet=off ./...
	cd kube && ACCELFIT_CONTROL_PLANE=$(<D) go test -tags e2e -count 1 -timeout 20m ./...

# The figures of docs/kubernetes.md.
e2e-bench: $(CONTROL_PLANE)/bin/kube-apiserver
	cd kube && ACCELFIT_CONTROL_PLANE=$(<D) go test -tags e2e -run '^$$' -bench . -benchtime 1x -timeout 30m ./e2e

$(CONTROL_PLANE)/bin/kube-apiserver:
	@command -v micromamba >/dev/null || { echo "micromamba is needed to install etcd and Kubernetes into $(CONTROL_PLANE). Install it, or put etcd, kube-apiserver, kube-scheduler and kubectl into $(@D)." >&2; exit 1; }
	micromamba create -y -p $(CONTROL_PLANE) -c conda-forge kubernetes-server=1.34.3 kubernetes-client=1.34.3 etcd=3.4.16
