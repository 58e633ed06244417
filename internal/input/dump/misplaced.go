package dump

import (
	"fmt"
	"regexp"
	"strings"
)

var (
	// resourcesPath is where a pod has amounts, and index a position in a list.
	resourcesPath = regexp.MustCompile(`^/spec/(?:(?:initC|c)ontainers/\d+/resources/(?:limits|requests)|overhead)$`)
	index         = regexp.MustCompile(`/(\d+)\b`)
)

// Dotted turns the JSON Pointer /spec/tasks/0 into .spec.tasks[0].
func Dotted(pointer string) string {
	return strings.ReplaceAll(index.ReplaceAllString(pointer, "[$1]"), "/", ".")
}

// misplaced finds an extended resource in a manifest of one of Kubernetes' own kinds, where a slip of indentation would hide it.
func (p *parsed) misplaced(pod *Pod) error {
	if pod.Submitted || pod.Holds() {
		return nil
	}
	var search func(value any, path string) error
	search = func(value any, path string) error {
		if rest, inPod := strings.CutPrefix(path, pod.TemplatePath); inPod && (resourcesPath.MatchString(rest) || rest == "/spec/volumes") {
			return nil
		}
		list, _ := value.([]any)
		for i, item := range list {
			if err := search(item, fmt.Sprint(path, "/", i)); err != nil {
				return err
			}
		}
		fields, _ := value.(mapping)
		for _, key := range searched(fields) {
			if resourceName.MatchString(key) {
				return fmt.Errorf("%s has %.100s at %.200s, want it in a container's resources.limits: check the indentation", pod.Title(), key, Dotted(path)[1:])
			}
			if err := search(fields[key], path+"/"+key); err != nil {
				return err
			}
		}
		return nil
	}
	return search(decodeMapping(p.json)["spec"], "/spec")
}
