// Package phrase words the typed answers, so that the terminal and the page say the same.
package phrase

import "fmt"

// Tone is how a finding bears on the user. The words tell it too, so that colour is never needed.
type Tone string

// The tones.
const (
	Neutral  Tone = ""
	Good     Tone = "good"
	Doubtful Tone = "doubtful"
	Bad      Tone = "bad"
)

// Finding is a clause and its tone.
type Finding struct {
	Tone Tone
	Text string
}

func (t Tone) of(text string) Finding { return Finding{t, text} }

func (t Tone) fmt(format string, args ...any) Finding { return t.of(fmt.Sprintf(format, args...)) }
