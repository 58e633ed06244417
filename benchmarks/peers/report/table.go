package main

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

// usualNodes is the size at which times are shown.
const usualNodes = 5000

// row is one figure of a work at each size, divided by that of another if there is one.
type row struct {
	work, meaning string
	unit          string
	per           string
	// grown compares the work with itself at the usual size.
	grown bool
}

func scans(works ...string) (rows []row) {
	for _, work := range works {
		rows = append(rows, row{work: work, meaning: "scans", unit: seconds, per: "scan"})
	}
	return rows
}

func slower(work, per, name string) row {
	return row{work: work, meaning: "times " + name, unit: seconds, per: per}
}

func growth(work string) row {
	return row{work: work, meaning: "times itself at 5,000", unit: seconds, per: work, grown: true}
}

var rows = append(scans("scan", "place", "churn", "reject", "reasons", "events", "each-node", "clone", "clone-then-churn", "clone-each-node",
	"least-fragmentation", "least-fragmentation-cpu", "least-fragmentation-pair", "preempt", "preempt-on-one", "advice",
	"gang", "gang-listed", "gang-within", "gang-refused",
	"spread", "rare-model", "quota", "namespaces", "mig", "mig-pair", "ascend", "ring-pair", "topology", "two-kinds", "only-nodes", "few-nodes", "restart"),
	row{work: "restart", meaning: "MiB of heap", unit: heap},
	growth("place"), growth("churn"), growth("least-fragmentation"), growth("gang"),
	slower("dra-every-node", "place-beside-dra", "place"),
	slower("dra-first-fit", "place-beside-dra", "place"),
	slower("dra-first-fit-reused", "place-beside-dra", "place"),
	slower("gpuallocator-4-of-8", "best-4-of-8", "`Links.Best`"),
	slower("gpuallocator-8-of-16", "best-8-of-16", "`Links.Best`"),
)

func (r *results) value(of row, nodes int) (float64, bool) {
	own, ok := r.find(of.unit, of.work, nodes)
	if of.per == "" {
		return own.median, ok
	}
	if of.grown {
		nodes = usualNodes
	}
	base, hasBase := r.find(of.unit, of.per, nodes)
	return own.median / base.median, ok && hasBase
}

func (r *results) table() string {
	shown := usualNodes
	if !slices.Contains(r.sizes, shown) {
		shown = r.sizes[len(r.sizes)-1]
	}
	header := []string{"Workload", "In"}
	for _, nodes := range r.sizes {
		header = append(header, round(float64(nodes))+" nodes")
	}
	lines := [][]string{append(header, "Time at "+round(float64(shown)), "Allocations")}
	for _, row := range rows {
		lines = append(lines, r.line(row, shown))
	}
	return markdown(lines) + "\nCPU: " + r.cpu + ".\n"
}

func (r *results) line(of row, shown int) []string {
	cells := []string{of.work, of.meaning}
	_, sizeless := r.figures[cell{of.unit, of.work, 0}]
	for _, nodes := range r.sizes {
		text := ""
		if value, ok := r.value(of, nodes); ok && (!sizeless || nodes == shown) {
			text = round(value)
		}
		cells = append(cells, text)
	}
	took, ok := r.find(seconds, of.work, shown)
	if !ok || of.unit != seconds || of.grown {
		return append(cells, "", "")
	}
	made, _ := r.find(allocations, of.work, shown)
	return append(cells, duration(took.median)+" ± "+took.interval, round(made.median))
}

// round keeps three figures, and groups the thousands.
func round(value float64) string {
	value, _ = strconv.ParseFloat(strconv.FormatFloat(value, 'g', 3, 64), 64)
	text := strconv.FormatFloat(value, 'f', -1, 64)
	for at := len(text) - 3; value >= 1000 && at > 0; at -= 3 {
		text = text[:at] + "," + text[at:]
	}
	return text
}

func duration(seconds float64) string {
	step := min(max(int(math.Floor(math.Log10(seconds)/3))+3, 0), 3)
	return round(seconds*math.Pow(1000, float64(3-step))) + " " + []string{"ns", "µs", "ms", "s"}[step]
}

// markdown pads the columns, so that the table also reads well in a terminal.
func markdown(lines [][]string) string {
	widths := make([]int, len(lines[0]))
	for _, line := range lines {
		for i, text := range line {
			widths[i] = max(widths[i], len([]rune(text)))
		}
	}
	var rule []string
	for _, width := range widths {
		rule = append(rule, strings.Repeat("-", width))
	}
	var out strings.Builder
	for _, line := range slices.Insert(lines, 1, rule) {
		for i, text := range line {
			fmt.Fprintf(&out, "| %-*s ", widths[i], text)
		}
		out.WriteString("|\n")
	}
	return out.String()
}
