BENCHSTAT_VERSION := v0.0.0-20260908200009-22c9c6c9d4da
BENCHSTAT := $(TOOLS)/benchstat-$(BENCHSTAT_VERSION)/benchstat

# NODES=5000 times one size alone.
NODES ?= .*
BENCH_FLAGS ?= -count 6 -benchtime 150ms
BENCH_OUT := $(CURDIR)/bin/bench
BENCH_RUN = go test -run '^$$' -timeout 0 $(BENCH_FLAGS)
BENCH_REPORT = go run -C benchmarks/peers ./report -results $(BENCH_OUT)/results.csv

.PHONY: bench bench-docs

bench: $(BENCHSTAT)
	@mkdir -p $(BENCH_OUT)
	@echo "Timing takes a few minutes. The raw results go to $(BENCH_OUT)/results.txt." >&2
	@{ $(BENCH_RUN) ./benchmarks -bench 'Engine/nodes=($(NODES))$$' && \
	  cd benchmarks/peers && $(BENCH_RUN) . -bench 'DRA/nodes=($(NODES))$$|Subset'; \
	} > $(BENCH_OUT)/results.txt || { tail $(BENCH_OUT)/results.txt; exit 1; }
	@$(BENCHSTAT) -format csv -table cpu -ignore pkg -row /work -col /nodes $(BENCH_OUT)/results.txt \
	  > $(BENCH_OUT)/results.csv 2> $(BENCH_OUT)/benchstat.log || { cat $(BENCH_OUT)/benchstat.log; exit 1; }
	@$(BENCH_REPORT) -plot $(BENCH_OUT)/performance.svg

bench-docs: bench
	@$(BENCH_REPORT) -plot $(CURDIR)/docs/performance.svg -page $(CURDIR)/docs/performance.md

$(BENCHSTAT):
	GOBIN=$(@D) go install golang.org/x/perf/cmd/benchstat@$(BENCHSTAT_VERSION)
