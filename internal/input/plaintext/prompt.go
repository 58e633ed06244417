package plaintext

import (
	"bytes"
	"regexp"
)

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
