package explain

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/hami"
	"github.com/accelfit/accelfit/internal/diagnosis/podadvice"
	"github.com/accelfit/accelfit/internal/input/dump"
	"github.com/accelfit/accelfit/internal/wording"
)

const (
	maxCopies = 1000
	// maxAdvised bounds the search for advice, in nodes summed over the different pods.
	maxAdvised = 20_000
)

// details is all that is said of a group, on the evidence of its first pod.
type details struct {
	*group
	pod    *dump.Pod
	scope  *scope
	report allocator.Report
	// fit is best first, and unfit is by key.
	fit, unfit []allocator.NodeResult
	// copies counts the pod itself.
	copies int
	notes  []string
	// advice is zero unless it was sought.
	advice podadvice.Result
}

func state(p *dump.Pod) string {
	switch {
	case p.Holds():
		return "running"
	case p.Finished():
		return "finished"
	case p.Kind != "Pod" || !p.Submitted:
		return "new"
	default:
		return "pending"
	}
}

// survey gives each node's result. The group must be neither malformed nor running.
func (e *Explanation) survey(g *group) (*details, error) {
	scope := e.scope(g.pods[0], e.Options.Node)
	report, err := e.Engine.Explain(g.request, e.within(scope)...)
	if err != nil {
		return nil, err
	}
	d := &details{group: g, pod: g.pods[0], scope: scope, report: report}
	g.fits = report.Fits() // a search that is held to fewer nodes has other steps to spend
	for result := range report.Nodes() {
		if result.Fits {
			d.fit = append(d.fit, result)
		} else {
			d.unfit = append(d.unfit, result)
		}
	}
	chosen := report.Node(report.Allocation.Node).Score
	distance := func(r allocator.NodeResult) allocator.Score {
		if r.Node == report.Allocation.Node {
			return -1
		}
		return max(r.Score-chosen, chosen-r.Score)
	}
	slices.SortStableFunc(d.fit, func(a, b allocator.NodeResult) int { return cmp.Compare(distance(a), distance(b)) })
	return d, nil
}

func (e *Explanation) detail(g *group) (*details, error) {
	d, err := e.survey(g)
	if err != nil {
		return nil, err
	}
	d.copies = e.countCopies(d)
	d.notes = slices.Concat(e.obstacles(d), e.roomElsewhere(d), caveats(d))
	if d.fits || len(d.scope.allowed) == 0 {
		return d, nil
	}
	if e.advised > maxAdvised {
		d.notes = append(d.notes, "No advice was sought, since so many different pods wait. Name this one to get it.")
		return d, nil
	}
	e.advised += len(d.scope.allowed)
	if d.advice, err = e.advise(d); err != nil {
		return nil, err
	}
	for _, note := range d.advice.Notes {
		d.notes = append(d.notes, wording.Sentence(note))
	}
	return d, nil
}

// countCopies fills each fitting node in turn, in a clone.
func (e *Explanation) countCopies(d *details) (copies int) {
	engine, request := e.Engine.Clone(), d.request
	for _, result := range d.fit {
		for room := podRoom(e.Snapshot.Node(result.Node)); room > 0 && copies <= maxCopies; room-- {
			request.UID = fmt.Sprint("copy ", copies)
			if _, err := engine.Allocate(request, allocator.OnlyNodes(result.Node)); err != nil {
				break
			}
			copies++
		}
	}
	return copies
}

// obstacles names what keeps a pod Pending even where it fits.
func (e *Explanation) obstacles(d *details) (notes []string) {
	p := d.pod
	if len(p.Gates) > 0 {
		notes = append(notes, fmt.Sprintf("No scheduler looks at it until its scheduling gates are removed: %s.", strings.Join(p.Gates, ", ")))
	}
	admission, _ := e.Admit(p, e.Scheduler) // a pod that it refuses gets no details
	if scheduler := cmp.Or(admission.SchedulerName, p.SchedulerName, e.Scheduler); scheduler != e.Scheduler && e.Codec.AsksForCards(p.Pod) {
		notes = append(notes, fmt.Sprintf("Its schedulerName is %s, so %s never sees it. Create it again with that name, or with HAMi's webhook running.",
			p.SchedulerName, e.Scheduler))
	}
	if n := e.Snapshot.Node(d.report.Allocation.Node); n != nil && n.Annotations[hami.LockKey] != "" && e.Codec.NeedsLock(d.request) {
		notes = append(notes, describeLock(n.Key, n.Annotations[hami.LockKey]))
	}
	return notes
}

func describeLock(node allocator.Key, text string) string {
	lock, ok := hami.ParseLock(text)
	if !ok {
		return fmt.Sprintf("The node lock on %s cannot be read. If binds fail there, remove the node's %s annotation.", node.Short(), hami.LockKey)
	}
	since := lock.Taken.Format(time.RFC3339)
	if lock.Pod.Name != "" {
		since += " for pod " + lock.Pod.String()
	}
	return fmt.Sprintf("A node lock has been held on %s since %s, and no other pod binds there until the device plugin frees it or %.0f minutes pass. "+
		"If it stays, check that plugin, and remove the node's %s annotation.", node.Short(), since, hami.LockTimeout.Minutes(), hami.LockKey)
}

func caveats(d *details) (notes []string) {
	if d.pod.Finished() {
		notes = append(notes, fmt.Sprintf("The pod has ended (%s). This is the answer for a new one like it.", d.pod.Phase))
	}
	if d.report.Incomplete {
		notes = append(notes, "The search for an assignment of its containers ran out of steps, so it may fit all the same. --node searches one node deeper.")
	}
	if wanted := max(d.pod.Replicas, len(d.pods)); d.fits && d.copies <= maxCopies && wanted > d.copies {
		notes = append(notes, fmt.Sprintf("There is room for only %d of the %s.", d.copies, wording.Count(wanted, "pod")))
	}
	return notes
}
