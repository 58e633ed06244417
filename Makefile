# Tools are installed here on first use, at pinned versions.
TOOLS ?= $(HOME)/.cache/accelfit
MODULES := . kube kube/plugin benchmarks/peers browser
PLATFORMS := linux/amd64 linux/arm64 linux/386 darwin/amd64 darwin/arm64 windows/amd64
VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo devel)
DIST ?= dist
FUZZTIME ?= 2m
PACKAGES ?= ./...

LINT_VERSION := v2.15.0
LINT := $(TOOLS)/golangci-lint-$(LINT_VERSION)/golangci-lint
APIDIFF_VERSION := v0.0.0-20261121134650-e1094eeca1b5
APIDIFF := $(TOOLS)/apidiff-$(APIDIFF_VERSION)/apidiff

.PHONY: test test-peers check cross lint api api-record soak fuzz dist

test:
	go test -race $(PACKAGES)

test-peers:
	cd benchmarks/peers && go test ./...

check:
	for module in $(MODULES); do (cd $$module && go mod tidy -diff && go build ./... && go vet -tags e2e,soak ./...) || exit; done

# One platform that has neither Unix's calls nor 64-bit words. Each more would cost a minute of a cold run.
cross:
	GOOS=windows GOARCH=386 go build ./...

lint: $(LINT)
	for module in $(MODULES); do (cd $$module && $(LINT) run ./...) || exit; done

# apidiff exits with 0 whatever it finds, so its output is the verdict.
api: $(APIDIFF)
	@changes=$$($(APIDIFF) -m -incompatible api/accelfit.export github.com/accelfit/accelfit 2>&1) || { echo "$$changes"; exit 1; }; \
	if echo "$$changes" | grep -v -e '^Ignoring internal package' -e '^$$'; then echo 'The API has changed incompatibly.'; exit 1; fi

api-record: $(APIDIFF)
	GOFLAGS=-trimpath $(APIDIFF) -m -w api/accelfit.export github.com/accelfit/accelfit

soak:
	go test -tags soak -run '^TestSoak$$' -timeout 30m -v ./allocator

fuzz:
	for folder in $$(git grep -l '^func Fuzz' -- '*_test.go' | xargs -n 1 dirname | sort -u); do for target in $$(go test -C $$folder -list '^Fuzz' | grep '^Fuzz'); do \
		go test -C $$folder -run '^$$' -fuzz "^$$target$$" -fuzztime $(FUZZTIME) -fuzzminimizetime 2s || exit; done; done

dist:
	for platform in $(PLATFORMS); do name=accelfit-$(VERSION)-$${platform%/*}-$${platform#*/}; mkdir -p $(DIST)/$$name && \
		CGO_ENABLED=0 GOOS=$${platform%/*} GOARCH=$${platform#*/} go build -trimpath -ldflags '-s -w -X main.version=$(VERSION)' -o $(DIST)/$$name/ ./cmd/accelfit && \
		cp LICENSE README.md $(DIST)/$$name && tar -C $(DIST) -czf $(DIST)/$$name.tar.gz $$name && rm -r $(DIST)/$$name || exit; done

$(LINT):
	GOBIN=$(@D) go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(LINT_VERSION)

$(APIDIFF):
	GOBIN=$(@D) go install golang.org/x/exp/cmd/apidiff@$(APIDIFF_VERSION)

# A part of the project with tools of its own keeps its targets beside it.
include $(wildcard */targets.mk)
