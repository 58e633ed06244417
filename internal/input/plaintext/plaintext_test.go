package plaintext

import (
	"bytes"
	"io"
	"strings"
	"testing"
	"testing/iotest"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestNewReader(t *testing.T) {
	for input, want := range map[string]string{
		"":                                  "",
		"a":                                 "a",
		"a\r\nb\rc\r\r\nd\r":                "a\nb\nc\nd\n",
		"\ufeffa\n\ufeffb":                  "a\nb",
		"kind:\u00a0Node © ﬁ":               "kind: Node © ﬁ",
		"\x1b[1;31ma\x1b[0m\x1b[K\x1b(B":    "a",
		"\x1b]0;title\aa\x1b]0;title\x1b\\": "a",
		"a\x1b]0;never closed\nb":           "a\nb",
		"caf\xe9 \x96 \x9bx":                "caf\xe9 \x96 \x9bx",
		"\xff\xfea\x00\r\x00\n\x00\xe9\x00": "a\né",
		"\xfe\xff\x00a":                     "a",
		strings.Repeat("ab\x1b[m\r\n", pieceBytes):    strings.Repeat("ab\n", pieceBytes),
		strings.Repeat("\x1b[1ma\x1b[m,", pieceBytes): strings.Repeat("a,", pieceBytes),
		strings.Repeat("a", 2*pieceBytes):             strings.Repeat("a", 2*pieceBytes),
	} {
		for _, r := range []io.Reader{strings.NewReader(input), iotest.OneByteReader(strings.NewReader(input))} {
			got, err := io.ReadAll(NewReader(r))
			require.NoError(t, err)
			assert.Equal(t, want, string(got))
		}
	}
}

func TestWhatIsNotTextIsNamed(t *testing.T) {
	for name, input := range map[string]string{
		"UTF-16LE without a mark": "a\x00b\x00",
		"UTF-16BE without a mark": "\x00a\x00b",
		"UTF-32":                  "\xff\xfe\x00\x00a\x00\x00\x00",
		"gzip":                    "\x1f\x8b\x08\x00",
		"UTF-16 after UTF-8":      strings.Repeat("a\n", pieceBytes) + "a\x00",
	} {
		_, err := ReadAll(strings.NewReader(input), 1<<20)
		assert.ErrorContains(t, err, "save it as UTF-8", name)
	}
}

func TestAFailedReadIsNotTheEnd(t *testing.T) {
	_, err := io.ReadAll(NewReader(io.MultiReader(strings.NewReader("kind: Node\n"), iotest.ErrReader(io.ErrClosedPipe))))
	assert.ErrorIs(t, err, io.ErrClosedPipe)
}

func TestReadAllStopsAtItsLimit(t *testing.T) {
	text, err := ReadAll(strings.NewReader(strings.Repeat("a", 1<<20)), 1<<20)
	require.NoError(t, err)
	assert.Len(t, text, 1<<20)
	_, err = ReadAll(strings.NewReader(strings.Repeat("a", 1<<20+1)), 1<<20)
	assert.ErrorIs(t, err, ErrTooLarge)
}

func TestIsPrompt(t *testing.T) {
	for _, line := range []string{"$ kubectl get po", "ops@bastion:~$ ", "ops@bastion:~$", "[root@a ~]# kubectl get po", "(venv) me@mac ~ % k get po",
		`PS C:\a b> kubectl get po`, `C:\work>kubectl get po`, "❯ kubectl get po", "bash-5.1$ ls", "kubectl get po", "```yaml"} {
		assert.True(t, IsPrompt([]byte(line)), line)
	}
	for _, line := range []string{"kind: List", "- apiVersion: v1", "# a comment", "owner: me@example.com # who", "kubectl: 1.34", `["a"]`, "default   18s   Warning"} {
		assert.False(t, IsPrompt([]byte(line)), line)
	}
}

func FuzzNewReader(f *testing.F) {
	f.Add("\ufeffa\r\r\n\x1b[1mb\u00a0\x1b]0;t\nc")
	f.Add("\xff\xfea\x00\r\x00\n\x00")
	f.Add("kind: Node\n")
	f.Fuzz(func(t *testing.T, input string) {
		text, err := ReadAll(strings.NewReader(input), 1<<20)
		if err != nil {
			return
		}
		require.False(t, bytes.ContainsAny(text, "\r\x00"), "%q", text)
		if utf8.ValidString(input) { // else an escape may be taken for the rest of a broken character
			require.NotContains(t, string(text), "\x1b")
		}
		if utf8.ValidString(input) && !strings.ContainsAny(input, "\r\x1b\u00a0\ufeff") {
			require.Equal(t, input, string(text), "clean text is left as it is")
		}
	})
}
