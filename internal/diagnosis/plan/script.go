package plan

import (
	"encoding/json"
	"fmt"
	"net/url"
	"regexp"
	"strings"

	"github.com/accelfit/accelfit/allocator"
)

// script evicts through the API, since kubectl delete would pass over the disruption budgets.
// A shell reads all of a subshell before it runs any, so a pause cannot take a pasted line for its answer.
func (r *Result) script(flags []string) (lines []string) {
	kubectl := "kubectl "
	for _, flag := range flags {
		kubectl += quote(flag) + " "
	}
	onNodes := func(verb string, nodes []allocator.Key) {
		for _, node := range nodes {
			name := quote(node.Name)
			if strings.HasPrefix(node.Name, "-") {
				name = "-- " + name
			}
			lines = append(lines, kubectl+verb+" "+name)
		}
	}
	onNodes("cordon", r.Cordon)
	if len(r.Moves) == 0 {
		return lines
	}
	for i, m := range r.Moves {
		path := "/api/v1/namespaces/" + url.PathEscape(m.Pod.Namespace) + "/pods/" + url.PathEscape(m.Pod.Name) + "/eviction"
		lines = append(lines, "printf %s "+quote(m.eviction())+" | "+kubectl+"create -f - --raw "+quote(path))
		if last := i+1 == len(r.Moves); last && len(r.Uncordon) > 0 || !last && r.Moves[i+1].Step != m.Step {
			lines = append(lines, fmt.Sprintf("echo; echo 'Step %d: press Enter once what was evicted is gone, and its replacement is ready'; read -r line </dev/tty", m.Step))
		}
	}
	onNodes("uncordon", r.Uncordon)
	return append(append([]string{"(set -e"}, lines...), ")")
}

// eviction states the UID, since a StatefulSet's next pod has the same name, and a script may be old or pasted twice.
func (m Move) eviction() string {
	name, _ := json.Marshal(m.Pod.Name) // a string always encodes
	body := fmt.Sprintf(`{"apiVersion":"policy/v1","kind":"Eviction","metadata":{"name":%s}`, name)
	if m.UID != "" {
		uid, _ := json.Marshal(m.UID)
		body += fmt.Sprintf(`,"deleteOptions":{"preconditions":{"uid":%s}}`, uid)
	}
	return body + "}"
}

var plainWord = regexp.MustCompile(`^[\w./-][\w./=-]*$`)

func quote(word string) string {
	if plainWord.MatchString(word) {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}
