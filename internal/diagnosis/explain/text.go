package explain

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/internal/input/dump"
	"github.com/accelfit/accelfit/internal/render/term"
	"github.com/accelfit/accelfit/internal/wording"
	"github.com/accelfit/accelfit/reason"
)

// What fits a screen. Verbose lifts them all.
const (
	mostDetailed = 3 // groups of pods told in full, or one in a cluster of over mostRows nodes
	mostListed   = 6 // further groups, a line each
	mostRows     = 6
	mostEvents   = 4
	mostAdvice   = 5
	mostWarnings = 3
	eventBytes   = 90
)

var indent = term.Plain.Of("  ")

// Print tells the worst groups of pods in full, and lists the others.
func (e *Explanation) Print(p *term.Printer) error {
	detailed := e.limit(mostDetailed, len(e.groups))
	if len(e.Nodes) > mostRows || len(e.groups) > mostDetailed {
		detailed = e.limit(1, len(e.groups))
	}
	// They come first, so that the output ends with what to do.
	if warnings := e.warnings(); len(warnings) > 0 {
		p.List("Warnings", term.Yellow, warnings, e.limit(mostWarnings, len(warnings)))
		p.Line()
	}
	if len(e.groups) == 0 {
		p.Line(term.Plain.Fmt("No pod is waiting for cards, among %s on %s.", wording.Count(len(e.Pods), "pod"), wording.Count(len(e.Nodes), "node")))
	}
	for i, g := range e.groups[:detailed] {
		if i > 0 {
			p.Line()
		}
		if err := e.printGroup(p, g); err != nil {
			return err
		}
	}
	return e.printOthers(p, e.groups[detailed:])
}

func (e *Explanation) limit(most, all int) int {
	if e.Verbose {
		return all
	}
	return min(most, all)
}

func (g *group) title() string {
	title := strings.TrimPrefix(g.pods[0].Title(), "pod ")
	if len(g.pods) > 1 {
		title += fmt.Sprintf(" (and %d like it)", len(g.pods)-1)
	}
	return title
}

func (e *Explanation) holding(p *dump.Pod) allocator.Allocation {
	if held, ok := e.Engine.Allocation(p.Key, p.UID); ok {
		return held
	}
	return allocator.Allocation{Node: allocator.Key{Name: p.NodeName}}
}

func (e *Explanation) printGroup(p *term.Printer, g *group) error {
	title := term.Bold.Of(g.title())
	if g.err != nil {
		p.Line(title, term.Red.Of(" is malformed"))
		p.Wrap(indent, term.Plain, g.err.Error())
		return nil
	}
	if g.pods[0].Holds() {
		held := e.holding(g.pods[0])
		p.Line(title, term.Green.Of(" is already placed on "+held.Node.Short()))
		printGrants(p, held.Grants)
		return nil
	}
	d, err := e.detail(g)
	if err != nil {
		return err
	}
	p.Line(title, term.Plain.Of(" "), verdict(d))
	for _, line := range e.describeRequest(&d.request) {
		p.Wrap(indent, term.Plain, line)
	}
	printGrants(p, d.report.Allocation.Grants)
	e.printNodes(p, d)
	e.printEvents(p, d)
	if d.fits {
		p.Line()
		p.Line(indent, term.Plain.Of(describeCopies(d.copies-1)))
	}
	heading := "Notes"
	if d.fits && state(d.pod) == "pending" {
		heading = "Why it may be Pending all the same"
	}
	p.List(heading, term.Yellow, d.notes, len(d.notes))
	e.printAdvice(p, d)
	return nil
}

func verdict(d *details) term.Text {
	nodes := len(d.scope.allowed) + len(d.scope.refused)
	switch {
	case d.fits:
		return term.Green.Of("fits on " + d.report.Allocation.Node.Short())
	case d.report.Incomplete:
		return term.Yellow.Of("found no place before the search stopped")
	case nodes == 0:
		return term.Red.Of("has no node to go to")
	case nodes == 1:
		return term.Red.Of("does not fit")
	default:
		return term.Red.Fmt("fits on none of %d nodes", nodes)
	}
}

func describeCopies(more int) string {
	switch {
	case more == 0:
		return "No further copy would fit."
	case more == 1:
		return "1 more copy would fit."
	case more >= maxCopies:
		return fmt.Sprintf("At least %d more copies would fit.", maxCopies)
	default:
		return fmt.Sprintf("%d more copies would fit.", more)
	}
}

func printGrants(p *term.Printer, grants []allocator.Grant) {
	if len(grants) == 0 {
		return
	}
	table := term.NewTable("CONTAINER", "CARD", "MEMORY", "CORES")
	for _, g := range grants {
		cut := g.Profile
		if g.Placement.Size > 0 {
			cut += fmt.Sprint(" at slice ", g.Placement.Start)
		}
		table.Row(term.Plain.Of(g.Container), term.Plain.Of(g.DeviceID),
			term.Plain.Fmt("%d MiB", g.Resources.MemoryMiB), term.Plain.Fmt("%d%%", g.Resources.Cores), term.Plain.Of(cut))
	}
	p.Line()
	p.Table(table)
}

func (d *details) worstFirst() []reason.Event {
	events := d.report.Events(reason.WithNodeCodes)
	slices.SortStableFunc(events, func(a, b reason.Event) int { return cmp.Compare(len(b.Nodes), len(a.Nodes)) })
	return events
}

func (e *Explanation) printEvents(p *term.Printer, d *details) {
	events := d.worstFirst()
	if len(events) == 0 {
		return
	}
	p.Heading("Events")
	shown := e.limit(mostEvents, len(events))
	for _, event := range events[:shown] {
		if !e.Verbose {
			event = event.Shorten(eventBytes)
		}
		p.Line(indent, term.Plain.Of(event.String()))
	}
	p.More(len(events) - shown)
	p.Line(indent, term.Plain.Of(d.report.Summary()))
}

func (e *Explanation) printOthers(p *term.Printer, groups []*group) error {
	if len(groups) == 0 {
		return nil
	}
	var counts [SomeMalformed + 1]int
	for _, g := range groups {
		counts[g.status()] += len(g.pods)
	}
	heading := fmt.Sprintf("Other waiting pods: %d fit, %d do not", counts[AllFit], counts[SomeUnfit])
	if counts[SomeMalformed] > 0 {
		heading += fmt.Sprintf(", %d malformed", counts[SomeMalformed])
	}
	p.Heading(heading)
	table, listed := term.NewTable(), min(mostListed, len(groups))
	for _, g := range groups[:listed] {
		summary, err := e.summarize(g)
		if err != nil {
			return err
		}
		table.Row(term.Plain.Of(g.title()), summary)
	}
	table.Note(term.Dim.Of("Name a pod for its details and advice. -v or -o json tells all of them."))
	p.Table(table)
	return nil
}

func (e *Explanation) summarize(g *group) (term.Text, error) {
	if g.err != nil {
		return term.Red.Of(g.err.Error()), nil
	}
	d, err := e.survey(g)
	if err != nil {
		return nil, err
	}
	if events := d.worstFirst(); len(events) > 0 {
		return term.Red.Fmt("%s on %s", events[0].Code, wording.Count(len(events[0].Nodes), "node")), nil
	}
	if !d.fits && len(d.scope.refused) > 0 {
		return term.Red.Of(d.scope.refused[0].text), nil
	}
	return verdict(d), nil
}
