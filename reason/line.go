package reason

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
)

const maxFigures = 64

// Line is one line of a scheduler's log: about a node at level 4, or about a card at level 5.
type Line struct {
	// Code is NodeUnfitPod, NodeFitPod, or the code that refused a card.
	Code    Code
	Pod     string
	Node    string
	Device  string   // a card's line only
	Figures []Figure // a card's line only
	Reason  string   // NodeUnfitPod only: the text of the node's tally
	Score   float64  // NodeFitPod only
}

// Figure is a number behind a card's refusal, such as "device used memory".
type Figure struct {
	Name  string `json:"name"`
	Value int64  `json:"value"`
}

// String gives `NodeUnfitPod pod="default/gpu-pod" node="node-a" reason="..."`, and the like for the other codes.
func (l Line) String() string {
	var out strings.Builder
	fmt.Fprintf(&out, "%s pod=%q node=%q", l.Code.text(), l.Pod, l.Node)
	switch l.Code {
	case NodeUnfitPod:
		fmt.Fprintf(&out, " reason=%q", l.Reason)
	case NodeFitPod:
		fmt.Fprintf(&out, " score=%s", strconv.FormatFloat(l.Score, 'f', -1, 64))
	default:
		fmt.Fprintf(&out, " device=%q", l.Device)
		for _, f := range l.Figures {
			fmt.Fprintf(&out, " %s=%d", f.Name, f.Value)
		}
	}
	return out.String()
}

// ParseLine reads the text of [Line.String], or the same as klog prints it after its
// header, with the code in quotes. Fields that a Line has no place for are passed over.
func ParseLine(text string) (Line, error) { return parse("log line", text, parseLine) }

func parseLine(text string) (Line, error) {
	head, rest, _ := strings.Cut(text, " ")
	line := Line{Code: parseCode(strings.Trim(head, `"`))}
	// Any word may be a caller's own code, but only at the head of a card's line.
	if entry, known := Lookup(line.Code); entry.Scope == MessageScope || !known && (!line.Code.CountsCards() || !strings.Contains(rest, ` device="`)) {
		return Line{}, errors.New("it does not start with a code")
	}
	for rest != "" {
		name, value, after, err := cutField(rest)
		if err == nil {
			err = line.set(name, value)
		}
		if err != nil {
			return Line{}, err
		}
		rest = strings.TrimSpace(after)
	}
	return line, nil
}

// cutField takes name=value off the front. HAMi's names hold spaces, so a name runs to the equals sign.
func cutField(text string) (name, value, rest string, err error) {
	name, rest, ok := strings.Cut(text, "=")
	if !ok {
		return "", "", "", fmt.Errorf("%.80q has no value", text)
	}
	name = strings.TrimSpace(name)
	if !strings.HasPrefix(rest, `"`) {
		value, rest, _ = strings.Cut(rest, " ")
		return name, value, rest, nil
	}
	quoted, err := strconv.QuotedPrefix(rest)
	if err != nil {
		return "", "", "", fmt.Errorf("the value of %.80q is not properly quoted", name)
	}
	value, err = strconv.Unquote(quoted)
	return name, value, rest[len(quoted):], err
}

func (l *Line) set(name, value string) error {
	switch {
	case name == "pod":
		l.Pod = value
	case name == "node":
		l.Node = value
	case l.Code == NodeUnfitPod:
		if name == "reason" {
			l.Reason = value
		}
	case l.Code == NodeFitPod:
		if name == "score" {
			score, ok := parseScore(value)
			if !ok {
				return fmt.Errorf("score %.80q is not a number", value)
			}
			l.Score = score
		}
	case name == "device":
		l.Device = value
	default:
		if figure, err := strconv.ParseInt(value, 10, 64); err == nil {
			l.Figures = append(l.Figures, Figure{name, figure})
		}
		if len(l.Figures) > maxFigures {
			return fmt.Errorf("it has over %d figures", maxFigures)
		}
	}
	return nil
}
