//go:build unix

package accelfit_test

import (
	"flag"
	"fmt"
	"html"
	"os"
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var update = flag.Bool("update", false, "redraw docs/demo.svg, which needs util-linux's script for a terminal")

const picture = "docs/demo.svg"

func TestThePictureShowsTheDemosOutput(t *testing.T) {
	if *update {
		coloured := mustShell(t, ".", `script -qec "go run ./cmd/accelfit demo" /dev/null`, "TERM=xterm", "NO_COLOR=")
		require.NoError(t, os.WriteFile(picture, []byte(draw(strings.ReplaceAll(coloured, "\r", ""))), 0o644))
	}
	var shown strings.Builder
	for _, line := range regexp.MustCompile(`<text.*</text>`).FindAllString(read(t, picture), -1) {
		shown.WriteString(html.UnescapeString(regexp.MustCompile(`<[^>]*>`).ReplaceAllString(line, "")) + "\n")
	}
	assert.Equal(t, mustShell(t, ".", "go run ./cmd/accelfit demo"), shown.String(), "run go test . -update")
}

// draw turns a terminal's text into SVG.
func draw(text string) string {
	const columnWidth, lineHeight, margin = 8.5, 19, 16
	styles := map[string]string{"1": `font-weight="bold"`, "2": `fill="#8b949e"`, "31": `fill="#ff7b72"`, "32": `fill="#7ee787"`, "33": `fill="#e3b341"`, "36": `fill="#79c0ff"`}
	styled := regexp.MustCompile("\x1b\\[([0-9]+)m([^\x1b]*)\x1b\\[0?m")
	var body strings.Builder
	lines, columns := strings.Split(strings.TrimSuffix(text, "\n"), "\n"), 0
	for i, line := range lines {
		columns = max(columns, utf8.RuneCountInString(styled.ReplaceAllString(line, "$2")))
		line = styled.ReplaceAllStringFunc(html.EscapeString(line), func(span string) string {
			parts := styled.FindStringSubmatch(span)
			return "<tspan " + styles[parts[1]] + ">" + parts[2] + "</tspan>"
		})
		fmt.Fprintf(&body, `<text x="%d" y="%d" xml:space="preserve">%s</text>`+"\n", margin, margin+lineHeight*(i+1)-5, line)
	}
	return fmt.Sprintf(`<svg xmlns="http://www.w3.org/2000/svg" width="%.0f" height="%d" font-family="Menlo, Consolas, DejaVu Sans Mono, monospace" font-size="14" fill="#e6edf3">`+
		"\n"+`<rect width="100%%" height="100%%" rx="8" fill="#0d1117"/>`+"\n%s</svg>\n", columnWidth*float64(columns)+2*margin, lineHeight*len(lines)+2*margin, body.String())
}
