package advice

import (
	"slices"
	"strings"

	"github.com/accelfit/accelfit/allocator"
)

func (s *search) findings() (all []Finding) {
	if len(s.allowed) == 0 {
		return []Finding{{Cause: NoNodes}}
	}
	seen, stocked := map[Finding]bool{}, true
	for _, d := range demandsOf(&s.request) {
		stocked = stocked && len(s.stock[d.Kind].classes) > 0
		for _, f := range s.findingsOf(d) {
			if !seen[f] {
				all, seen[f] = append(all, f), true
			}
		}
	}
	if stocked && !s.together {
		all = append(all, Finding{Cause: KindsApart})
	}
	return all
}

func (s *search) findingsOf(d *allocator.Demand) (all []Finding) {
	stock := s.stock[d.Kind]
	for _, id := range d.IDs {
		if cause := stock.wanted[id]; cause != "" {
			all = append(all, Finding{cause, d.Kind, id})
		} else if slices.Contains(d.AvoidIDs, id) {
			all = append(all, Finding{ExcludedID, d.Kind, id})
		}
	}
	if len(stock.classes) == 0 {
		return append(all, Finding{NoCards, d.Kind, ""})
	}
	for _, model := range d.Models {
		if !stock.hasModel(model, d.ExactModels) {
			all = append(all, Finding{NoModel, d.Kind, model})
		}
	}
	if d.Profile != "" && len(stock.classes) < maxClasses && s.profileSize(d) == 0 {
		all = append(all, Finding{NoProfile, d.Kind, d.Profile})
	}
	return all
}

func (s *stock) hasModel(wanted string, exact bool) bool {
	for model := range s.models {
		if model == wanted || !exact && strings.Contains(strings.ToLower(model), strings.ToLower(wanted)) {
			return true
		}
	}
	return false
}
