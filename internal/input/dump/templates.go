package dump

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/accelfit/accelfit/allocator"
)

const (
	maxTemplates = 64
	// maxReplicas keeps the product of two counts within 32 bits. It is far more than are placed.
	maxReplicas = 40_000
)

// Shape is the part of a pod that a workload spells out, as a JSON Pointer within a pod.
type Shape string

// The shapes.
const (
	WholePod     Shape = ""
	SpecAlone    Shape = "/spec"
	OneContainer Shape = "/spec/containers/0"
)

// Locate turns a JSON Pointer within a pod into one within the object. It reports false for a field that the object does not spell out so.
func (p *Pod) Locate(pointer string) (_ string, ok bool) {
	rest, ok := strings.CutPrefix(pointer, string(p.Shape))
	return p.TemplatePath + rest, ok
}

// template is one pod that a workload describes. Its fields go to those of [Pod].
type template struct {
	body       *object
	err        error
	part, path string
	shape      Shape
	replicas   int
}

// mapping is part of an object whose kind, and so whose shape, we do not know.
type mapping = map[string]any

var (
	// kindsWithoutPods name resources, or hold templates, and start nothing themselves.
	kindsWithoutPods = regexp.MustCompile(`(Queue|Quota|PodGroup|NodePool|Provisioner|Cohort|Runtime|Template|Policy|Class|Definition)$|^Resource`)
	// kindsInSteps run their templates one after another, in an order that we do not follow.
	kindsInSteps   = regexp.MustCompile(`Workflow$|^(Task|Pipeline)`)
	resourceName   = regexp.MustCompile(`^[a-z0-9.-]+\.[a-z]+/[\w.-]+$`)
	pointerEscapes = strings.NewReplacer("~", "~0", "/", "~1")
	// aboutLabels are the fields in which a name such as nvidia.com/gpu asks for nothing.
	aboutLabels = []string{"metadata", "labels", "annotations", "selector", "matchLabels", "nodeSelector", "tolerations", "taints", "affinity", "minResources"}
	// inherited are the fields of a pod's spec that some kinds put above a container that stands alone.
	inherited = []string{"nodeSelector", "tolerations", "affinity", "nodeName", "schedulerName", "resourceClaims"}
)

// finder looks for pods in the spec of an object of any kind.
type finder struct {
	onlyMentions bool
	templates    []template
	mentions     map[string]string
	err          error
}

// place is where the search stands.
type place struct {
	path, name string
	replicas   int
	// fault is in a number of replicas on the way here. It matters only if pods are found below.
	fault error
	// above are the mappings that enclose it, the object first.
	above []mapping
}

// findTemplates takes a mapping with containers for a pod's spec, and one with extended resources outside it for a container.
func findTemplates(kind string, raw []byte) (f finder) {
	if kindsWithoutPods.MatchString(kind) {
		return f
	}
	root := decodeMapping(raw)
	f.onlyMentions = kindsInSteps.MatchString(kind)
	f.visit(root["spec"], place{path: "/spec", replicas: 1, above: []mapping{root}})
	return f
}

func decodeMapping(raw []byte) (root mapping) {
	decoder := json.NewDecoder(bytes.NewReader(raw))
	decoder.UseNumber()
	_ = decoder.Decode(&root) // it has been read as an object with a kind
	return root
}

func (f *finder) visit(value any, at place) {
	switch v := value.(type) {
	case string:
		f.mention(v, at)
	case []any:
		for i, item := range v {
			next := at
			next.path = fmt.Sprint(at.path, "/", i)
			f.visit(item, next)
		}
	case mapping:
		if _, own := number(v["replicaCount"]); own { // a chart's component has its own, whatever the chart's
			at.replicas = 1
		}
		at.replicas, at.fault = min(at.replicas*copiesIn(v), maxReplicas), cmp.Or(at.fault, checkCopies(v, at.path))
		at.name = cmp.Or(word(v["groupName"]), word(v["name"]), at.name)
		if f.onlyMentions || !f.take(v, at) {
			f.visitFields(v, at)
		}
	}
}

// searched lists the keys under which a resource may be asked for. One that is longer than any name would be copied into every path below it.
func searched(m mapping) []string {
	const longestName = 317
	return slices.DeleteFunc(slices.Sorted(maps.Keys(m)), func(key string) bool { return len(key) > longestName || slices.Contains(aboutLabels, key) })
}

