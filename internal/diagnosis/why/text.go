package why

import (
	"cmp"
	"maps"
	"slices"

	"github.com/accelfit/accelfit/internal/render/term"
	"github.com/accelfit/accelfit/internal/wording"
	"github.com/accelfit/accelfit/reason"
)

// What fits a screen, unless verbose.
const (
	mostPods = 5
	mostRows = 8
)

// Print tells each pod that has a problem, and names those that were placed.
// A code is explained once, and verbose also tells the pods that were placed.
func (o Output) Print(p *term.Printer, verbose bool) {
	p.List("Warnings", term.Yellow, o.Warnings, mostRows)
	var placed []string
	told, explained := 0, map[reason.Code]bool{}
	for _, pod := range o.Pods {
		if pod.Outcome == Placed && !verbose && len(o.Pods) > 1 {
			placed = append(placed, pod.Pod+" on "+pod.Node)
		} else if told++; verbose || told <= mostPods {
			pod.print(p, verbose, explained)
		}
	}
	if !verbose && told > mostPods {
		p.Gap()
		p.More(told - mostPods)
	}
	if len(placed) > 0 {
		p.Gap()
		p.Wrap(term.Green.Of("Placed: "), term.Plain, wording.Some(placed, mostRows))
	}
	if first := o.Pods[0]; first.Outcome == Refused || first.Outcome == Waiting || first.Outcome == NotBound {
		p.Gap()
		p.Line(term.Dim.Of("For the figures, and the changes that would make it fit: "), term.Plain.Of("accelfit explain "+first.Pod))
	}
}

func (pod *Pod) headline() term.Text {
	switch {
	case pod.Outcome == Refused && pod.Offered > 1:
		return term.Red.Fmt("was refused by all %d nodes", pod.Offered)
	case pod.Outcome == Refused:
		return term.Red.Of("was refused")
	case pod.Outcome == NotBound:
		return term.Red.Of("fits, but could not be bound to " + cmp.Or(pod.Node, "its node"))
	case pod.Outcome == NotStarted:
		return term.Red.Of("could not start on " + cmp.Or(pod.Node, "its node"))
	case pod.Outcome == Chosen:
		return term.Green.Of("fits on " + cmp.Or(pod.Node, "a node"))
	case pod.Outcome == Placed:
		return term.Green.Of("was placed on " + pod.Node)
	default:
		return term.Yellow.Of("has no verdict from a scheduler in this text")
	}
}

func (pod *Pod) print(p *term.Printer, verbose bool, explained map[reason.Code]bool) {
	p.Gap()
	p.Line(term.Bold.Of(cmp.Or(pod.Pod, "The pod")), term.Plain.Of(" "), pod.headline())
	pod.printNodes(p, verbose)
	indent := term.Plain.Of("    ")
	for _, r := range pod.Reasons {
		if explained[r.Code] && r.Detail == "" {
			continue
		}
		p.Line()
		title := term.Join(term.Plain.Of("  "), term.Bold.Of(string(r.Code)))
		if len(r.Nodes) > 0 {
			title = term.Join(title, term.Dim.Of(" on "+wording.Some(r.Nodes, 3)))
		}
		if p.Line(title); !explained[r.Code] {
			p.Wrap(indent, term.Plain, r.Meaning)
		}
		if r.Detail != "" {
			p.Wrap(indent, term.Plain, r.Detail)
		}
		if !explained[r.Code] {
			p.Wrap(term.Cyan.Of("    Fix: "), term.Plain, r.Remedy)
		}
		explained[r.Code] = true
	}
	heading := "The text names no code. Check:"
	if slices.Equal(pod.Checks, neverFiltered) {
		heading = "There is no FilteringFailed event, so HAMi may never have seen the pod. Check:"
	}
	p.List(heading, term.Yellow, pod.Checks, len(pod.Checks))
}

func (pod *Pod) printNodes(p *term.Printer, verbose bool) {
	var rows [][]term.Text
	byReason := map[string][]string{}
	names := slices.Sorted(maps.Keys(pod.Nodes))
	for _, node := range names {
		byReason[pod.Nodes[node]] = append(byReason[pod.Nodes[node]], node)
	}
	for _, node := range names {
		text, name := pod.Nodes[node], term.Plain.Of(node)
		if alike := byReason[text]; !verbose && len(names) > mostRows && len(alike) > 1 {
			if alike[0] != node {
				continue
			}
			name = term.Join(name, term.Dim.Fmt(" +%d", len(alike)-1))
		}
		rows = append(rows, []term.Text{name, term.Plain.Of(cmp.Or(text, "no reason given"))})
	}
	for _, g := range pod.Groups {
		count := "not named"
		if g.Nodes > 0 {
			count = wording.Count(g.Nodes, "node")
		}
		rows = append(rows, []term.Text{term.Dim.Of(count), term.Plain.Of(g.Reason)})
	}
	if len(rows) == 0 {
		return
	}
	table, shown := term.NewTable("NODE", "REASON"), len(rows)
	if !verbose {
		shown = min(shown, mostRows)
	}
	for _, row := range rows[:shown] {
		table.Row(row...)
	}
	p.Line()
	p.Table(table)
	p.More(len(rows) - shown)
}
