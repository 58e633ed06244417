package explain

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/hami"
	"github.com/accelfit/accelfit/internal/cluster/snapshot"
	"github.com/accelfit/accelfit/internal/input/dump"
	"github.com/accelfit/accelfit/internal/wording"
)

// Waiting lists, by name, the pods that ask for cards and have no node, the manifests that ask for cards,
// and the submitted workloads that lack pods or have several waiting. An empty namespace means all.
func Waiting(s *snapshot.Snapshot, namespace string) (pods []*dump.Pod) {
	r := newRoster(s)
	for i := range s.Pods {
		p := &s.Pods[i]
		if needsNode(p) && (namespace == "" || p.Key.Namespace == namespace) && (WantsCards(s.Codec, p) || renamedCard(s, p) != "") && r.waits(p) {
			pods = append(pods, p)
		}
	}
	slices.SortStableFunc(pods, func(a, b *dump.Pod) int { return a.Key.Compare(b.Key) })
	return latestVersions(pods)
}

// waits takes a workload's edited manifest to stand for the pods that were made from the version before.
func (r roster) waits(p *dump.Pod) bool {
	switch {
	case p.Kind == "Pod":
		w := r.owner(p)
		return w == nil || w.Submitted || slices.ContainsFunc(w.Templates(), func(template *dump.Pod) bool { return r.madeFrom(p, template) })
	case !p.Submitted:
		return true
	case r.spokenFor(p):
		return false
	case p.Kind == "DaemonSet": // it has no number of replicas to fall short of
		return p.Refusal != dump.Remark{} || len(r.podsOf(idOf(p))) == 0
	default:
		return r.crewOf(p).needsJudging()
	}
}

func needsNode(p *dump.Pod) bool { return p.NodeName == "" && !p.Finished() && !p.Deleted }

// latestVersions takes a manifest and the waiting pod of its name for one object, as when someone tries a fix.
func latestVersions(sorted []*dump.Pod) (pods []*dump.Pod) {
	for _, p := range sorted {
		if last := len(pods) - 1; last >= 0 && pods[last].Key == p.Key && pods[last].Kind == p.Kind && pods[last].Submitted != p.Submitted {
			pods = pods[:last]
		}
		pods = append(pods, p)
	}
	return pods
}

// Named is [Find] that also takes a PodGroup's name, for its members.
func Named(s *snapshot.Snapshot, name, namespace string) ([]*dump.Pod, error) {
	found, err := Find(s, name, namespace)
	if err == nil {
		return []*dump.Pod{found}, nil
	}
	var groups []dump.Pod
	for _, g := range s.Groups {
		groups = append(groups, dump.Pod{Kind: "PodGroup", Pod: hami.Pod{Key: g.Key}})
	}
	if group, _ := Find(&snapshot.Snapshot{Pods: groups, Codec: s.Codec}, name, namespace); group != nil {
		return members(s, group.Key)
	}
	return nil, err
}

// Find returns the pod or workload that a name means: NAME, NAMESPACE/NAME, KIND/NAME or NAMESPACE/KIND/NAME.
// A name without a namespace is looked for in the given one, or else in default and then everywhere.
func Find(s *snapshot.Snapshot, name, namespace string) (*dump.Pod, error) {
	parts := strings.Split(name, "/")
	last := parts[len(parts)-1]
	type reading struct{ namespace, kind string }
	var readings []reading
	home := allocator.Key{Namespace: namespace}.Normal().Namespace
	switch len(parts) {
	case 1:
		readings = []reading{{home, ""}, {namespace, ""}}
	case 2:
		readings = []reading{{parts[0], ""}, {home, parts[0]}, {namespace, parts[0]}}
	case 3:
		readings = []reading{{parts[0], parts[1]}}
	}
	var namesakes []*dump.Pod
	for i := range s.Pods {
		if s.Pods[i].Key.Name == last {
			namesakes = append(namesakes, &s.Pods[i])
		}
	}
	for _, r := range readings {
		matches := slices.DeleteFunc(slices.Clone(namesakes), func(p *dump.Pod) bool {
			return r.namespace != "" && p.Key.Namespace != r.namespace || r.kind != "" && !p.IsKind(r.kind)
		})
		if len(matches) > 0 {
			return choose(matches)
		}
	}
	return nil, notFound(s, name, namesakes)
}

// choose prefers a pod that waits, then a workload, then a pod that runs, and of equals the one given last.
func choose(matches []*dump.Pod) (*dump.Pod, error) {
	if all := keys(matches); len(all) > 1 {
		return nil, fmt.Errorf("several namespaces have that name: say which of %s", wording.Some(all, 5))
	}
	slices.Reverse(matches)
	return slices.MaxFunc(matches, func(a, b *dump.Pod) int { return cmp.Compare(likelihood(a), likelihood(b)) }), nil
}

// likelihood is higher for the namesake that someone is likelier to ask about.
func likelihood(p *dump.Pod) int {
	switch {
	case p.Kind == "Pod" && needsNode(p):
		return 3
	case p.Kind != "Pod":
		return 2
	case p.Holds():
		return 1
	default:
		return 0
	}
}

func keys(pods []*dump.Pod) []string {
	names := make([]string, len(pods))
	for i, p := range pods {
		names[i] = p.Key.String()
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func notFound(s *snapshot.Snapshot, name string, namesakes []*dump.Pod) error {
	if len(namesakes) > 0 {
		return fmt.Errorf("the input has no pod %s. Did you mean %s?", name, wording.Some(keys(namesakes), 3))
	}
	if waiting := Waiting(s, ""); len(waiting) > 0 {
		return fmt.Errorf("the input has no pod %s. These wait for cards: %s", name, wording.Some(keys(waiting), 3))
	}
	return fmt.Errorf("the input has no pod %s", name)
}
