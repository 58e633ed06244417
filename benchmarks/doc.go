// Package benchmarks times the engine through its public API, beside a flat scan of the same cluster.
// It exports nothing. `make bench` runs it, and docs/performance.md has the method and the results.
package benchmarks
