// Package dump reads the nodes, pods, workloads and quotas of kubectl's output and of manifests.
package dump

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/hami"
	"github.com/accelfit/accelfit/internal/cluster/noderules"
	"github.com/accelfit/accelfit/internal/cluster/podrules"
	"github.com/accelfit/accelfit/internal/input/manifest"
	"github.com/accelfit/accelfit/internal/input/plaintext"
)

// maxObjects is over three times the pods that Kubernetes supports in a cluster.
const maxObjects = 500_000

// Dump gathers the objects of any number of sources. One that is given twice counts once, as it was given last.
type Dump struct {
	// Namespace goes to the pods, workloads and quotas that name none. Empty means default.
	Namespace string
	// Progress, if set, is told how many bytes of a source have been read. The size is 0 where it is not known.
	Progress func(source string, read, size int64)

	Nodes       []Node
	Pods        []Pod
	Quotas      []Quota
	Namespaces  []Namespace
	LimitRanges []LimitRange
	Budgets     []Budget
	Groups      []Group
	// PriorityClasses take effect in [Dump.GivePriorities].
	PriorityClasses []PriorityClass
	// DeviceConfigs are the ConfigMaps that hold a device configuration.
	DeviceConfigs []DeviceConfig
	// Unread says what could not be read of a live cluster, and what follows from that.
	Unread []string
	// Others counts, by kind, the objects that play no part in placement.
	Others map[string]int
	// SkippedFiles are those of a folder that hold no Kubernetes object.
	SkippedFiles []string

	positions map[identity]int
	originals map[identity]*Pod
	objects   int
}

type identity struct {
	kind string
	key  allocator.Key
	uid  string
}

// Origin is where an object came from.
type Origin struct {
	Source string
	// Fault is set when a field has the wrong type. The other fields have been read.
	Fault error
}

// Blame puts the source before an error about the object.
func (o Origin) Blame(err error) error { return fmt.Errorf("%s: %w", o.Source, err) }

// Node is a Node.
type Node struct {
	Origin
	hami.Node
	Rules noderules.Node
	// HasKubelet tells a real node from one that was written down.
	HasKubelet bool
}

// Pod is a Pod, or the template of a workload under the workload's name.
type Pod struct {
	Origin
	hami.Pod
	Rules noderules.Rules
	Facts podrules.Facts
	// Kind is "Pod", or the workload's.
	Kind               string
	Submitted, Deleted bool
	Gates              []string
	// Owners names the workloads that made it.
	Owners []Owner
	Ties   podrules.Ties
	// Controlled is set if an owner would make it again, and Unready if its status says that it is not ready.
	Controlled, Unready bool
	// NeverPreempts is its preemptionPolicy. PriorityUnknown is set for a new pod whose PriorityClass the input lacks.
	NeverPreempts, PriorityUnknown bool
	// Created is its creationTimestamp, which sorts as text.
	Created string

	// Refusal is why its status says that it is not scheduled, is not admitted, or cannot create its pods.
	Refusal Remark
	// StartFailure is why the kubelet has not started it.
	StartFailure Remark
	// Queue is Kueue's, and Claims names its DRA resource claims.
	Queue  string
	Claims []string
	Traits Traits
	// PinnedTo is the nodeName of a template or manifest, and Nominated the node on which a scheduler has made room for a waiting pod.
	PinnedTo, Nominated string

	Workload
	// Part names a template among its workload's others, and Replicas counts the pods that it is to have at once.
	Part     string
	Replicas int
	// TemplatePath is the JSON Pointer from a workload to its template, and Shape is what stands there.
	TemplatePath string
	Shape        Shape
}

// Title gives "pod default/train", or "deployment default/web".
func (p *Pod) Title() string { return strings.ToLower(p.Kind) + " " + p.Key.String() }

// DeviceConfig is a ConfigMap with the key device-config.yaml.
type DeviceConfig struct {
	Origin
	Key  allocator.Key
	Text string
}

// Read adds the objects of one source. An error names the source and the line.
func (d *Dump) Read(source string, r io.Reader) error { return d.read(source, 0, r) }

