package snapshot

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/internal/input/dump"
)

var podRules = []func(inspection, *dump.Pod, warner){
	inspection.misspeltAnnotations,
	inspection.misplacedAnnotations,
	inspection.unknownResources,
	inspection.unsupportedPod,
	inspection.sisterKind,
}

func (in inspection) pod(p *dump.Pod) {
	about := Warning{Pod: p.Key}
	if p.Holds() {
		held, _ := in.Engine.Allocation(p.Key, p.UID)
		about.Node = held.Node
	}
	for _, rule := range podRules {
		rule(in, p, in.about(about))
	}
}

func (in inspection) misspeltAnnotations(p *dump.Pod, warn warner) {
	for _, key := range slices.Sorted(maps.Keys(p.Annotations)) {
		if meant := in.words.podAnnotations.meant(key); meant != "" {
			warn("%s: HAMi ignores the annotation %s. Did you mean %s?", p.Title(), key, meant)
		}
	}
}

func (in inspection) misplacedAnnotations(p *dump.Pod, warn warner) {
	for _, key := range slices.Sorted(maps.Keys(p.OuterAnnotations)) {
		if _, inner := p.Annotations[key]; !inner && (in.words.podAnnotations.has(key) || in.words.podAnnotations.meant(key) != "") {
			warn("%s: the annotation %s is on the %s, where its pods never see it. Move it to %s.metadata.annotations",
				p.Title(), key, p.Kind, dump.Dotted(p.TemplatePath)[1:])
		}
	}
}

// unknownResources tells a slip from a rename by the pod: a scheduler would not have bound one with a slip.
func (in inspection) unknownResources(p *dump.Pod, warn warner) {
	for _, name := range resourcesOf(p) {
		switch meant := in.words.resources.meant(name); {
		case meant == "":
		case slices.ContainsFunc(in.words.unserved, func(count string) bool { return strings.HasPrefix(name, count+"-") }): // an amount of such cards
		case p.Holds():
			warn("%s runs with %s, which HAMi's configuration lacks and no node offers: a resource seems renamed. %s", p.Title(), name, configHint)
		default:
			warn("%s: HAMi has no resource %s, and no node offers it. Did you mean %s?", p.Title(), name, meant)
		}
	}
}

func resourcesOf(p *dump.Pod) (resources []string) {
	for _, c := range slices.Concat(p.InitContainers, p.Containers) {
		resources = slices.AppendSeq(slices.AppendSeq(resources, maps.Keys(c.Limits)), maps.Keys(c.Requests))
	}
	slices.Sort(resources)
	return slices.Compact(resources)
}

// unsupportedPod knows a maker by its resource, or by the grants that its scheduler wrote.
func (in inspection) unsupportedPod(p *dump.Pod, warn warner) {
	var signs []string
	if p.Holds() {
		if held, _ := in.Engine.Allocation(p.Key, p.UID); held.Request != nil {
			signs = in.unsupported(held.Request)
		}
		for key := range p.Annotations {
			if strings.HasSuffix(key, "-devices-allocated") && !in.words.placementKeys.has(key) {
				signs = append(signs, key)
			}
		}
		if slices.Sort(signs); len(signs) > 0 {
			warn("%s holds cards on %s of a vendor that accelfit does not support (%s), so they are not counted", p.Title(), p.NodeName, strings.Join(signs, ", "))
		}
	} else if r, err := in.Codec.Request(p.Pod); err == nil {
		for _, kind := range in.unsupported(&r) {
			warn("%s asks for %s, a vendor that accelfit does not support", p.Title(), kind)
		}
	}
}

// sisterKind finds a pod that asks for cards that no node has, where some node has others of that maker.
func (in inspection) sisterKind(p *dump.Pod, warn warner) {
	if p.Holds() {
		return
	}
	r, _ := in.Codec.Request(p.Pod) // a malformed pod asks for nothing here
	for _, kind := range kinds(&r) {
		names, _ := in.Names(kind)
		asked := cmp.Or(names.Count, kind)
		if meant, node := in.words.offeredInPlaceOf(asked); meant != "" {
			warn("%s asks for %s, which no node has cards for. Did you mean %s, which node %s offers?", p.Title(), asked, meant, node)
		}
	}
}

func (in inspection) unsupported(r *allocator.Request) []string {
	return slices.DeleteFunc(kinds(r), func(kind string) bool {
		_, supported := in.Names(kind)
		return supported
	})
}

// kinds lists, sorted, the kinds of card that a request's containers ask for.
func kinds(r *allocator.Request, except ...allocator.Role) (all []string) {
	for _, c := range r.Containers {
		for _, d := range c.Demands {
			if !slices.Contains(except, c.Role) {
				all = append(all, d.Kind)
			}
		}
	}
	slices.Sort(all)
	return slices.Compact(all)
}

func (s *Snapshot) inspectHolder(about Warning, p *dump.Pod, held *allocator.Allocation) {
	if held.Request == nil {
		return
	}
	for _, kind := range kinds(held.Request, allocator.Init) {
		granted := slices.ContainsFunc(held.Grants, func(g allocator.Grant) bool { return g.Kind == kind })
		if granted {
			continue
		}
		if _, supported := s.Names(kind); supported {
			s.warn(about, "%s runs on %s and asks for %s cards, but holds no grant: it bypassed HAMi, so what it uses is not counted",
				p.Title(), held.Node.Short(), kind)
		}
	}
}
