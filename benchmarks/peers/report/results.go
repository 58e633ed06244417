package main

import (
	"encoding/csv"
	"errors"
	"slices"
	"strconv"
	"strings"
)

// The units of benchstat's tables.
const (
	seconds     = "sec/op"
	allocations = "allocs/op"
	heap        = "heap-MiB"
)

// cell names a figure. Nodes is 0 for work that has no cluster.
type cell struct {
	unit, work string
	nodes      int
}

type figure struct {
	median   float64
	interval string
}

type results struct {
	cpu     string
	sizes   []int
	figures map[cell]figure
}

// readResults reads tables that each have a row of sizes, a row of units, and then a row for each work.
func readResults(text string) (*results, error) {
	reader := csv.NewReader(strings.NewReader(text))
	reader.FieldsPerRecord = -1
	records, err := reader.ReadAll()
	if err != nil {
		return nil, err
	}
	r := &results{figures: map[cell]figure{}}
	var sizes, units []string
	for _, record := range records {
		switch cpu, isCPU := strings.CutPrefix(record[0], "cpu: "); {
		case isCPU:
			r.cpu = cpu
		case record[0] == "":
			sizes, units = units, record
		default:
			r.add(record, sizes, units)
		}
	}
	if slices.Sort(r.sizes); len(r.sizes) == 0 {
		return nil, errors.New("no benchmark ran on a cluster; is NODES one of the sizes?")
	}
	r.sizes = slices.Compact(r.sizes)
	return r, nil
}

func (r *results) add(record, sizes, units []string) {
	for i := 1; i < min(len(record), len(units), len(sizes)+1)-1; i++ {
		median, err := strconv.ParseFloat(record[i], 64)
		if err != nil || units[i+1] != "CI" {
			continue
		}
		nodes, err := strconv.Atoi(sizes[i])
		if err == nil {
			r.sizes = append(r.sizes, nodes)
		}
		r.figures[cell{units[i], record[0], nodes}] = figure{median, record[i+1]}
	}
}

// find falls back on work that has no cluster, which is the same at every size.
func (r *results) find(unit, work string, nodes int) (figure, bool) {
	if f, ok := r.figures[cell{unit, work, nodes}]; ok {
		return f, true
	}
	f, ok := r.figures[cell{unit, work, 0}]
	return f, ok
}
