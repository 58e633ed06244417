// Package plaintext undoes what terminals, editors and PowerShell do to text on its way into a file.
package plaintext

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/charmbracelet/x/ansi"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// NewReader returns the text with \n for every line end, a space for every no-break space, and no byte-order mark
// or terminal escape sequence. The input is UTF-8, or UTF-16 with a byte-order mark.
func NewReader(r io.Reader) io.Reader {
	pieces := bufio.NewScanner(transform.NewReader(bufio.NewReaderSize(r, pieceBytes), unicode.BOMOverride(transform.Nop)))
	pieces.Buffer(nil, pieceBytes)
	pieces.Split(cutPiece)
	return &reader{pieces: pieces}
}

// ErrTooLarge is matched when [ReadAll] meets its limit.
var ErrTooLarge = errors.New("the input is too large")

// ReadAll returns the text of [NewReader]. The limit, a whole number of MiB, is on the bytes before they are decoded.
func ReadAll(r io.Reader, limit int64) ([]byte, error) {
	raw, err := io.ReadAll(io.LimitReader(r, limit+1))
	if err != nil {
		return nil, err
	}
	if int64(len(raw)) > limit {
		return nil, fmt.Errorf("%w: over %d MiB", ErrTooLarge, limit>>20)
	}
	return io.ReadAll(NewReader(bytes.NewReader(raw)))
}

// pieceBytes is how much is cleaned at once. A dump may be one line of gigabytes.
const pieceBytes = 64 << 10

// cutPiece cuts after a line, or in a longer line after a comma, so that what is to be cleaned stays whole.
func cutPiece(data []byte, atEOF bool) (advance int, piece []byte, err error) {
	switch {
	case len(data) == pieceBytes:
		end := cmp.Or(bytes.LastIndexByte(data, '\n')+1, bytes.LastIndexByte(data, ',')+1, len(data))
		return end, data[:end], nil
	case atEOF && len(data) > 0:
		return len(data), data, nil
	default:
		return 0, nil, nil
	}
}

var errNotText = errors.New("it has NUL bytes, so it is not text, or is UTF-16 without a byte-order mark: save it as UTF-8")

// replacements are made in this order.
var replacements = [][2]string{{"\r\r\n", "\n"}, {"\r\n", "\n"}, {"\r", "\n"}, {"\u00a0", " "}, {"\ufeff", ""}}

type reader struct {
	pieces  *bufio.Scanner
	cleaned []byte
	// err follows what is cleaned.
	err error
}

func (r *reader) Read(p []byte) (int, error) {
	for len(r.cleaned) == 0 && r.err == nil {
		if r.pieces.Scan() {
			r.cleaned, r.err = clean(r.pieces.Bytes())
		} else {
			r.err = cmp.Or(r.pieces.Err(), io.EOF)
		}
	}
	if len(r.cleaned) == 0 {
		return 0, r.err
	}
	n := copy(p, r.cleaned)
	r.cleaned = r.cleaned[n:]
	return n, nil
}

// clean copies nothing of a piece that is clean already.
func clean(piece []byte) (cleaned []byte, _ error) {
	if bytes.IndexByte(piece, 0) >= 0 {
		return nil, errNotText
	}
	for _, pair := range replacements {
		if old := []byte(pair[0]); bytes.Contains(piece, old) {
			piece = bytes.ReplaceAll(piece, old, []byte(pair[1]))
		}
	}
	if bytes.IndexByte(piece, ansi.ESC) < 0 {
		return piece, nil
	}
	// Line by line, so that a sequence that is never closed takes no more than its own.
	for line := range strings.Lines(string(piece)) {
		if strings.Contains(line, "\x1b") {
			text := strings.TrimSuffix(line, "\n")
			line = ansi.Strip(text) + line[len(text):]
		}
		cleaned = append(cleaned, line...)
	}
	return cleaned, nil
}
