package topology_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/accelfit/accelfit/topology"
)

// samples has the first row of each matrix.
var samples = map[string][]int{
	"dgx1-v100":    {0, 100, 100, 200, 200, 10, 10, 10},
	"hgx-h100":     {0, 1800, 1800, 1800, 1800, 1800, 1800, 1800},
	"pcie-8gpu":    {0, 20, 20, 20, 10, 10, 10, 10},
	"bridged-4gpu": {0, 1200, 10, 10},
}

func sample(tb testing.TB, name string) string {
	tb.Helper()
	text, err := os.ReadFile("testdata/topo-" + name + ".txt")
	require.NoError(tb, err)
	return string(text)
}

func TestParseSMIReadsEachSampleHoweverPasted(t *testing.T) {
	for name, want := range samples {
		text := sample(t, name)
		links, err := topology.ParseSMI(text)
		require.NoError(t, err, name)
		var row []int
		for card := range links.Len() {
			row = append(row, links.Score(0, card))
		}
		assert.Equal(t, want, row, name)

		for how, pasted := range map[string]string{
			"without tabs":         strings.ReplaceAll(text, "\t", " "),
			"without escape bytes": strings.ReplaceAll(text, "\x1b", ""),
			"without the lead":     strings.TrimSpace(text),
			"from Windows":         "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n"),
			"under a prompt":       "$ nvidia-smi topo -m\n" + text,
			"from an old driver":   strings.ReplaceAll(text, "SYS", "SOC"),
		} {
			again, err := topology.ParseSMI(pasted)
			require.NoError(t, err, "%s %s", name, how)
			assert.Equal(t, links, again, "%s %s", name, how)
		}
	}
}

func pair(cell string) string { return fmt.Sprintf("GPU0 GPU1\nGPU0 X %s\nGPU1 %[1]s X\n", cell) }

var cellScores = map[string]int{"SYS": 10, "NODE": 20, "PHB": 30, "PXB": 40, "PIX": 50, "NV1": 100, "NV18": 1800}

func TestParseSMIScoresEachLink(t *testing.T) {
	for cell, want := range cellScores {
		links, err := topology.ParseSMI(pair(cell))
		require.NoError(t, err)
		assert.Equal(t, want, links.Score(0, 1), cell)
	}
}

func TestParseSMINamesTheFault(t *testing.T) {
	var wide strings.Builder
	for card := range 257 {
		fmt.Fprintf(&wide, "GPU%d ", card)
	}
	for _, tt := range [][2]string{
		{"", "no header"},
		{"GPU0 X SYS\nGPU1 SYS X", "line 1: a row comes before the header"},
		{"GPU0 GPU2", "the header has GPU2, want GPU1"},
		{"GPU0 GPU1\nGPU0 X SYS", "the row of GPU1 is missing"},
		{"GPU0 GPU1\nGPU1 SYS X", "line 2: the row is GPU1, want GPU0"},
		{"GPU0 GPU1\nGPU0 X", "GPU0 has 1 cells, want 2"},
		{"GPU0 GPU1\nGPU0 SYS SYS", `GPU0 to itself is "SYS"`},
		{"GPU0 GPU1\nGPU0 X SYS\nGPU1 PIX X", "and 10 the other way"},
		{pair("SYS") + "GPU2 SYS SYS", "a row too many"},
		{pair("NV0"), `GPU0 to GPU1 is "NV0"`},
		{pair("NV19"), `GPU0 to GPU1 is "NV19"`},
		{pair("NV+1"), `GPU0 to GPU1 is "NV+1"`},
		{pair("X"), `GPU0 to GPU1 is "X"`},
		{wide.String(), "257 cards, want at most 256"},
		{strings.Repeat(" ", 1<<20+1), "want at most 1048576"},
	} {
		_, err := topology.ParseSMI(tt[0])
		assert.ErrorContains(t, err, tt[1])
	}
}

func FuzzParseSMI(f *testing.F) {
	f.Add(pair("NV2"))
	for name := range samples {
		f.Add(sample(f, name))
	}
	f.Fuzz(func(t *testing.T, text string) {
		links, err := topology.ParseSMI(text)
		if err != nil {
			require.Less(t, len(err.Error()), 400)
			return
		}
		require.Positive(t, links.Len())
		for a := range links.Len() {
			for b := range links.Len() {
				require.Equal(t, links.Score(b, a), links.Score(a, b))
				require.Equal(t, a != b, links.Score(a, b) >= 10)
			}
		}
	})
}
