package allocator

import "slices"

// These keep the sum of a node's bonuses within a Score.
const (
	leastBonus       Score = -1 << 56
	mostBonusPerCard Score = 1 << 62 / maxGrants
)

func (f *fitter) bonusOf(s *step, picks []pick) Score {
	driver := f.driverOf(picks)
	if driver == nil || driver.bonuser == nil {
		return 0
	}
	most := f.maxBonusOf(s, picks)
	if most <= 0 {
		return 0
	}
	f.cards = f.cards[:0]
	for i := range picks {
		f.cards = append(f.cards, f.node.card(picks[i].card))
	}
	return min(max(driver.bonuser.Bonus(*s.Demand, f.cards), 0), most)
}

// driverOf is nil for cards in several modes.
func (f *fitter) driverOf(picks []pick) *driver {
	driver := f.node.cards[picks[0].card].class.driver
	for i := 1; i < len(picks); i++ {
		if f.node.cards[picks[i].card].class.driver != driver {
			return nil
		}
	}
	return driver
}

func (f *fitter) maxBonusOf(s *step, picks []pick) (most Score) {
	for i := range picks {
		most = max(most, f.priceOf(s, picks[i].card).MaxBonus)
	}
	return most
}

// nodeBonus asks each NodeBonuser once, about all the steps that it serves.
func (f *fitter) nodeBonus() (total Score) {
	var asked []*driver
	for s, picks := range f.draft.bySteps(f.steps) {
		if driver := f.driverOf(picks); driver != nil && driver.nodeBonuser != nil && !slices.Contains(asked, driver) {
			asked, total = append(asked, driver), total+f.nodeBonusOf(driver, s.section)
		}
	}
	return total
}

func (f *fitter) nodeBonusOf(driver *driver, section *section) Score {
	var choices []Choice
	var most Score
	for s, picks := range f.draft.bySteps(f.steps) {
		if f.driverOf(picks) != driver {
			continue
		}
		choice := Choice{Demand: *s.Demand}
		for i := range picks {
			choice.Cards = append(choice.Cards, picks[i].card-section.from)
		}
		choices, most = append(choices, choice), most+f.maxBonusOf(s, picks)-f.bonusOf(s, picks)
	}
	f.cards = f.cards[:0]
	for at := section.from; at < section.to; at++ {
		f.cards = append(f.cards, f.node.card(at))
	}
	return min(max(driver.nodeBonuser.NodeBonus(f.policy.Node, f.cards, choices), leastBonus), most)
}
