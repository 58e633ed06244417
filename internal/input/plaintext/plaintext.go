// Package plaintext undoes what terminals, editors and PowerShell do to text on its way into a file.
package plaintext

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// NewReader returns the text as UTF-8 with \n for every line end, a space for
// every no-break space, and no byte-order mark or terminal escape sequence.
func NewReader(r io.Reader) io.Reader {
	buffered := bufio.NewReader(r)
	head, _ := buffered.Peek(2) // a failed read fails again, for the caller
	var decoder transform.Transformer
	switch {
	case len(head) < 2:
	case head[0] == 0xff && head[1] == 0xfe, head[0] != 0 && head[1] == 0:
		decoder = unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewDecoder()
	case head[0] == 0xfe && head[1] == 0xff, head[0] == 0 && head[1] != 0:
		decoder = unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewDecoder()
	}
	if decoder == nil {
		return transform.NewReader(buffered, cleaner{})
	}
	return transform.NewReader(buffered, transform.Chain(decoder, cleaner{}))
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

// longestSequence bounds an escape sequence, of which a window title is the longest.
const longestSequence = 512

var escapeSequence = regexp.MustCompile(`^\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\)|\([A-Z])`)

type cleaner struct{ transform.NopResetter }

func (cleaner) Transform(dst, src []byte, atEOF bool) (written, read int, err error) {
	for read < len(src) {
		if written == len(dst) {
			return written, read, transform.ErrShortDst
		}
		b, size, keep := src[read], 1, true
		if b == '\r' || b == 0x1b || b == 0xc2 || b == 0xef {
			if !atEOF && len(src)-read < longestSequence {
				return written, read, transform.ErrShortSrc
			}
			b, size, keep = replace(src[read:min(len(src), read+longestSequence)])
		}
		if read += size; keep {
			dst[written] = b
			written++
		}
	}
	return written, read, nil
}

// replace says how many bytes at the front go, and which byte stands for them, if any.
func replace(text []byte) (b byte, size int, keep bool) {
	switch {
	case bytes.HasPrefix(text, []byte("\r\n")), bytes.HasPrefix(text, []byte("\r\r\n")):
		return 0, 1, false
	case text[0] == '\r':
		return '\n', 1, true
	case bytes.HasPrefix(text, []byte("\u00a0")):
		return ' ', len("\u00a0"), true
	case bytes.HasPrefix(text, []byte("\ufeff")):
		return 0, len("\ufeff"), false
	case text[0] == 0x1b:
		if sequence := escapeSequence.Find(text); sequence != nil {
			return 0, len(sequence), false
		}
	}
	return text[0], 1, true
}

var (
	// prompt is the front of a line such as "ops@bastion:~$ kubectl get pods", "[root@a ~]# " or "PS C:\> ".
	prompt = regexp.MustCompile(`^(?:\(\S+\) )?(?:` +
		`(?:\[[\w.-]+@[^\]]*\]|[\w.-]+@\S.*?|PS .*?|(?:ba|z)?sh-[\d.]+|[~/]\S*) ?[$#%>❯](?:\s|$)|[A-Z]:\\[^>]*>|[$%>❯➜λ](?:\s|$)|(?:kubectl|oc|k) [\w-])`)
	// chatter is what kubectl writes to standard error beside its output.
	chatter = regexp.MustCompile(`^(?:Warning: |[EIW]\d{4} \d\d:\d\d:)`)
)

// IsPrompt reports whether a line is a shell's prompt or a Markdown fence, which come along with pasted output.
func IsPrompt(line []byte) bool {
	return bytes.HasPrefix(line, []byte("```")) || bytes.HasPrefix(line, []byte("~~~")) || prompt.Match(line)
}

// IsChatter reports whether a line is a warning or a log line of kubectl's.
func IsChatter(line []byte) bool { return chatter.Match(line) }
