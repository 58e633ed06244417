package allocator

import (
	"math/bits"
	"slices"
	"strings"

	"github.com/accelfit/accelfit/reason"
)

// failures has a bit for each check that a card fails. The lowest bit is the first check.
type failures uint16

const (
	failsHealth failures = 1 << iota
	failsCordon
	failsType
	failsID
	failsClass
	failsSlots
	failsMutex
	failsQuota
	failsMemory
	failsCores
	failsWholeCores
	failsStarved
	failsRule
)

// verdict is a card's failed checks, with the codes of the two that a backend words.
type verdict struct {
	failed      failures
	class, rule reason.Code
}

// checkCodes has a gap for each of the two checks that a backend words.
var checkCodes = [...]reason.Code{
	reason.CardNotHealth,
	reason.CardCordoned,
	reason.CardTypeMismatch,
	reason.CardUUIDMismatch,
	reason.None,
	reason.CardTimeSlicingExhausted,
	reason.ExclusiveDeviceAllocateConflict,
	reason.ResourceQuotaNotFit,
	reason.CardInsufficientMemory,
	reason.CardInsufficientCore,
	reason.ExclusiveDeviceAllocateConflict,
	reason.CardComputeUnitsExhausted,
}

// code is that of the first of the checks.
func (v *verdict) code(checks failures) reason.Code {
	switch checks & -checks {
	case failsClass:
		return v.class
	case failsRule:
		return v.rule
	default:
		return checkCodes[checks.first()]
	}
}

// codes lists the failed checks' codes in order, each once.
func (v *verdict) codes() (codes []reason.Code) {
	for failed := v.failed; failed != 0; failed &= failed - 1 {
		if code := v.code(failed); !slices.Contains(codes, code) {
			codes = append(codes, code)
		}
	}
	return codes
}

// countable keeps a backend or a caller from counting a card under a code that means something else.
func countable(code reason.Code) reason.Code {
	if code == reason.None || code.CountsCards() {
		return code
	}
	return reason.CardNotFoundCustomFilterRule
}

func (check failures) first() int { return bits.TrailingZeros16(uint16(check)) }

func (check failures) when(failed bool) failures {
	if failed {
		return check
	}
	return 0
}

// checkHost comes before any card is looked at.
func (f *fitter) checkHost() reason.Code {
	switch free := f.node.hostFree(); {
	case f.request.Host.MilliCPU > free.MilliCPU:
		return reason.NodeInsufficientCPU
	case f.request.Host.MemoryBytes > free.MemoryBytes:
		return reason.NodeInsufficientMemory
	default:
		return reason.None
	}
}

// checkCount refuses a node that could not serve the step even if it were idle and every card passed.
func (f *fitter) checkCount(s *step) reason.Code {
	switch {
	case s.unserved:
		return reason.DeviceTypeNotFound
	case f.node.Unregistered:
		return reason.NodeUnregistered
	case s.section == nil || s.section.size() < s.Count && !s.quote.instances:
		return reason.NodeInsufficientDevice
	default:
		return reason.None
	}
}

// checkClass is the part of the checks that every card of a class answers alike.
func checkClass(c *class, d *Demand) (Charge, verdict) {
	charge, code := c.driver.backend.Charge(c.Class, *d)
	code = countable(code)
	if charge.Asked == (Resources{}) {
		charge.Asked = charge.Resources
	}
	wanted := len(d.Models) == 0 || d.names(c, d.Models)
	mismatch := !wanted || d.names(c, d.AvoidModels) || !d.allowsMode(c.Mode) || code == reason.CardTypeMismatch
	return charge, verdict{failed: failsType.when(mismatch) | failsClass.when(code != reason.None), class: code}
}

func (d *Demand) names(c *class, models []string) bool {
	if d.ExactModels {
		return slices.Contains(models, c.Model)
	}
	return slices.ContainsFunc(models, func(part string) bool { return strings.Contains(c.foldedModel, strings.ToLower(part)) })
}

func (d *Demand) allowsMode(mode string) bool {
	return len(d.Modes) == 0 || slices.Contains(d.Modes, mode)
}

func (d *Demand) allowsCard(c *card) bool {
	return (len(d.IDs) == 0 || slices.Contains(d.IDs, c.device.ID)) && (len(d.AvoidIDs) == 0 || !slices.Contains(d.AvoidIDs, c.device.ID))
}

