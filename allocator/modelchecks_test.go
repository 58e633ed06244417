package allocator_test

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/reason"
)

// trial is the model's attempt at one request on one node.
type trial struct {
	*model
	node    allocator.Node
	request Request
	others  tenants
	steps   []*step
	// unaligned is set while the tally looks for a cause other than alignment.
	unaligned bool
}

type step struct {
	Demand
	container allocator.Container
	position  [2]int // of the container and the demand
	cards     []allocator.Device
}

type pick struct {
	Grant
	step *step
	card allocator.Device
}

func (m *model) newTrial(n allocator.Node, r Request) *trial {
	t := &trial{model: m, node: n, request: r, others: m.grantsOn(n.Key)}
	for _, role := range []allocator.Role{allocator.Sidecar, allocator.Init, allocator.App} {
		for i, c := range r.Containers {
			for j, d := range c.Demands {
				if c.Role != role {
					continue
				}
				cards := slices.DeleteFunc(slices.Clone(n.Devices), func(card allocator.Device) bool { return card.Kind != d.Kind })
				slices.SortFunc(cards, func(a, b allocator.Device) int { return cmp.Compare(a.Index, b.Index) })
				t.steps = append(t.steps, &step{d, c, [2]int{i, j}, cards})
			}
		}
	}
	return t
}

func grantsOf(picks []pick, keep func(pick) bool) (grants []Grant) {
	for _, p := range picks {
		if keep(p) {
			grants = append(grants, p.Grant)
		}
	}
	return grants
}

func every(pick) bool { return true }

func (s *step) runsBeside(p pick) bool {
	return p.Container == s.container.Name || p.Role == allocator.Sidecar || p.Role == allocator.App && s.container.Role == allocator.App ||
		p.Role == allocator.Init && keepsInit(p.card)
}

func (t *trial) card(s *step, d allocator.Device, picks []pick) allocator.Card {
	workloads := t.others.with(t.request, grantsOf(picks, s.runsBeside))
	_, cardType := backendOf(d)
	return allocator.NewCard(d, cardType, usedOf(t.node, workloads, d.ID), workloads)
}

func (s *step) charge(d allocator.Device) (allocator.Charge, reason.Code) {
	backend, _ := backendOf(d)
	charge, code := backend.Charge(d.Class(), s.Demand)
	charge.Asked = cmp.Or(charge.Asked, charge.Resources)
	return charge, code
}

func (s *step) wantsType(d allocator.Device) bool {
	matches := func(want string) bool {
		return want == d.Model || !s.ExactModels && strings.Contains(strings.ToUpper(d.Model), strings.ToUpper(want))
	}
	return (len(s.Models) == 0 || slices.ContainsFunc(s.Models, matches)) && !slices.ContainsFunc(s.AvoidModels, matches) && s.wantsMode(d)
}

func (s *step) wantsMode(d allocator.Device) bool {
	return len(s.Modes) == 0 || slices.Contains(s.Modes, d.Mode)
}

