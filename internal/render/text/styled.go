package text

import (
	"github.com/accelfit/accelfit/internal/render/phrase"
	"github.com/accelfit/accelfit/internal/render/term"
)

var styles = map[phrase.Tone]term.Style{phrase.Good: term.Green, phrase.Doubtful: term.Yellow, phrase.Bad: term.Red}

func styled(f phrase.Finding) term.Text { return styles[f.Tone].Of(f.Text) }
