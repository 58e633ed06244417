# Tools are installed here on first use, at pinned versions.
TOOLS ?= $(HOME)/.cache/accelfit
MODULES := $(patsubst %/go.mod,%,$(wildcard ./go.mod kube/go.mod benchmarks/peers/go.mod))

LINT_VERSION := v2.15.0
LINT := $(TOOLS)/golangci-lint-$(LINT_VERSION)/golangci-lint

.PHONY: test check lint

test:
	go test -race ./...

check:
	for module in $(MODULES); do (cd $$module && go build ./... && go vet -tags e2e,soak ./...) || exit; done

lint: $(LINT)
	for module in $(MODULES); do (cd $$module && $(LINT) run ./...) || exit; done

$(LINT):
	GOBIN=$(@D) go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(LINT_VERSION)

# A part of the project with tools of its own keeps its targets beside it.
include $(wildcard */targets.mk)