// checkCard runs the engine's own checks, all of them, on the card as the step sees it.
// It branches on the step and the class, which are predictable, and never on the card's use.
func (f *fitter) checkCard(s *step, at int, v view) failures {
	c := &f.node.cards[at]
	price := &s.quote.prices[c.rank]
	failed := price.verdict.failed |
		failsHealth.when(c.unhealthy) |
		failsCordon.when(c.cordoned) |
		failsSlots.when(v.free.Slots <= 0) |
		failsMutex.when(v.locked)
	if s.selects {
		failed |= failsID.when(!s.allowsCard(c))
	}
	if s.exclusive {
		failed |= failsMutex.when(v.inUse || f.boardInUse(s, c))
	}
	if price.verdict.failed&failsClass != 0 {
		return failed // there is no charge to compare
	}
	if s.quota != nil {
		failed |= failsQuota.when(!f.withinQuota(s, at, price.Resources))
	}
	asked := &price.Asked
	failed |= failsMemory.when(asked.MemoryMiB > v.free.MemoryMiB)
	if asked.Slots > 1 { // Some slots but too few is a sliced card without the slices, which HAMi words as memory.
		failed |= failsMemory.when(0 < v.free.Slots && v.free.Slots < asked.Slots)
	}
	if asked.Cores > 0 || !c.class.driver.YieldsCores {
		failed |= failsCores.when(asked.Cores > v.free.Cores)
	}
	if asked.Cores == c.class.allCores {
		failed |= failsWholeCores.when(v.inUse)
	}
	if asked.Cores == 0 && c.class.Capacity.Cores > 0 && !c.class.driver.YieldsCores {
		failed |= failsStarved.when(v.free.Cores == 0)
	}
	return failed
}

func (f *fitter) boardInUse(s *step, c *card) bool {
	for at := s.section.from; c.device.Board != "" && at < s.section.to; at++ {
		if f.node.cards[at].device.Board == c.device.Board && f.view(s, at).inUse {
			return true
		}
	}
	return false
}

func (f *fitter) withinQuota(s *step, at int, more Resources) bool {
	return s.quota == nil || s.quota.allows(f.spentWith(s, at, more))
}

// checkRule appends the ways in which the card can serve the step, by the backend's last rule.
func (f *fitter) checkRule(ways []Grant, s *step, at int, v view) ([]Grant, reason.Code) {
	c := &f.node.cards[at]
	charge, start := &f.priceOf(s, at).Charge, len(ways)
	code := reason.CardNotFoundCustomFilterRule
	if placer := c.class.driver.placer; placer == nil {
		ways = append(ways, Grant{Resources: charge.Resources, Profile: charge.Profile})
	} else if offered, refusal := placer.Place(ways, f.card(s, at), *s.Demand, *charge); refusal == reason.None {
		ways = offered
	} else {
		code = countable(refusal)
	}

	// A way may be larger than what was asked, and must still lie within the card and the quota.
	kept := start
	for i := start; i < len(ways); i++ {
		switch held := ways[i].Resources; {
		case held != charge.Resources && !f.withinQuota(s, at, held):
			code = reason.ResourceQuotaNotFit
		case held.MemoryMiB > v.free.MemoryMiB || held.Slots > v.free.Slots:
			code = reason.CardInsufficientMemory
		case !f.pairs(s, c, ways[i]):
			code = reason.CardNotFoundCustomFilterRule
		default:
			ways[kept] = ways[i]
			kept++
		}
	}
	if kept > start {
		code = reason.None
	}
	return ways[:kept], code
}

// pairs reports whether the backend lets the way go with what the request's earlier demands have of its type of card.
func (f *fitter) pairs(s *step, c *card, way Grant) bool {
	driver := c.class.driver
	if driver.pairer == nil {
		return true
	}
	way.DeviceID = c.device.ID
	for i := range f.draft.picks {
		earlier := &f.draft.picks[i]
		if earlier.step != s && f.node.cards[earlier.card].class.driver == driver && !driver.pairer.Pair(c.class.Class, earlier.Grant, way) {
			return false
		}
	}
	return true
}

// checkOwn runs the caller's checks, on a card that has passed all others.
func (f *fitter) checkOwn(s *step, at int) reason.Code {
	for _, check := range f.ownChecks {
		if code := check(*f.request, f.card(s, at)); code != reason.None {
			return countable(code)
		}
	}
	return reason.None
}

// open is false of a card that fails some check whatever the demand, so that the index can leave it out.
func (c *card) open() bool {
	return !c.unhealthy && !c.cordoned && c.exclusive == 0 && c.free.Slots > 0 && c.limit >= 0 &&
		(c.free.Cores > 0 || c.free.Cores == 0 && c.class.Capacity.Cores == 0 || c.class.driver.YieldsCores)
}
