package podadvice

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/accelfit/accelfit/advice"
	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/hami"
)

// editor makes one advice's changes in a copy of the pod, and records them as a patch and in words.
type editor struct {
	query  *Query
	advice advice.Advice
	pod    hami.Pod
	patch  []Operation
	said   []string
}

func newEditor(q *Query, a advice.Advice) *editor {
	pod := q.Pod
	pod.InitContainers, pod.Containers = slices.Clone(pod.InitContainers), slices.Clone(pod.Containers)
	return &editor{query: q, advice: a, pod: pod}
}

// follow reports false if a change has no spelling in a pod.
func (e *editor) follow() bool {
	for _, c := range e.advice.Changes {
		if !e.change(c) {
			return false
		}
	}
	e.keepCores()
	return true
}

func (e *editor) change(c advice.Change) bool {
	names := e.query.names(c.Kind)
	switch c.Field {
	case advice.Memory:
		return e.lower(c, names.Memory, c.From/max(names.MemoryFactor, 1), c.To/max(names.MemoryFactor, 1))
	case advice.MemoryPercent:
		return e.lower(c, names.MemoryPercent, c.From, c.To)
	case advice.Cores:
		return e.lower(c, names.Cores, c.From, c.To)
	case advice.Count:
		return e.lowerCount(c, names.Count)
	case advice.Profile: // a pod names a profile only by its slices
		return e.lower(c, names.Count, 0, e.grant(c).Resources.Slots)
	case advice.HostCPU:
		return e.lowerHost(hostCPU, c.To)
	case advice.HostMemory:
		return e.lowerHost(hostMemory, c.To)
	case advice.Exclusive:
		return e.dropMutex()
	}
	key := map[advice.Field]string{
		advice.Models: names.Models, advice.AvoidModels: names.AvoidModels, advice.IDs: names.IDs, advice.AvoidIDs: names.AvoidIDs,
		advice.Modes: names.Mode, advice.AnyProfile: names.Mode, advice.SameNUMA: names.SameNUMA,
	}[c.Field]
	if c.Field == advice.AvoidModels || c.Field == advice.AvoidIDs {
		return e.trim(key, c.Dropped)
	}
	return e.remove(key)
}

// container returns the container at a position of the request, where init containers come first, and its path.
func (e *editor) container(at int) (*hami.Container, string) {
	if inits := len(e.pod.InitContainers); at >= inits {
		return &e.pod.Containers[at-inits], fmt.Sprintf("/spec/containers/%d/resources", at-inits)
	}
	return &e.pod.InitContainers[at], fmt.Sprintf("/spec/initContainers/%d/resources", at)
}

// within names the container, unless it is the only one.
func (e *editor) within(c *hami.Container) string {
	if len(e.pod.InitContainers)+len(e.pod.Containers) == 1 {
		return ""
	}
	return " in container " + c.Name
}

func (e *editor) grant(c advice.Change) allocator.Grant {
	container, _ := e.container(c.Container)
	for _, g := range e.advice.Allocation.Grants {
		if g.Container == container.Name && g.Kind == c.Kind {
			return g
		}
	}
	return allocator.Grant{}
}

func (e *editor) lower(c advice.Change, resource string, from, to int64) bool {
	container, _ := e.container(c.Container)
	value := strconv.FormatInt(to, 10)
	old := e.setResource(c.Container, resource, value)
	if c.From == 0 && c.Field == advice.Memory {
		old = "a whole card"
	}
	text := fmt.Sprintf("lower %s from %s to %s%s", resource, cmp.Or(old, fmt.Sprint("the default ", from)), value, e.within(container))
	profile := e.grant(c).Profile
	// A profile without a figure is a way of sharing, and no size.
	if strings.ContainsAny(profile, "0123456789") && c.Field != advice.Count && c.Field != advice.Cores {
		text += " (profile " + profile + ")"
	}
	e.said = append(e.said, text)
	return resource != ""
}

