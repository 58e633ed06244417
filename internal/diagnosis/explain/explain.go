// Package explain says where the pods of a snapshot would go, or why they go nowhere, as text and as JSON.
package explain

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/internal/cluster/snapshot"
	"github.com/accelfit/accelfit/internal/input/dump"
)

// Options shape an explanation.
type Options struct {
	// Node holds the pods to one node, named as the output names it.
	Node string
	// Scheduler is the schedulerName under which HAMi or accelfit runs.
	Scheduler string
	// Verbose adds every pod, node, card and warning.
	Verbose bool
}

// Explanation is the verdict on some pods. Each is judged alone against the snapshot, as if the others were not waiting.
type Explanation struct {
	*snapshot.Snapshot
	Options
	pods    []*dump.Pod
	groups  []*group
	groupOf map[*dump.Pod]*group
	scopes  map[string]*scope
	running map[podID]*dump.Pod
	advised int
}

// group is the pods that get the same answer, such as the replicas of a workload.
type group struct {
	pods    []*dump.Pod
	request allocator.Request
	err     error
	fits    bool
}

// New decides whether each pod fits. The details are worked out when they are printed.
func New(s *snapshot.Snapshot, pods []*dump.Pod, options Options) (*Explanation, error) {
	e := &Explanation{Snapshot: s, Options: options, pods: pods, groupOf: map[*dump.Pod]*group{}, scopes: map[string]*scope{}}
	if options.Node != "" && len(pods) > 0 && !slices.ContainsFunc(pods, func(p *dump.Pod) bool { return len(e.candidates(p, options.Node)) > 0 }) {
		return nil, fmt.Errorf("--node: the input has no node %s that %s can use", options.Node, pods[0].Title())
	}
	alike := map[string]*group{}
	for _, p := range pods {
		request, err := e.read(p)
		signature := e.signature(p, request)
		g := alike[signature]
		if g == nil || err != nil || p.Holds() {
			g = e.decide(p, request, err)
			e.groups = append(e.groups, g)
		}
		if g.err == nil && !p.Holds() {
			alike[signature] = g
		}
		g.pods, e.groupOf[p] = append(g.pods, p), g
	}
	slices.SortStableFunc(e.groups, func(a, b *group) int { return cmp.Compare(b.status(), a.status()) })
	return e, nil
}

func (e *Explanation) read(p *dump.Pod) (allocator.Request, error) {
	if p.Fault != nil {
		return allocator.Request{}, p.Fault
	}
	request, err := e.Codec.Request(p.Pod)
	if fault := p.Rules.Check(); fault != nil && err == nil {
		err = fault
	}
	if err == nil {
		_, err = e.Admit(p, e.Scheduler)
	}
	var fault *allocator.FieldError
	if errors.As(err, &fault) {
		fault.Object = p.Title()
		if path := strings.ReplaceAll(p.TemplatePath, "/", "."); path != "" && !strings.Contains(fault.Field, " ") {
			fault.Field = path[1:] + "." + fault.Field
		}
	}
	return request, err
}

// signature is equal for two pods whose answers, patches included, must be.
func (e *Explanation) signature(p *dump.Pod, r allocator.Request) string {
	r.Key.Name, r.UID = "", ""
	return encode(r) + encode(p.InitContainers) + encode(p.Containers) + encode(p.Rules) + encode(p.Gates) +
		encode([]string{p.Kind, p.PinnedTo, p.SchedulerName, state(p), strconv.Itoa(p.Replicas), strconv.FormatBool(p.SkipsWebhook),
			strconv.FormatBool(len(p.Annotations) == 0), e.hamiAnnotations(p)})
}

func (e *Explanation) hamiAnnotations(p *dump.Pod) string {
	kept := map[string]string{}
	for _, key := range e.Codec.PodKeys() {
		if value, ok := p.Annotations[key]; ok {
			kept[key] = value
		}
	}
	return encode(kept)
}

func encode[T any](value T) string {
	text, _ := json.Marshal(value) // plain data always encodes
	return string(text)
}

func (e *Explanation) decide(p *dump.Pod, request allocator.Request, err error) *group {
	g := &group{request: request, fits: p.Holds()}
	if p.Holds() {
		return g
	}
	if err == nil {
		err = e.plan(p, request)
		g.fits = err == nil
	}
	if err != nil && !errors.As(err, new(*allocator.UnfitError)) {
		g.err = p.Blame(err)
	}
	return g
}

// plan tries the whole cluster first, which the engine's index answers without a visit to every node.
func (e *Explanation) plan(p *dump.Pod, request allocator.Request) error {
	if e.Options.Node == "" {
		a, err := e.Engine.Plan(request)
		if err == nil && refuse(p, e.Snapshot.Node(a.Node)) == "" || err != nil && !errors.Is(err, allocator.ErrSearchLimit) {
			return err
		}
	}
	_, err := e.Engine.Plan(request, e.within(e.scope(p, e.Options.Node))...)
	return err
}

// The statuses of an explanation, which are the command's exit codes.
const (
	AllFit = iota
	SomeUnfit
	SomeMalformed
)

func (g *group) status() int {
	switch {
	case g.err != nil:
		return SomeMalformed
	case !g.fits:
		return SomeUnfit
	default:
		return AllFit
	}
}

// Status is that of the pod that fares worst.
func (e *Explanation) Status() (worst int) {
	for _, g := range e.groups {
		worst = max(worst, g.status())
	}
	return worst
}

// warnings leaves out those about nodes that none of the pods sees, and puts those about the pods first.
func (e *Explanation) warnings() []string {
	explained, namespaces := map[allocator.Key]bool{}, map[string]bool{}
	for _, p := range e.pods {
		explained[p.Key], namespaces[p.Key.Namespace] = true, true
	}
	own, others := []string{}, []string{}
	for _, w := range e.Warnings {
		switch {
		case len(e.pods) > 0 && !(allocator.Key{}).Sees(w.Node) && !namespaces[w.Node.Namespace]:
		case explained[w.Pod]:
			own = append(own, w.Text)
		default:
			others = append(others, w.Text)
		}
	}
	return append(own, others...)
}