// check is the table of checks, from the top.
func (t *trial) check(s *step, d allocator.Device, picks []pick) ([]pick, reason.Code) {
	charge, classCode := s.charge(d)
	card, asked := t.card(s, d, picks), charge.Asked
	free := card.Free()
	sharers := t.others.with(t.request, grantsOf(picks, func(p pick) bool { return s.runsBeside(p) && p.step != s }))
	inUse := usedOf(t.node, sharers, d.ID) != Resources{}
	locked := slices.ContainsFunc(slices.Concat(slices.Collect(maps.Values(sharers))...), func(g Grant) bool { return g.DeviceID == d.ID && g.Exclusive })
	boardInUse := d.Board != "" && slices.ContainsFunc(s.cards, func(die allocator.Device) bool {
		return die.Board == d.Board && usedOf(t.node, sharers, die.ID) != Resources{}
	})
	_, cardType := backendOf(d)
	allCores, yields := int64(100), cardType.YieldsCores && asked.Cores == 0
	if cardType.CountsCores {
		allCores = d.Capacity.Cores
	}
	way := Grant{Container: s.container.Name, Role: s.container.Role, DeviceID: d.ID, Kind: d.Kind, Resources: charge.Resources,
		Profile: charge.Profile, Exclusive: s.Exclusive || t.request.Policy.Card == allocator.Mutex}
	for _, rule := range []struct {
		fails bool
		code  reason.Code
	}{
		{d.Unhealthy, reason.CardNotHealth},
		{d.Cordoned, reason.CardCordoned},
		{!s.wantsType(d) || classCode == reason.CardTypeMismatch, reason.CardTypeMismatch},
		{len(s.IDs) > 0 && !slices.Contains(s.IDs, d.ID) || slices.Contains(s.AvoidIDs, d.ID), reason.CardUUIDMismatch},
		{classCode != reason.None, classCode},
		{free.Slots <= 0, reason.CardTimeSlicingExhausted},
		{locked || way.Exclusive && (inUse || boardInUse), reason.ExclusiveDeviceAllocateConflict},
		{!t.withinQuota(t.request.Key.Namespace, d.Kind, t.node, append(grantsOf(picks, every), way)), reason.ResourceQuotaNotFit},
		{free.MemoryMiB < asked.MemoryMiB || free.Slots < asked.Slots, reason.CardInsufficientMemory},
		{free.Cores < asked.Cores && !yields, reason.CardInsufficientCore},
		{asked.Cores == allCores && inUse, reason.ExclusiveDeviceAllocateConflict},
		{asked.Cores == 0 && free.Cores == 0 && d.Capacity.Cores > 0 && !yields, reason.CardComputeUnitsExhausted},
	} {
		if rule.fails {
			return nil, rule.code
		}
	}
	ways, code := t.lastRule(s, card, charge, way, picks)
	if code == reason.None && t.own {
		code = ownCheck(t.request, card)
	}
	if code != reason.None {
		return nil, code
	}
	return ways, reason.None
}

// ownCheck is a caller's rule that tells apart all that the engine would take for alike: cards by their
// index and their holders' names, instances by their place, and requests and containers by their names.
func ownCheck(r Request, card allocator.Card) reason.Code {
	group := func(k Key) byte { return k.Name[len(k.Name)-1] % 3 }
	if card.Index == 1 && group(r.Key) == 0 {
		return "Reserved for others"
	}
	for holder, g := range card.Grants() {
		if holder != r.Key && group(holder) == group(r.Key) || holder == r.Key && g.Container == "c1" && g.Placement.Start%4 == 2 {
			return "SameGroup"
		}
	}
	return reason.None
}

func ownScore(_ Request, card allocator.Card) int64 { return int64(card.Index % 3 / 2) }

func (m *model) options() []allocator.Option {
	if !m.own {
		return nil
	}
	return []allocator.Option{allocator.WithCardCheck(ownCheck), allocator.WithCardScore(ownScore)}
}

func pairs(way pick, picks []pick) bool {
	backend, cardType := backendOf(way.card)
	pairer, ruled := backend.(allocator.Pairer)
	return !ruled || !slices.ContainsFunc(picks, func(p pick) bool {
		_, other := backendOf(p.card)
		return p.step != way.step && other == cardType && !pairer.Pair(way.card.Class(), p.Grant, way.Grant)
	})
}

func keepsInit(d allocator.Device) bool {
	_, t := backendOf(d)
	return t.InitHold == allocator.InitKept
}

