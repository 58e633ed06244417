package advice

import (
	"cmp"
	"errors"
	"math"
	"slices"

	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/internal/effort"
	"github.com/accelfit/accelfit/reason"
)

const (
	maxAdvice = 10
	// maxStarts bounds the combinations that one stage derives.
	maxStarts = 6
	// With more than manyDials amounts the budget may not see combinations through, so all are first lowered evenly.
	manyDials = 12
)

// search is the state of one call of Find.
type search struct {
	settings
	survey
	engine  *allocator.Engine // a clone, which is cloned again before any change
	request allocator.Request
	scope   []allocator.PlanOption
	worlds  map[relief]*allocator.Engine
	budget

	found      []candidate
	incomplete bool
	err        error
}

// Find says whether the request fits and, if not, what would make it fit.
// A malformed request or option gives an error that matches [allocator.ErrInvalid].
func Find(engine *allocator.Engine, request allocator.Request, opts ...Option) (Result, error) {
	settings, err := newSettings(opts)
	if err != nil {
		return Result{}, err
	}
	s := &search{settings: settings, engine: engine.Clone(), request: request, worlds: map[relief]*allocator.Engine{}}
	s.request.Key = request.Key.Normal()
	if request.Policy.Card == "" && engine.Policy().Card == allocator.Mutex {
		s.request.Policy.Card = allocator.Mutex // so that it can be given up
	}
	s.scope = []allocator.PlanOption{allocator.WithContext(effort.With(s.ctx, &s.meter))}
	if s.restricted {
		s.scope = append(s.scope, allocator.OnlyNodes(s.nodes...))
	}
	var unfit *allocator.UnfitError
	s.meter = effort.Meter{Steps: math.MaxInt64, Backtracks: math.MaxInt64 - 1} // whether it fits is the engine's to say
	if _, err = s.engine.Plan(s.request, s.scope...); err == nil {
		return Result{Verdict: Fits}, nil
	}
	if !errors.As(err, &unfit) {
		return Result{}, err
	}
	s.incomplete = errors.Is(err, allocator.ErrSearchLimit)

	s.survey = takeSurvey(s.engine, &s.request, &s.settings)
	if len(s.allowed) == s.visible {
		s.scope = s.scope[:1] // a list costs time in every plan
	}
	s.fill()
	verdict := s.verdict(unfit.Report)
	s.explore(verdict)
	if s.err != nil {
		return Result{}, s.err
	}
	return Result{Verdict: verdict, Findings: s.findings(), Advice: s.ranked(), Incomplete: s.incomplete}, s.ctx.Err()
}

// verdict looks for victims first, since finding some spares it a look at every node.
func (s *search) verdict(refusal allocator.Report) Verdict {
	if s.offer(levers{{relief: vacated}}) {
		return NotNow
	}
	for _, node := range s.allowed {
		if s.ctx.Err() != nil {
			return Unknown
		}
		switch empty := refusal.NodeIfEmpty(node); {
		case empty.Fits:
			return NotNow
		case empty.Tally.Node == reason.SearchLimitReached:
			s.incomplete = true
			return Unknown
		}
	}
	return Never
}

// explore tries each lever alone, and goes on to combinations only while what it has is poor.
func (s *search) explore(verdict Verdict) {
	own, swaps := s.requestLevers()
	cluster := slices.DeleteFunc(s.clusterLevers(), s.alone)
	weak := slices.DeleteFunc(slices.Clone(own), s.alone)
	swaps = slices.DeleteFunc(swaps, s.alone)

	if !s.has(mild, true) {
		if len(own.dials()) > manyDials {
			s.try(own.dials())
		}
		s.combine(weak, nil)
		if len(own.dials()) <= manyDials {
			s.try(own.dials())
		}
		for _, swap := range swaps {
			s.combine(weak, levers{swap})
		}
	}
	if !s.has(drastic, false) {
		s.combine(slices.Concat(weak, cluster), nil)
	}
	if !s.has(drastic, false) && verdict == Never {
		s.combine(slices.Concat(own, cluster), levers{{relief: vacated}})
	}
	if len(s.found) == 0 && len(swaps) > 0 {
		s.combine(slices.Concat(own, cluster, levers{{relief: vacated}}), swaps)
	}
}

// alone offers one lever by itself, and reports whether that was enough.
func (s *search) alone(l lever) bool {
	// A profile may be on one model only, so the smallest does not speak for the rest.
	for ; l.dial != nil && l.level < int64(len(l.dial.profiles))-1; l.level++ {
		if s.try(levers{l}) {
			return true
		}
	}
	return s.try(levers{l})
}

func (s *search) try(set levers) bool {
	set, fits := s.works(set)
	return fits && s.offer(set)
}

// combine pulls every lever and lets go of those that are not needed, the most disturbing first.
// It then starts again without each that it kept, to find other ways.
func (s *search) combine(optional, given levers) {
	starts := []levers{optional}
	for at := 0; at < min(len(starts), maxStarts); at++ {
		kept := starts[at]
		if _, fits := s.works(slices.Concat(kept, given)); !fits {
			continue
		}
		for i := len(kept) - 1; i >= 0; i-- {
			if _, fits := s.works(slices.Concat(kept.without(i), given)); fits {
				kept = kept.without(i)
			}
		}
		s.try(slices.Concat(kept, given))
		for _, l := range kept {
			starts = append(starts, slices.DeleteFunc(slices.Clone(starts[at]), l.same))
		}
	}
}

// works reports whether the levers make the request fit, and returns those of them that were accepted.
func (s *search) works(set levers) (levers, bool) {
	if len(set) == 0 || !s.spend(0) {
		return nil, false
	}
	set = s.accepted(set)
	return set, len(set) > 0 && s.fits(set)
}

// accepted leaves out each lever that a backend refuses beside the earlier ones.
func (s *search) accepted(set levers) (kept levers) {
	if s.valid(set) {
		return set
	}
	for _, l := range set {
		if s.spend(1) && s.valid(append(kept, l)) {
			kept = append(kept, l)
		}
	}
	return kept
}

func (s *search) valid(set levers) bool { return s.engine.Validate(set.apply(s.request)) == nil }

func (s *search) fits(set levers) bool {
	_, fits := s.plan(s.world(set.relief()), set.apply(s.request))
	return fits
}

// check keeps the first error of a change to a clone. Only a backend that refuses its own Spec can cause one.
func (s *search) check(err error) { s.err = cmp.Or(s.err, err) }
