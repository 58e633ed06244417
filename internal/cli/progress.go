package cli

import (
	"os"

	"github.com/spf13/cobra"

	"github.com/accelfit/accelfit/internal/render/term"
)

// showProgress follows the reading of the dump until stop is called, or until someone is to type it in.
func (s *source) showProgress(command *cobra.Command) (stop func()) {
	reading := term.NewReading(command.ErrOrStderr())
	in, isFile := command.InOrStdin().(*os.File)
	s.progress = func(name string, read, size int64) {
		if name == standardInput && isFile && term.IsTerminal(in) {
			reading.Close()
		}
		reading.Set(name, read, size)
	}
	return reading.Close
}
