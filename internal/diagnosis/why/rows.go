package why

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
)

// row is the position of a remark from a table of events, and its age in seconds.
type row struct{ at, age int }

var (
	ageForm  = regexp.MustCompile(`(?:^|\s)(\d{1,4})([smhdy])(?:(\d{1,2})([smhd]))?\s`)
	ageUnits = map[string]int{"s": 1, "m": 60, "h": 3600, "d": 86400, "y": 365 * 86400}
)

// addRow takes the age from what stands before the message.
func (s *scanner) addRow(r remark, before string) {
	s.add(r)
	parts, at := ageForm.FindStringSubmatch(before), len(s.remarks)-1
	if parts == nil {
		return
	}
	if last := len(s.rows) - 1; last >= 0 && s.rows[last].at != at-1 {
		s.endTable()
	}
	large, _ := strconv.Atoi(parts[1])
	small, _ := strconv.Atoi(parts[3])
	s.rows = append(s.rows, row{at, large*ageUnits[parts[2]] + small*ageUnits[parts[4]]})
}

// endTable turns round a table that has the newest event first, as viewers show it.
// Two rows may be picked from anywhere, and ages under a minute apart tell nothing, since events are written late.
func (s *scanner) endTable() {
	byAge := func(a, b row) int { return cmp.Compare(a.age, b.age) }
	if n := len(s.rows); n > 2 && s.rows[0].age+ageUnits["m"] <= s.rows[n-1].age && slices.IsSortedFunc(s.rows, byAge) {
		slices.Reverse(s.remarks[s.rows[0].at:][:n])
	}
	s.rows = nil
}
