package why

import (
	"regexp"
	"slices"
	"strings"

	"github.com/accelfit/accelfit/reason"
)

var (
	logHead   = regexp.MustCompile(`"?\b([A-Z]\w+)"? pod=`)
	nodeField = regexp.MustCompile(` node="([^"]+)"`)
)

// wordedLines are those of HAMi v2.4 and v2.5, which have no codes, with the code that later took each one's place.
var wordedLines = []struct {
	head string
	code reason.Code
}{
	{"calcScore:node not fit pod", reason.NodeUnfitPod},
	{"device allocate success", reason.NodeFitPod},
	{"request devices nums cannot exceed the total number of devices on the node.", reason.NodeInsufficientDevice},
	{"card type mismatch,continuing...", reason.CardTypeMismatch},
	{"card uuid mismatch,", reason.CardUUIDMismatch},
	{"Numa not fit, resotoreing", reason.NumaNotFit},
	{"card Insufficient remaining memory", reason.CardInsufficientMemory},
	{"card Insufficient remaining cores", reason.CardInsufficientCore},
	{"the container wants exclusive access to an entire card, but the card is already in use", reason.ExclusiveDeviceAllocateConflict},
	{"can't allocate core=0 job to an already full GPU", reason.CardComputeUnitsExhausted},
	{"first fitted", reason.AllocatedCardsInsufficientRequest},
}

func cutWordedLine(line string) (code reason.Code, fields string, ok bool) {
	if head, fields, found := strings.Cut(line, `" pod=`); found {
		for _, worded := range wordedLines {
			if strings.HasSuffix(head, worded.head) {
				return worded.code, fields, true
			}
		}
	}
	return reason.None, "", false
}

// parseLine keeps the code and the node of a line that is cut short, or has a field that cannot be read.
func parseLine(code reason.Code, fields string) reason.Line {
	line, err := reason.ParseLine(string(code) + " pod=" + fields)
	if err != nil {
		line = reason.Line{Code: code, Node: capture(nodeField, fields)}
		if code == reason.NodeUnfitPod {
			line.Reason = tallyForm.FindString(fields[:strings.LastIndexByte(fields, ',')+1])
		}
	}
	return line
}

func (s *story) hearLog(message string) bool {
	if code, fields, ok := cutWordedLine(message); ok {
		s.hearWorded(parseLine(code, fields), fields)
		return true
	}
	at := logHead.FindStringSubmatchIndex(message)
	if at == nil {
		return false
	}
	entry, known := reason.Lookup(reason.Code(message[at[2]:at[3]]))
	if !known {
		return false
	}
	s.filtered = true
	switch line := parseLine(entry.Code, message[at[1]:]); line.Code {
	case reason.NodeFitPod:
		s.fitting[line.Node] = true
	case reason.NodeUnfitPod:
		s.hearUnfit(line)
	default:
		s.name(line.Code)
		if line.Node != "" {
			s.cardNodes[line.Node] = append(s.cardNodes[line.Node], line.Code)
		}
		s.measure(line)
	}
	return true
}

func (s *story) hearUnfit(line reason.Line) {
	s.refuse(line.Node, reason.None)
	if tally, err := reason.ParseTally(line.Reason); err == nil {
		for _, code := range tally.Codes() {
			s.refuse(line.Node, code)
		}
		line.Reason = tally.String()
	}
	s.nameAll(line.Reason)
	if line.Node != "" && line.Reason != "" {
		s.tallies[line.Node] = line.Reason
	}
}

// hearWorded holds each card's cause until a line ends the node's turn. Those versions try one node at a time, and name it last.
func (s *story) hearWorded(line reason.Line, fields string) {
	s.filtered = true
	switch {
	case line.Code == reason.NodeFitPod:
		s.unclaimed = nil
	case line.Code == reason.NodeUnfitPod:
		s.refuse(line.Node, reason.None)
		for _, code := range s.unclaimed {
			s.refuse(line.Node, code)
		}
		s.unclaimed = nil
	case strings.Contains(fields, " prevnuma=-1"): // written at every node's first card
	default:
		if !slices.Contains(s.unclaimed, line.Code) {
			s.unclaimed = append(s.unclaimed, line.Code)
		}
		s.measure(line)
	}
}

// measure keeps the card that came closest.
func (s *story) measure(line reason.Line) {
	figures := map[string]int64{}
	for _, f := range line.Figures {
		figures[f.Name] = f.Value
	}
	for _, form := range []struct {
		code              reason.Code
		noun, asked, unit string
	}{{reason.CardInsufficientMemory, "memory", "request memory", " MiB"}, {reason.CardInsufficientCore, "core", "request cores", "% of its cores"}} {
		total, ok := figures["device total "+form.noun]
		free := total - figures["device used "+form.noun]
		asked, stated := figures[form.asked]
		if best, seen := s.closest[line.Code]; ok && stated && line.Code == form.code && (!seen || free > best.free) {
			s.closest[line.Code] = shortfall{free, asked, form.unit}
		}
	}
}
