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
	"github.com/accelfit/accelfit/internal/render/text"
	"github.com/accelfit/accelfit/reason"
)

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
		return write(command, *format, entries, func(p *term.Printer) { text.Codes(p, entries, len(args) == 0) })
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
