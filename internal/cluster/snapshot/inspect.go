package snapshot

import (
	"maps"
	"slices"

	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/internal/input/dump"
	"github.com/accelfit/accelfit/internal/wording"
)

func (s *Snapshot) inspect(d *dump.Dump) {
	for _, gap := range d.Unread {
		s.warn(Warning{}, "%s", gap)
	}
	if len(s.Nodes) == 0 {
		s.warn(Warning{}, "the input has no nodes: add a dump of the cluster with another -f, or the current cluster with --live")
	} else if len(s.missing) > 0 {
		var names []string
		for _, key := range slices.SortedFunc(maps.Keys(s.missing), allocator.Key.Compare) {
			names = append(names, key.Name)
		}
		s.warn(Warning{}, "pods hold cards on nodes that are not in the input: %s", wording.Some(names, 3))
	}
	in := inspection{s, newVocabulary(s)}
	if in.lacksPods() {
		s.warn(Warning{}, "the input seems to lack pods, since it has not even a device plugin's. The cards of those that it lacks are taken to be free: "+
			"save every namespace, with kubectl get nodes,pods,resourcequotas -A -o yaml")
	}
	for i := range s.Pods {
		for _, p := range s.Pods[i].Templates() {
			if !p.Finished() {
				in.pod(p)
			}
		}
	}
	in.neverStarted()
	for use := range s.Engine.Nodes() {
		in.node(&use)
	}
	for i := range d.Quotas {
		in.quota(&d.Quotas[i])
	}
	if len(d.Others) > 0 {
		s.warn(Warning{}, "objects of these kinds play no part, and were passed over: %s", wording.Some(slices.Sorted(maps.Keys(d.Others)), 6))
	}
	if len(d.SkippedFiles) > 0 {
		s.warn(Warning{}, "these files hold no Kubernetes object, and were passed over: %s", wording.Some(d.SkippedFiles, 3))
	}
}

// inspection runs the rules that warn of what is silently broken. Each has a line in docs/troubleshooting.md.
type inspection struct {
	*Snapshot
	words *vocabulary
}

// warner takes a rule's warning about the object that the rule was given.
type warner func(format string, args ...any)

func (s *Snapshot) about(object Warning) warner {
	return func(format string, args ...any) { s.warn(object, format, args...) }
}

// configHint ends a warning whose cause may be a device configuration that the command was not given.
const configHint = "Give HAMi's device configuration with --device-config-file"
