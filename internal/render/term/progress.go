package term

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/charmbracelet/x/ansi"
)

// statusLine is one line that is drawn over and over, and only on a terminal.
type statusLine struct {
	terminal io.Writer
	shown    string
}

func newStatusLine(w io.Writer) statusLine {
	if file, ok := w.(*os.File); !ok || !IsTerminal(file) {
		w = io.Discard
	}
	return statusLine{terminal: w}
}

func (s *statusLine) draw(text string) {
	if text != s.shown {
		fmt.Fprintf(s.terminal, "\r%s%*s", text, max(ansi.StringWidth(s.shown)-ansi.StringWidth(text), 0), "")
		s.shown = text
	}
}

func (s *statusLine) wipe() {
	if s.shown != "" {
		s.draw("")
		fmt.Fprint(s.terminal, "\r")
	}
}

const barWidth = 25

func bar(label string, done, total int64) string {
	percent := int(min(100*done/max(total, 1), 100))
	return fmt.Sprintf("%s [%-*s] %3d%%", label, barWidth, strings.Repeat("#", percent*barWidth/100), percent)
}

// Progress is a bar that is drawn only on a terminal.
type Progress struct {
	line  statusLine
	label string
	total int
}

// NewProgress starts a bar of total steps.
func NewProgress(w io.Writer, label string, total int) *Progress {
	return &Progress{newStatusLine(w), label, total}
}

// Show redraws the bar when its percentage changes.
func (p *Progress) Show(done int) { p.line.draw(bar(p.label, int64(done), int64(p.total))) }

// Clear wipes the bar.
func (p *Progress) Clear() { p.line.wipe() }

const (
	// patience is how long reading may take before anything is shown.
	patience = time.Second
	redraw   = 100 * time.Millisecond
	// nameWidth keeps the line from wrapping, after which it could not be drawn over.
	nameWidth = 20
)

// Reading shows on a terminal how far the input has been read, once that takes long. It does so while no byte arrives, too.
type Reading struct {
	mu         sync.Mutex
	line       statusLine
	timer      *time.Timer // nil once closed
	source     string
	read, size int64
}

// NewReading starts the clock. Call [Reading.Close] before anything else is printed.
func NewReading(w io.Writer) *Reading {
	r := &Reading{line: newStatusLine(w)}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.timer = time.AfterFunc(patience, r.tick)
	return r
}

// Set says how many bytes of a source have been read. The size is 0 where it is not known.
func (r *Reading) Set(source string, read, size int64) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.source, r.read, r.size = source, read, size
}

func (r *Reading) tick() {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.timer == nil {
		return
	}
	label := "Reading " + ansi.Truncate(Escape(filepath.Base(r.source)), nameWidth, "...")
	if r.size > 0 {
		r.line.draw(bar(label, r.read, r.size))
	} else {
		r.line.draw(fmt.Sprintf("%s: %d MiB", label, r.read>>20))
	}
	r.timer.Reset(redraw)
}

// Close wipes the line, and shows no more.
func (r *Reading) Close() {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.timer != nil {
		r.timer.Stop()
	}
	r.timer = nil
	r.line.wipe()
}
