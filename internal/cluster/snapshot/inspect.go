package snapshot

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/hami"
	"github.com/accelfit/accelfit/internal/input/dump"
	"github.com/accelfit/accelfit/internal/wording"
)

func (s *Snapshot) inspect(d *dump.Dump) {
	if len(s.Nodes) == 0 {
		s.warn(Warning{}, "the input has no nodes: add a dump of the cluster with another -f, or the current cluster with --live")
	} else if len(s.missing) > 0 {
		var names []string
		for _, key := range slices.SortedFunc(maps.Keys(s.missing), allocator.Key.Compare) {
			names = append(names, key.Name)
		}
		s.warn(Warning{}, "pods hold cards on nodes that are not in the input: %s", wording.Some(names, 3))
	}
	words := newVocabulary(s)
	for i := range s.Pods {
		if p := &s.Pods[i]; !p.Finished() {
			s.inspectSpelling(p, words)
		}
	}
	for use := range s.Engine.Nodes() {
		s.inspectNode(&use, words)
	}
	if len(d.Others) > 0 {
		s.warn(Warning{}, "objects of these kinds play no part, and were passed over: %s", wording.Some(slices.Sorted(maps.Keys(d.Others)), 6))
	}
	if len(d.SkippedFiles) > 0 {
		s.warn(Warning{}, "these files hold no Kubernetes object, and were passed over: %s", wording.Some(d.SkippedFiles, 3))
	}
}

func (s *Snapshot) inspectSpelling(p *dump.Pod, words *vocabulary) {
	about := Warning{Pod: p.Key}
	for _, key := range slices.Sorted(maps.Keys(p.Annotations)) {
		if meant := words.podAnnotations.meant(key); meant != "" {
			s.warn(about, "%s: HAMi ignores the annotation %s. Did you mean %s?", p.Title(), key, meant)
		}
	}
	for _, key := range slices.Sorted(maps.Keys(p.OuterAnnotations)) {
		if _, inner := p.Annotations[key]; !inner && (words.podAnnotations.has(key) || words.podAnnotations.meant(key) != "") {
			s.warn(about, "%s: the annotation %s is on the %s, where its pods never see it. Move it to %s.metadata.annotations",
				p.Title(), key, p.Kind, strings.ReplaceAll(p.TemplatePath, "/", ".")[1:])
		}
	}
	var resources []string
	for _, c := range slices.Concat(p.InitContainers, p.Containers) {
		resources = slices.AppendSeq(slices.AppendSeq(resources, maps.Keys(c.Limits)), maps.Keys(c.Requests))
	}
	slices.Sort(resources)
	for _, name := range slices.Compact(resources) {
		if meant := words.resources.meant(name); meant != "" {
			s.warn(about, "%s: HAMi has no resource %s, and no node offers it. Did you mean %s?", p.Title(), name, meant)
		}
	}
	if p.Holds() {
		return
	}
	if r, err := s.Codec.Request(p.Pod); err == nil {
		for _, kind := range kinds(&r) {
			if _, supported := s.Names(kind); !supported {
				s.warn(about, "%s asks for %s, a vendor that accelfit does not support", p.Title(), kind)
			}
		}
	}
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

// register matches the annotation with which any of HAMi's device plugins registers cards, and captures the vendor.
var register = regexp.MustCompile(`^hami\.io/node-(?:register-(.+)|(.+)-register)$`)

func (s *Snapshot) inspectNode(use *allocator.NodeUse, words *vocabulary) {
	about := Warning{Node: use.Key}
	for _, key := range slices.Sorted(maps.Keys(s.byKey[use.Key].Annotations)) {
		if meant := words.nodeAnnotations.meant(key); meant != "" {
			s.warn(about, "node %s: HAMi ignores the annotation %s. Did you mean %s?", use.Key.Short(), key, meant)
		}
		parts := register.FindStringSubmatch(key)
		if parts != nil && !slices.ContainsFunc(s.Codec.Names(), func(n hami.Names) bool { return n.Register == key }) {
			s.warn(about, "node %s registers %s cards, a vendor that accelfit does not support, so they are left out", use.Key.Short(), parts[1]+parts[2])
		}
	}
	for _, stopped := range s.Codec.Stopped(s.byKey[use.Key].Node.Node) {
		s.warn(about, "node %s has 0 allocatable %s: its device plugin has stopped, so its %s cards are left out", use.Key.Short(), stopped.Count, stopped.Kind)
	}
	for _, card := range use.Cards {
		if excess := overCommitment(card); len(excess) > 0 {
			s.warn(about, "node %s: card %s is over-committed, with %s", use.Key.Short(), card.ID, strings.Join(excess, " and "))
		}
	}
}

func overCommitment(card allocator.Card) (excess []string) {
	over := func(used, total int64, unit string) {
		if used > total {
			excess = append(excess, fmt.Sprintf("%d of %d %s", used, total, unit))
		}
	}
	over(card.Used.MemoryMiB, card.Capacity.MemoryMiB, "MiB")
	over(card.Used.Slots, card.Capacity.Slots, "slots")
	for _, grant := range card.Grants() {
		if grant.Profile != "" { // a profile's cores are rounded up, so their sum may pass the total
			return excess
		}
	}
	over(card.Used.Cores, card.Capacity.Cores, "cores")
	return excess
}
