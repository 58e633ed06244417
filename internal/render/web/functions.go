package web

import (
	"encoding/json"
	"html/template"
	"strings"

	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/internal/diagnosis/podadvice"
	"github.com/accelfit/accelfit/internal/render/phrase"
	"github.com/accelfit/accelfit/internal/wording"
)

// functions are those that the templates call.
func functions() template.FuncMap {
	return template.FuncMap{
		"count": wording.Count[int], "sentence": wording.Sentence, "join": strings.Join, "some": wording.Some, "message": message, "splitAfter": strings.SplitAfter,

		"title": phrase.Title, "headline": phrase.Headline, "replicas": phrase.Replicas, "copies": phrase.Copies, "cut": phrase.Cut,
		"podGroup": phrase.PodGroup, "preemption": phrase.Preemption,
		"remedies": phrase.Remedies, "notesHeading": phrase.NotesHeading, "noAdvice": func() string { return phrase.NoAdvice },
		"deviceConfig": phrase.DeviceConfig, "failedChecks": phrase.FailedChecks, "story": phrase.Story, "refusals": phrase.Refusals,
		"cores": phrase.Cores, "largest": phrase.Largest, "stranded": phrase.Stranded,

		"link": link, "nodeLink": nodeLink, "podLink": podLink, "age": age, "causeTitle": causeTitle, "lookUp": lookUp, "patch": patch,
		"cell": cell, "allocated": allocated, "size": size, "describeNode": describeNode, "bar": newBar,
		"sum": usedAndAsked, "goals": goals, "changes": changes,
		"min": func(a, b int) int { return min(a, b) }, "minus": func(a, b int) int { return a - b },
		"amount": func(quota *int64) int64 { return *quota },
	}
}

// message gives an error no full stop after a question.
func message(err error) string { return strings.Replace(wording.Sentence(err.Error()), "?.", "?", 1) }

func nodeLink(node allocator.Key) string { return link("/node", "name", node.Short()) }

// podLink names the kind, since a workload may have its pod's name.
func podLink(pod allocator.Key, kind string) string {
	return link("/pod", "name", pod.Namespace+"/"+strings.ToLower(kind)+"/"+pod.Name)
}

// patch has an operation on each line, and no apostrophe, since it is pasted between two.
func patch(operations []podadvice.Operation) (string, error) {
	lines := make([]string, len(operations))
	for i, operation := range operations {
		line, err := json.Marshal(operation)
		if err != nil {
			return "", err
		}
		lines[i] = strings.ReplaceAll(string(line), "'", `\u0027`)
	}
	return "[" + strings.Join(lines, ",\n ") + "]", nil
}