func (f *finder) visitFields(m mapping, at place) {
	above := append(slices.Clip(at.above), m)
	for _, key := range searched(m) {
		next := place{at.path + "/" + pointerEscapes.Replace(key), key, at.replicas, at.fault, above}
		if slices.Contains([]string{"spec", "template", "model"}, key) {
			next.name = at.name
		}
		if size, ok := number(m["size"]); ok && key == "workerTemplate" { // a LeaderWorkerSet's size counts the leader
			if m["leaderTemplate"] != nil {
				size = max(size-1, 0)
			}
			next.replicas = min(at.replicas*size, maxReplicas)
		}
		f.mention(key, at)
		f.visit(m[key], next)
	}
}

// take adds the mapping as a template if it is one.
func (f *finder) take(m mapping, at place) bool {
	t := template{body: &object{}, part: at.name, path: at.path, replicas: at.replicas}
	var body mapping
	switch spec, _ := m["spec"].(mapping); {
	case hasContainers(spec):
		body = m
	case hasContainers(m):
		body, t.shape = loosePod(maps.Clone(m), append(slices.Clip(at.above), m)), SpecAlone
	case hasExtendedResource(m):
		container := mapping{"name": cmp.Or(at.name, "main"), "resources": m["resources"], "securityContext": m["securityContext"]}
		body, t.shape = loosePod(mapping{"containers": []any{container}}, append(slices.Clip(at.above), m)), OneContainer
	default:
		return false
	}
	if len(f.templates) == maxTemplates {
		f.err = fmt.Errorf("it has over %d pod templates", maxTemplates)
		return true
	}
	text, _ := json.Marshal(body) // it was JSON
	t.err = cmp.Or(at.fault, json.Unmarshal(text, t.body))
	f.templates = append(f.templates, t)
	return true
}

// loosePod gathers a pod whose fields lie at several levels, as an InferenceService's do. The innermost wins.
func loosePod(spec mapping, levels []mapping) mapping {
	metadata := map[string]mapping{"labels": {}, "annotations": {}}
	for _, level := range levels {
		for _, key := range inherited {
			if level[key] != nil {
				spec[key] = level[key]
			}
		}
		own, _ := level["metadata"].(mapping)
		for key, gathered := range metadata {
			for _, holder := range []mapping{own, level} {
				values, _ := holder[key].(mapping)
				maps.Copy(gathered, values)
			}
		}
	}
	return mapping{"metadata": metadata, "spec": spec}
}

func hasContainers(m mapping) bool {
	list, _ := m["containers"].([]any)
	return len(list) > 0
}

func hasExtendedResource(m mapping) bool {
	resources, _ := m["resources"].(mapping)
	limits, _ := resources["limits"].(mapping)
	requests, _ := resources["requests"].(mapping)
	return slices.ContainsFunc(slices.AppendSeq(slices.Collect(maps.Keys(limits)), maps.Keys(requests)), resourceName.MatchString)
}

func (f *finder) mention(name string, at place) {
	if !resourceName.MatchString(name) || strings.Contains(name, "k8s.io/") || strings.Contains(name, "kubernetes.io/") || f.mentions[name] != "" {
		return
	}
	if f.mentions == nil {
		f.mentions = map[string]string{}
	}
	f.mentions[name] = at.path
}

// copiesIn is how many times a mapping repeats what it holds. One that scales from 0 by itself counts once.
func copiesIn(m mapping) int {
	copies := 1
	if least, ok := number(m["minReplicas"]); ok {
		copies = max(least, 1)
	}
	for _, key := range []string{"count", "instances", "replicaCount", "parallelism", "replicas"} {
		if n, ok := number(m[key]); ok {
			least, _ := number(m["minReplicas"])
			copies = max(n, least)
		}
	}
	if completions, ok := number(m["completions"]); ok { // a Job runs no more pods than it needs to end
		copies = min(copies, completions)
	}
	if hosts, ok := number(m["numOfHosts"]); ok {
		copies *= hosts
	}
	return min(copies, maxReplicas)
}

// checkCopies refuses a number of pods that would else be taken for 1.
func checkCopies(m mapping, path string) error {
	if _, ok := number(m["replicas"]); ok || m["replicas"] == nil {
		return nil
	}
	got, _ := json.Marshal(m["replicas"]) // it was JSON
	return &allocator.FieldError{Field: Dotted(path)[1:] + ".replicas", Got: fmt.Sprintf("%.40s", got), Want: "a whole number of 0 or more"}
}

func number(value any) (_ int, ok bool) {
	text, _ := value.(json.Number)
	n, err := text.Int64()
	return int(min(n, maxReplicas)), err == nil && n >= 0
}

func word(value any) string {
	text, _ := value.(string)
	return text
}
