package why

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"time"
)

// row is a remark from a list of events, its position among the remarks, and its age in seconds.
type row struct {
	remark
	at  int
	age int64
}

var (
	ageForm  = regexp.MustCompile(`(?:^|\s)(\d{1,4})([smhdy])(?:(\d{1,2})([smhd]))?\s`)
	ageUnits = map[string]int64{"s": 1, "m": 60, "h": 3600, "d": 86400, "y": 365 * 86400}
)

// addRow takes the age from what stands before the message.
func (s *scanner) addRow(r remark, before string) {
	s.add(r)
	if parts := ageForm.FindStringSubmatch(before); parts != nil {
		large, _ := strconv.ParseInt(parts[1], 10, 64)
		small, _ := strconv.ParseInt(parts[3], 10, 64)
		s.date(large*ageUnits[parts[2]] + small*ageUnits[parts[4]])
	}
}

// addEvent takes the age from a time. Only the order of ages matters, so it counts back from 1970.
func (s *scanner) addEvent(r remark, lastSeen string) {
	s.add(r)
	if at, err := time.Parse(time.RFC3339, lastSeen); err == nil {
		s.date(-at.Unix())
	}
}

// date gives the last remark its age. One that does not follow the row before it starts another list.
func (s *scanner) date(age int64) {
	at := len(s.remarks) - 1
	if last := len(s.rows) - 1; last >= 0 && s.rows[last].at != at-1 {
		s.endList()
	}
	s.rows = append(s.rows, row{s.remarks[at], at, age})
}

// endList puts the oldest event first: kubectl get sorts none, and viewers have the newest first.
// Events of one age keep their order, or turn round with a list that has the newest first.
func (s *scanner) endList() {
	rows := s.rows
	if s.rows = nil; len(rows) == 0 {
		return
	}
	first := rows[0].at
	younger := func(a, b row) int { return cmp.Compare(a.age, b.age) }
	if younger(rows[0], rows[len(rows)-1]) < 0 && slices.IsSortedFunc(rows, younger) {
		slices.Reverse(rows)
	}
	slices.SortStableFunc(rows, func(a, b row) int { return younger(b, a) })
	for i, r := range rows {
		s.remarks[first+i] = r.remark
	}
}
