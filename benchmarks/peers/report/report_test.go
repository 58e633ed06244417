package main

import (
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/accelfit/accelfit/benchmarks/internal/workload"
)

const sample = `cpu: Some CPU
,5000,,50000,,,,,,,
,sec/op,CI,sec/op,CI,vs base,P,sec/op,CI,vs base,P
scan,1e-04,2%,1e-03,1%,+900%,p=0.002 n=6
place,4e-06,3%,1.6e-05,1%,+300%,p=0.002 n=6
churn,2e-05,1%
best-4-of-8,,,,,,,4e-07,1%
gpuallocator-4-of-8,,,,,,,4.2e-05,5%

,5000,
,allocs/op,CI
place,4,0%
gpuallocator-4-of-8,12345,0%
`

func TestThePageGetsTheRatios(t *testing.T) {
	folder := t.TempDir()
	results, plot, page := filepath.Join(folder, "results.csv"), filepath.Join(folder, "plot.svg"), filepath.Join(folder, "page.md")
	require.NoError(t, os.WriteFile(results, []byte(sample), 0o644))
	require.NoError(t, os.WriteFile(page, []byte("before\n"+tableStart+"stale\n"+tableEnd+"after\n"), 0o644))
	require.NoError(t, run(results, plot, page))

	text, err := os.ReadFile(page)
	require.NoError(t, err)
	got := regexp.MustCompile(` *\| *`).ReplaceAllString(string(text), "|")
	for _, want := range []string{
		"before\n", "after\n", "CPU: Some CPU.",
		"|place|scans|0.04|0.016|4 µs ± 3%|4|",
		"|churn|scans|0.2||20 µs ± 1%|",
		"|reject|scans|||||",
		"|place|times itself at 5,000|1|4|||",
		"|gpuallocator-4-of-8|times `Links.Best`|105||42 µs ± 5%|",
	} {
		assert.Contains(t, got, want)
	}
	assert.NotContains(t, got, "stale")
	assert.Equal(t, "12,300", round(12345))
	assert.FileExists(t, plot)

	require.ErrorContains(t, run(results, plot, results), "lacks the comments")
	require.ErrorContains(t, run(page, plot, ""), "page.md: ")
}

func TestEveryWorkloadHasARow(t *testing.T) {
	var listed []string
	for _, row := range rows {
		listed = append(listed, row.work)
	}
	for _, w := range workload.All {
		assert.Contains(t, listed, w.Name)
	}
}
