package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
	"github.com/spf13/cobra"

	"github.com/accelfit/accelfit/internal/diagnosis/why"
	"github.com/accelfit/accelfit/internal/render/term"
	"github.com/accelfit/accelfit/reason"
)

// scopeTitles heads each part of the catalogue, here and in docs/reasons.md.
var scopeTitles = map[reason.Scope]string{
	reason.CardScope:    "Codes that count cards, in the order of the checks",
	reason.NodeScope:    "Codes that refuse a whole node",
	reason.LogScope:     "Codes that open a log line",
	reason.MessageScope: "Messages without a code",
	why.EventScope:      "Events before and after the choice of a node",
}

func catalogue() []reason.Entry { return append(reason.Catalogue(), why.Troubles()...) }

func newCodes() *cobra.Command {
	command := &cobra.Command{
		Use:     "codes [CODE]",
		Short:   "Print the meaning and remedy of each reason code",
		Example: "  accelfit codes CardInsufficientMemory\n  accelfit codes memory",
		Args:    cobra.MaximumNArgs(1),
	}
	for _, entry := range catalogue() {
		if entry.Scope != reason.MessageScope {
			command.ValidArgs = append(command.ValidArgs, string(entry.Code))
		}
	}
	format := addFormat(command)
	command.RunE = func(command *cobra.Command, args []string) error {
		entries, err := lookUp(strings.Join(args, ""))
		if err != nil {
			return err
		}
		return write(command, *format, entries, func(p *term.Printer) { printCodes(p, entries, len(args) == 0) })
	}
	return command
}

// lookUp finds the codes that hold the word, in any case.
func lookUp(word string) ([]reason.Entry, error) {
	lower := func(e reason.Entry) string { return strings.ToLower(string(e.Code)) }
	wanted := strings.ToLower(word)
	found := slices.DeleteFunc(catalogue(), func(e reason.Entry) bool { return !strings.Contains(lower(e), wanted) })
	if len(found) > 0 {
		return found, nil
	}
	nearest := slices.MinFunc(catalogue(), func(a, b reason.Entry) int {
		return cmp.Compare(levenshtein.ComputeDistance(lower(a), wanted), levenshtein.ComputeDistance(lower(b), wanted))
	})
	return nil, fmt.Errorf("there is no code %.60q. The nearest is %s", word, nearest.Code)
}

func printCodes(p *term.Printer, entries []reason.Entry, titled bool) {
	for i, entry := range entries {
		if titled && (i == 0 || entries[i-1].Scope != entry.Scope) {
			p.Gap()
			p.Line(term.Dim.Of(strings.ToUpper(scopeTitles[entry.Scope])))
		}
		p.Heading(string(entry.Code))
		p.Wrap(term.Plain.Of("  "), term.Plain, entry.Meaning)
		p.Wrap(term.Cyan.Of("  Fix: "), term.Plain, entry.Remedy)
	}
}