func (d *Dump) read(source string, size int64, r io.Reader) error {
	before := d.objects
	var unnamed []*parsed // items that take their kind from their List, as in a PodList
	inList := false
	namespace := d.Namespace
	decode := func(raw manifest.Object) (*parsed, error) { return parse(raw, source, namespace) }
	err := manifest.Decode(plaintext.NewReader(d.watched(source, size, r)), decode, func(p *parsed) error {
		if d.objects++; d.objects > maxObjects {
			return fmt.Errorf("over %d objects", maxObjects)
		}
		itemKind, isList := strings.CutSuffix(p.Kind, "List")
		afterItems := inList
		switch inList = p.item; {
		case afterItems && !p.item && p.Kind == "":
			return errors.New("a List has no kind after its items: is the file cut short?")
		case p.item && p.Kind == "" && p.Metadata.Name != "":
			unnamed = append(unnamed, p)
			return nil
		case p.item && isList && p.Metadata.Name == "":
			return fmt.Errorf("line %d: a List is nested in a List", p.line)
		case p.item || !isList && len(unnamed) == 0:
			return d.add(p)
		}
		items := unnamed
		unnamed = nil
		return d.addAll(items, itemKind)
	})
	if err == nil {
		err = d.addAll(unnamed, "")
	}
	if err == nil && d.objects == before {
		err = ErrEmpty
	}
	if err != nil {
		return fmt.Errorf("%s: %w", source, err)
	}
	return nil
}

// ErrEmpty is matched when a source holds no object at all.
var ErrEmpty = errors.New("it is empty: save the cluster with kubectl get nodes,pods,resourcequotas -A -o yaml")

var errNoKind = errors.New("an object has no kind: is this the output of kubectl get -o yaml or -o json?")

func (d *Dump) addAll(items []*parsed, kind string) error {
	for _, item := range items {
		item.Kind = kind
		if err := d.add(item); err != nil {
			return err
		}
	}
	return nil
}

