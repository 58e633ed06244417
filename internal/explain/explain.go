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
	"github.com/accelfit/accelfit/internal/dump"
	"github.com/accelfit/accelfit/internal/snapshot"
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
}

// group is the pods that get the same answer, such as the replicas of a workload.
type group struct {
	pods    []*dump.Pod
	request allocator.Request
	scope   *scope
	err     error
	fits    bool
}

// scope divides the nodes that a pod sees into those that Kubernetes allows and those that it refuses.
type scope struct {
	allowed []allocator.Key
	refused []refusal
}

type refusal struct {
	node allocator.Key
	text string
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
	if fault, ok := errors.AsType[*allocator.FieldError](err); ok {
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
		encode([]string{p.Kind, p.PinnedTo, p.SchedulerName, state(p), strconv.Itoa(p.Replicas), e.hamiAnnotations(p)})
}

func (e *Explanation) hamiAnnotations(p *dump.Pod) string {
	kept := map[string]string{}
	for key, value := range p.Annotations {
		if domain, _, _ := strings.Cut(key, "/"); slices.Contains([]string{"hami.io", "nvidia.com", "huawei.com", "enflame.com"}, domain) {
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
		g.scope = e.scope(p, e.Options.Node)
		_, err = e.Engine.Plan(request, e.within(g.scope)...)
		g.fits = err == nil
	}
	if _, unfit := errors.AsType[*allocator.UnfitError](err); err != nil && !unfit {
		g.err = p.Blame(err)
	}
	return g
}

func (e *Explanation) within(s *scope) []allocator.PlanOption {
	if len(s.refused) == 0 && e.Options.Node == "" {
		return nil
	}
	return []allocator.PlanOption{allocator.OnlyNodes(s.allowed...)}
}

// candidates are the nodes that the pod sees, or the one of that name.
func (e *Explanation) candidates(p *dump.Pod, name string) []*snapshot.Node {
	nodes := slices.Clone(e.Nodes)
	if name != "" {
		namespace, bare, qualified := strings.Cut(name, "/")
		n := e.Snapshot.Node(allocator.Key{Namespace: namespace, Name: bare})
		if !qualified {
			n = cmp.Or(e.Snapshot.Node(allocator.Key{Namespace: "default", Name: name}), e.Snapshot.Node(allocator.Key{Namespace: p.Key.Namespace, Name: name}))
		}
		nodes = []*snapshot.Node{n}
	}
	return slices.DeleteFunc(nodes, func(n *snapshot.Node) bool { return n == nil || !snapshot.Sees(p.Key.Namespace, n.Key) })
}

func (e *Explanation) scope(p *dump.Pod, only string) *scope {
	signature := encode([]string{p.Key.Namespace, p.PinnedTo, only}) + encode(p.Rules)
	if s := e.scopes[signature]; s != nil {
		return s
	}
	s := &scope{}
	for _, n := range e.candidates(p, only) {
		if text := refuse(p, n); text != "" {
			s.refused = append(s.refused, refusal{n.Key, text})
		} else {
			s.allowed = append(s.allowed, n.Key)
		}
	}
	e.scopes[signature] = s
	return s
}

// byKubernetes opens the reason of a node that is refused before its cards are looked at.
const byKubernetes = "Kubernetes: "

func refuse(p *dump.Pod, n *snapshot.Node) string {
	switch rule := p.Rules.Refusal(&n.Rules); {
	case n.Unreadable:
		return "unreadable: the node or a pod on it is malformed"
	case p.PinnedTo != "" && p.PinnedTo != n.Key.Name:
		return byKubernetes + "nodeName wants " + p.PinnedTo
	case rule != "":
		return byKubernetes + rule
	case podRoom(n) <= 0:
		return byKubernetes + "too many pods"
	default:
		return ""
	}
}

// podRoom is how many more pods the kubelet takes, up to the most copies that are counted.
func podRoom(n *snapshot.Node) int {
	most, err := strconv.Atoi(n.Allocatable["pods"])
	if err != nil {
		return maxCopies
	}
	return most - n.Pods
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
func (e *Explanation) Status() int {
	if len(e.groups) == 0 {
		return AllFit
	}
	return e.groups[0].status()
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
		case len(e.pods) > 0 && !snapshot.Sees("", w.Node) && !namespaces[w.Node.Namespace]:
		case explained[w.Pod]:
			own = append(own, w.Text)
		default:
			others = append(others, w.Text)
		}
	}
	return append(own, others...)
}
