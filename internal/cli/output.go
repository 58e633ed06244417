package cli

import (
	"errors"
	"regexp"
	"strings"

	"github.com/spf13/cobra"

	"github.com/accelfit/accelfit/internal/render/term"
)

// format is the value of -o.
type format string

const (
	asText format = "text"
	asJSON format = "json"
)

func (f *format) String() string { return string(*f) }
func (f *format) Type() string   { return "FORMAT" }

func (f *format) Set(value string) error {
	*f = format(value)
	if *f != asText && *f != asJSON {
		return errors.New("want text or json")
	}
	return nil
}

func addFormat(command *cobra.Command) *format {
	f := asText
	command.Flags().VarP(&f, "output", "o", "text or json")
	complete(command, "output", string(asText), string(asJSON))
	return &f
}

func complete(command *cobra.Command, flag string, values ...string) {
	// It fails only for a flag that does not exist, which the test of completion would show.
	_ = command.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(values, cobra.ShellCompDirectiveNoFileComp))
}

var jsonFlag = regexp.MustCompile(` (?:-v?o[ =]?|--output[ =])json `)

// wantsJSON reads the arguments itself, since a bad flag before -o stops the parser.
func wantsJSON(args []string) bool { return jsonFlag.MatchString(strings.Join(args, " ") + " ") }

// write prints a value as JSON, or has it drawn as text.
func write[T any](command *cobra.Command, f format, value T, draw func(*term.Printer)) error {
	if f == asJSON {
		return term.WriteJSON(command.OutOrStdout(), value)
	}
	return writeText(command, draw)
}

func writeText(command *cobra.Command, draw func(*term.Printer)) error {
	p := term.NewPrinter(command.OutOrStdout())
	draw(p)
	return p.Flush()
}