func (t *trial) lastRule(s *step, card allocator.Card, charge allocator.Charge, way Grant, picks []pick) (ways []pick, code reason.Code) {
	offered := []Grant{way}
	backend, _ := backendOf(card.Device)
	if placer, ok := backend.(allocator.Placer); ok {
		offered, code = placer.Place(nil, card, s.Demand, charge)
	}
	for _, offer := range offered {
		way.Resources, way.Profile, way.Placement = offer.Resources, offer.Profile, offer.Placement
		switch {
		case !t.withinQuota(t.request.Key.Namespace, way.Kind, t.node, append(grantsOf(picks, every), way)):
			code = reason.ResourceQuotaNotFit
		case way.Resources.MemoryMiB > card.Free().MemoryMiB:
			code = reason.CardInsufficientMemory
		case !pairs(pick{way, s, card.Device}, picks):
			code = reason.CardNotFoundCustomFilterRule
		default:
			ways = append(ways, pick{way, s, card.Device})
		}
	}
	if len(ways) > 0 {
		return ways, reason.None
	}
	return nil, code
}

func instances(d allocator.Device) bool {
	_, t := backendOf(d)
	return t.Instances
}

func (t *trial) countCode(s *step) reason.Code {
	served := slices.ContainsFunc(backends, func(b allocator.Backend) bool {
		return slices.ContainsFunc(b.Types(), func(t allocator.Type) bool { return t.Kind == s.Kind })
	})
	switch {
	case !served:
		return reason.DeviceTypeNotFound
	case t.node.Unregistered:
		return reason.NodeUnregistered
	case len(s.cards) < s.Count && !slices.ContainsFunc(s.cards, func(d allocator.Device) bool { return instances(d) && s.wantsMode(d) }):
		return reason.NodeInsufficientDevice
	}
	return reason.None
}

// tally is that of the first demand that fails when each takes its first choice.
func (t *trial) tally() reason.Tally {
	if code := t.hostCode(t.node, t.request); code != reason.None {
		return reason.Tally{Node: code}
	}
	var picks []pick
	keep := func(all []pick) bool { picks = all; return true }
	for _, own := range t.byContainer() {
		aligned := own[0].container.Align != ""
		t.unaligned = false
		if aligned && !slices.ContainsFunc(own, func(s *step) bool { return t.countCode(s) != reason.None }) && t.serve(own, picks, keep) {
			continue
		}
		t.unaligned = true
		for _, s := range own {
			if code := t.countCode(s); code != reason.None {
				return reason.Tally{Node: code}
			}
			if !t.serve([]*step{s}, picks, keep) {
				return t.tallyOf(s, picks)
			}
		}
		if last := own[len(own)-1]; aligned {
			return t.tallyAlone(last, picks[:len(picks)-last.Count], reason.AlignmentNotFit)
		}
	}
	panic("a tally was asked of a node that fits")
}

func (t *trial) tallyOf(s *step, before []pick) reason.Tally {
	// In turn, each card that passes is taken, and so counts against the quota of the rest.
	inTurn, picks := map[reason.Code]int{}, slices.Clone(before)
	for _, d := range t.byPolicy(s, s.cards, before) {
		ways, code := t.check(s, d, picks)
		inTurn[cmp.Or(code, reason.AllocatedCardsInsufficientRequest)]++
		for len(ways) > 0 {
			if picks = append(picks, ways[0]); !instances(d) {
				break
			}
			ways, _ = t.check(s, d, picks)
		}
	}
	if len(picks)-len(before) < s.Count {
		return reason.Tally{Cards: inTurn, Total: len(s.cards)}
	}
	passed := t.passing(s, before)
	grouping := reason.NumaNotFit
	if chosen, ruled := t.choose(s, passed, before); ruled && slices.ContainsFunc(numaGroups(s, passed), func(g []allocator.Device) bool { return len(g) >= s.Count }) {
		if grouping = reason.CardNotFoundCustomFilterRule; len(chosen) > 0 {
			grouping = reason.AllocatedCardsInsufficientRequest
		}
	}
	return t.tallyAlone(s, before, grouping)
}

func (t *trial) tallyAlone(s *step, before []pick, passed reason.Code) reason.Tally {
	alone := map[reason.Code]int{}
	for _, d := range s.cards {
		_, code := t.check(s, d, before)
		alone[cmp.Or(code, passed)]++
	}
	return reason.Tally{Cards: alone, Total: len(s.cards)}
}