var (
	coreKinds = []string{"Node", "Pod", "ResourceQuota", "Namespace", "LimitRange"}
	kindForm  = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9]*$`)
)

// knownKind returns the kind as Kubernetes spells it, or nothing. Other API groups have a Node or a Job of their own.
func (o *object) knownKind() string {
	kinds := builtInWorkloads
	if o.ownTemplate().body == nil {
		kinds = nil
	}
	if !strings.Contains(o.APIVersion, "/") {
		kinds = slices.Concat(coreKinds, kinds)
	}
	if at := slices.IndexFunc(kinds, func(kind string) bool { return strings.EqualFold(kind, o.Kind) }); at >= 0 {
		return kinds[at]
	}
	return ""
}

func (d *Dump) add(p *parsed) error {
	kind := p.knownKind()
	switch {
	case p.Kind == "":
		return fmt.Errorf("line %d: %w", p.line, errNoKind)
	case !kindForm.MatchString(p.Kind):
		return fmt.Errorf("line %d: kind is %.60q, want one such as Node or Pod", p.line, p.Kind)
	case kind == "":
		return d.addOther(p)
	}
	p.Kind = kind
	if err := p.checkNamed(); err != nil {
		return err
	}
	switch key := p.Metadata.key(d.Namespace); kind {
	case "Node":
		n := p.node(p.origin("node " + p.Metadata.key("").Short()))
		put(d, &d.Nodes, identity{kind, n.Key, ""}, n)
	case "ResourceQuota":
		put(d, &d.Quotas, identity{kind, key, ""}, p.quota(key))
	case "Namespace":
		put(d, &d.Namespaces, identity{kind, p.Metadata.key(""), ""}, Namespace{p.origin("namespace " + key.Name), key.Name, p.Metadata.Labels.strings()})
	case "LimitRange":
		put(d, &d.LimitRanges, identity{kind, key, ""}, p.limitRange(key))
	case "Pod":
		d.addBuiltIn(p, *p.ownPod(d.Namespace))
	default:
		d.addWorkload(p, identity{kind, key, ""})
	}
	return nil
}

// addWorkload takes one of Kubernetes' own, as a change to the submitted one of its name if that came before.
func (d *Dump) addWorkload(p *parsed, id identity) {
	original := d.originals[id]
	if original != nil && (p.Kind == "Deployment" || p.Kind == "StatefulSet") { // kubectl apply keeps the number, which an autoscaler may have set
		p.Spec.Replicas = cmp.Or(p.Spec.Replicas, &original.Replicas)
	}
	w := p.workload([]template{p.ownTemplate()}, nil, d.Namespace)
	if w.Original = original; original == nil && w.Submitted {
		if d.originals == nil {
			d.originals = map[identity]*Pod{}
		}
		d.originals[id] = &w
	}
	d.addBuiltIn(p, w)
}

func (p *parsed) checkNamed() error {
	if p.Metadata.Name == "" && p.Metadata.GenerateName == "" {
		return fmt.Errorf("line %d: a %s has no metadata.name", p.line, p.Kind)
	}
	return nil
}

func (d *Dump) addBuiltIn(p *parsed, pod Pod) {
	if pod.Fault == nil {
		pod.Fault = p.misplaced(&pod)
	}
	d.addPod(p, pod)
}

func (d *Dump) addPod(p *parsed, pod Pod) {
	if p.Metadata.Name == "" { // each use of a generateName makes another object
		pod.UID += fmt.Sprint(" ", len(d.Pods))
	}
	id := identity{pod.Kind, pod.Key, pod.UID}
	if at, again := d.positions[id]; again && pod.Kind != "Pod" { // one that was saved and edited keeps its UID, and is a manifest
		unchanged := d.Pods[at].Submitted && slices.EqualFunc(d.Pods[at].Templates(), pod.Templates(), sameTemplate)
		for _, template := range pod.Templates() {
			template.Submitted = unchanged
		}
	}
	put(d, &d.Pods, id, pod)
}

func sameTemplate(a, b *Pod) bool {
	return slices.Equal(a.Traits, b.Traits) && reflect.DeepEqual(a.Containers, b.Containers) && reflect.DeepEqual(a.Rules, b.Rules)
}

// addOther takes an object of a kind whose shape we do not know, for the pods or the device configuration in it.
func (d *Dump) addOther(p *parsed) error {
	if err := p.checkNamed(); err != nil && (p.Kind == "PriorityClass" || p.Kind == "PodGroup") { // it would be that of every pod that names none
		return err
	}
	key := p.Metadata.key(d.Namespace)
	switch p.Kind {
	case "PodDisruptionBudget":
		put(d, &d.Budgets, identity{p.Kind, key, ""}, p.budget(key))
		return nil
	case "PriorityClass":
		put(d, &d.PriorityClasses, identity{p.Kind, p.Metadata.key(""), ""}, p.priorityClass())
		return nil
	case "PodGroup": // one that waits is a workload too
		put(d, &d.Groups, identity{"group", key, ""}, p.group(key))
		if p.Status.refusal() == (Remark{}) {
			return nil
		}
	}
	if text := p.deviceConfig(); text != "" {
		put(d, &d.DeviceConfigs, identity{p.Kind, key, ""}, DeviceConfig{Origin{Source: p.source}, key, text})
		return nil
	}
	if found := findTemplates(p.Kind, p.json); len(found.templates)+len(found.mentions) > 0 || p.Kind == "PodGroup" {
		if err := p.checkNamed(); err != nil {
			return err
		}
		p.err = found.err // its fields need not have the types of their namesakes in the kinds that we know
		if IsBuiltIn(p.Kind) && !strings.Contains(p.APIVersion, ".") {
			p.err = fmt.Errorf("%s %s has no pod template where its kind has it: check the indentation", strings.ToLower(p.Kind), key)
		}
		d.addPod(p, p.workload(found.templates, found.mentions, d.Namespace))
		return nil
	}
	if d.Others == nil {
		d.Others = map[string]int{}
	}
	d.Others[p.Kind]++
	return nil
}

// deviceConfig passes over Volcano's ConfigMap, which has the same key and configures another scheduler.
func (p *parsed) deviceConfig() string {
	var configMap struct{ Data texts }
	if p.Kind != "ConfigMap" || strings.HasPrefix(string(p.Metadata.Name), "volcano") || json.Unmarshal(p.json, &configMap) != nil {
		return ""
	}
	return string(configMap.Data["device-config.yaml"])
}

// Owner is a workload in its pod's namespace.
type Owner = podrules.Owner

func put[T any](d *Dump, list *[]T, id identity, item T) {
	if at, ok := d.positions[id]; ok {
		(*list)[at] = item
		return
	}
	if d.positions == nil {
		d.positions = map[identity]int{}
	}
	d.positions[id] = len(*list)
	if len(*list) == cap(*list) {
		*list = slices.Grow(*list, len(*list)) // a Pod is large, and append would copy each five times
	}
	*list = append(*list, item)
}

func (p *parsed) origin(title string) Origin {
	return Origin{p.source, manifest.NameMismatch(title, p.err)}
}
