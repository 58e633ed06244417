package topology

import "encoding/json"

// MarshalJSON writes {"scores": …} with the matrix of [NewLinks], and {} for the zero value.
func (l Links) MarshalJSON() ([]byte, error) {
	var form linksJSON
	for a := range l.size {
		row := make([]int, l.size)
		for b := range row {
			row[b] = l.Score(a, b)
		}
		form.Scores = append(form.Scores, row)
	}
	return json.Marshal(form)
}

// UnmarshalJSON reads what MarshalJSON writes, and checks it as [NewLinks] does.
func (l *Links) UnmarshalJSON(text []byte) error {
	var form linksJSON
	if err := json.Unmarshal(text, &form); err != nil {
		return err
	}
	if len(form.Scores) == 0 {
		*l = Links{}
		return nil
	}
	links, err := NewLinks(form.Scores)
	if err == nil {
		*l = links
	}
	return err
}

type linksJSON struct {
	Scores [][]int `json:"scores,omitempty"`
}
