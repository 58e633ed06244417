package explain

import (
	"fmt"
	"slices"
	"strings"

	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/internal/diagnosis/podadvice"
	"github.com/accelfit/accelfit/internal/input/dump"
	"github.com/accelfit/accelfit/internal/render/term"
	"github.com/accelfit/accelfit/internal/wording"
)

// systemCritical is the priority of system-cluster-critical.
const systemCritical = 2_000_000_000

type podID struct {
	key allocator.Key
	uid string
}

func (e *Explanation) advise(d *details) (podadvice.Result, error) {
	if e.running == nil {
		e.running = map[podID]*dump.Pod{}
		for i := range e.Pods {
			if p := &e.Pods[i]; p.Holds() {
				e.running[podID{p.Key, p.UID}] = p
			}
		}
	}
	return podadvice.Find(podadvice.Query{
		Codec: e.Codec, Engine: e.Engine, Pod: d.pod.Pod, Nodes: d.scope.allowed, PathPrefix: d.pod.TemplatePath,
		NodesFor: func(key allocator.Key, uid string) []allocator.Key {
			if p := e.running[podID{key, uid}]; p != nil {
				return e.scope(p, "").allowed
			}
			return nil
		},
		Protect: func(a allocator.Allocation) bool {
			p := e.running[podID{a.Key, a.UID}]
			return p == nil || p.OfNode || p.Priority >= systemCritical
		},
	})
}

// roomElsewhere names the nodes that have the cards, and that Kubernetes alone keeps the pod off.
func (e *Explanation) roomElsewhere(d *details) (notes []string) {
	if d.fits || len(d.scope.refused) == 0 {
		return nil
	}
	var rules []string
	nodes := map[string][]string{}
	for _, r := range d.scope.refused {
		rule, ok := strings.CutPrefix(r.text, byKubernetes)
		if _, err := e.Engine.Plan(d.request, allocator.OnlyNodes(r.node)); ok && err == nil {
			if nodes[rule] = append(nodes[rule], r.node.Short()); len(nodes[rule]) == 1 {
				rules = append(rules, rule)
			}
		}
	}
	slices.SortStableFunc(rules, func(a, b string) int { return len(nodes[b]) - len(nodes[a]) })
	for _, rule := range rules[:min(len(rules), 2)] {
		notes = append(notes, fmt.Sprintf("There is room on %s, but Kubernetes keeps the pod off: %s.", wording.Some(nodes[rule], 2), rule))
	}
	return notes
}

func (e *Explanation) printAdvice(p *term.Printer, d *details) {
	if d.advice.Summary == "" {
		return
	}
	p.Heading("What would make it fit")
	p.Wrap(indent, term.Dim, wording.Sentence(e.narrow(d)))
	shown := e.limit(mostAdvice, len(d.advice.Advice))
	for i, a := range d.advice.Advice[:shown] {
		p.Wrap(term.Cyan.Fmt("%3d. ", i+1), term.Plain, wording.Sentence(a.Text))
	}
	p.More(len(d.advice.Advice) - shown)
	if shown == 0 {
		p.Wrap(indent, term.Plain, "No smaller request, eviction or change to a card was found that would do it.")
	}
}

// narrow keeps the summary from speaking of the whole cluster when the pod was held to a part of it.
func (e *Explanation) narrow(d *details) string {
	switch {
	case e.Options.Node != "":
		return strings.Replace(d.advice.Summary, "this cluster", "this node", 1)
	case len(d.scope.refused) > 0:
		return strings.Replace(d.advice.Summary, "this cluster as it stands", "the nodes that Kubernetes allows it", 1)
	default:
		return d.advice.Summary
	}
}