// lowerCount also lowers the resources that some kinds state as a sum over the cards.
func (e *editor) lowerCount(c advice.Change, count string) bool {
	container, _ := e.container(c.Container)
	wanted := e.query.Codec.CountResources(e.advice.Allocation.Request.Containers[c.Container].Demands[c.Demand])
	if _, counted := wanted[count]; counted {
		e.lower(c, count, c.From, c.To)
	}
	for _, resource := range slices.Sorted(maps.Keys(wanted)) {
		stated := cmp.Or(container.Limits[resource], container.Requests[resource])
		if value := strconv.FormatInt(wanted[resource], 10); stated != "" && stated != value && resource != count {
			e.setResource(c.Container, resource, value)
			e.said = append(e.said, fmt.Sprintf("change %s from %s to %s%s", resource, stated, value, e.within(container)))
		}
	}
	return true
}

// setResource keeps limits and requests equal, as Kubernetes demands of such resources. It returns what was there.
func (e *editor) setResource(at int, resource, value string) (old string) {
	c, path := e.container(at)
	old = cmp.Or(c.Limits[resource], c.Requests[resource])
	_, limited := c.Limits[resource]
	_, requested := c.Requests[resource]
	if limited || !requested {
		e.set(&c.Limits, path+"/limits", resource, value)
	}
	if requested {
		e.set(&c.Requests, path+"/requests", resource, value)
	}
	return old
}

// keepCores spells out the cores of a container whose default an edit of its memory has changed.
func (e *editor) keepCores() {
	read, err := e.query.request(e.pod)
	if err != nil {
		return // the check of the patch refuses it
	}
	for i, wanted := range e.advice.Allocation.Request.Containers {
		for j, d := range wanted.Demands {
			if got := read.Containers[i].Demands; j < len(got) && got[j].Cores != d.Cores {
				resource := e.query.names(d.Kind).Cores
				container, _ := e.container(i)
				e.setResource(i, resource, strconv.FormatInt(d.Cores, 10))
				e.said = append(e.said, fmt.Sprintf("set %s to %d%s (to keep what it has by default)", resource, d.Cores, e.within(container)))
			}
		}
	}
}

const annotationsPath = "/metadata/annotations"

func (e *editor) remove(key string) bool {
	old, ok := e.pod.Annotations[key]
	if !ok {
		_, ok = e.query.Pod.Annotations[key] // two kinds may share it
		return ok
	}
	e.pod.Annotations = maps.Clone(e.pod.Annotations)
	delete(e.pod.Annotations, key)
	e.record("remove", annotationsPath+"/"+escape(key), nil)
	e.said = append(e.said, fmt.Sprintf("remove the annotation %s (%s)", key, abridge(list(old))))
	return true
}

// trim takes entries out of an annotation's list.
func (e *editor) trim(key string, entries []string) bool {
	kept := slices.DeleteFunc(list(e.pod.Annotations[key]), func(entry string) bool { return slices.Contains(entries, entry) })
	if len(kept) == 0 {
		return e.remove(key)
	}
	e.set(&e.pod.Annotations, annotationsPath, key, strings.Join(kept, ","))
	e.said = append(e.said, fmt.Sprintf("take %s out of the annotation %s", abridge(entries), key))
	return true
}

// dropMutex names another policy if none is left, since mutex may be the scheduler's default too.
func (e *editor) dropMutex() bool {
	policies := list(e.pod.Annotations[hami.CardPolicyKey])
	if len(policies) > 1 {
		return e.trim(hami.CardPolicyKey, []string{string(allocator.Mutex)})
	}
	e.set(&e.pod.Annotations, annotationsPath, hami.CardPolicyKey, string(allocator.SpreadCards))
	e.said = append(e.said, "set the annotation "+hami.CardPolicyKey+" to spread in place of mutex")
	return true
}

// set edits a copy of the map. An empty one is added whole, since the object may lack it.
func (e *editor) set(entries *map[string]string, path, key, value string) {
	switch _, present := (*entries)[key]; {
	case len(*entries) == 0:
		e.record("add", path, map[string]string{key: value})
	case present:
		e.record("replace", path+"/"+escape(key), value)
	default:
		e.record("add", path+"/"+escape(key), value)
	}
	edited := map[string]string{}
	maps.Copy(edited, *entries)
	edited[key], *entries = value, edited
}

func (e *editor) record(op, path string, value any) {
	e.patch = append(e.patch, Operation{op, path, value})
}

var escape = strings.NewReplacer("~", "~0", "/", "~1").Replace

func list(text string) (entries []string) {
	for entry := range strings.SplitSeq(text, ",") {
		entries = append(entries, strings.TrimSpace(entry))
	}
	return slices.DeleteFunc(entries, func(entry string) bool { return entry == "" })
}
