package explain

import (
	"cmp"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/accelfit/accelfit/hami"
	"github.com/accelfit/accelfit/internal/amount"
	"github.com/accelfit/accelfit/internal/cluster/noderules"
	"github.com/accelfit/accelfit/internal/cluster/podrules"
	"github.com/accelfit/accelfit/internal/input/dump"
)

// madeFrom reports whether the pod has all that we read of the template.
func (r roster) madeFrom(p, template *dump.Pod) bool {
	return template.Traits.Within(p.Traits) && r.asksAlike(p, template) && hasTolerations(p, template) &&
		hasAmounts(p, template.Pod, func(name string) bool { return name == "cpu" || name == "memory" }) &&
		(template.Submitted || !needsNode(p) || waitsAlike(cmp.Or(template.Original, p), template))
}

// waitsAlike compares the other rules that may keep a pod waiting. One that a manifest lacks has been removed, to try a fix.
// Only the original template tells that from one that a webhook added.
func waitsAlike(p, manifest *dump.Pod) bool {
	have, want := &p.Facts, &manifest.Facts
	return maps.Equal(p.Rules.Selector, manifest.Rules.Selector) &&
		(manifest.Kind == "DaemonSet" || reflect.DeepEqual(p.Rules.Affinity, manifest.Rules.Affinity)) && // its controller writes each pod's
		reflect.DeepEqual(have.Affinity, want.Affinity) && reflect.DeepEqual(have.AntiAffinity, want.AntiAffinity) &&
		slices.Equal(have.Ports, want.Ports) && have.MustSpread == want.MustSpread &&
		slices.Contains([]string{"", have.PriorityClass}, want.PriorityClass) &&
		slices.Contains([]string{"", "default-scheduler", p.SchedulerName}, manifest.SchedulerName)
}

// hasTolerations leaves out those of Kubernetes' own taints, which it gives and rewrites.
func hasTolerations(p, template *dump.Pod) bool {
	return !slices.ContainsFunc(template.Rules.Tolerations, func(t noderules.Toleration) bool {
		return !strings.HasPrefix(t.Key, "node.kubernetes.io/") && !slices.Contains(p.Rules.Tolerations, t)
	})
}

// placedAlike reports whether the pod has the cards and the choice of nodes that the template states.
// Webhooks rewrite images and CPU, but to those they only add.
func (r roster) placedAlike(p, template *dump.Pod) bool {
	for key, value := range template.Rules.Selector {
		if p.Rules.Selector[key] != value {
			return false
		}
	}
	want := r.admitted(template, p.SchedulerName)
	return hasTolerations(p, template) && hasAmounts(p, want, podrules.IsExtended) && !slices.ContainsFunc(r.snapshot.Codec.PodKeys(), func(key string) bool {
		return want.Annotations[key] != "" && p.Annotations[key] != want.Annotations[key]
	})
}

// asksAlike compares the cards, with HAMi's defaults filled in.
func (r roster) asksAlike(p, template *dump.Pod) bool {
	demands := func(p hami.Pod) (all string) {
		request, _ := r.snapshot.Codec.Request(p) // a malformed one is like no pod that has cards
		for _, c := range request.Containers {
			if len(c.Demands) > 0 {
				all += encode(c.Demands)
			}
		}
		return all
	}
	have := demands(p.Pod)
	return have == demands(template.Pod) || have == demands(r.admitted(template, p.SchedulerName))
}

// admitted is the template with the limits that HAMi's webhook rewrites, such as Ascend's memory rounded up.
func (r roster) admitted(template *dump.Pod, scheduler string) hami.Pod {
	admission, _ := r.snapshot.Admit(template, scheduler) // one that it refuses stays as it is
	p := template.Pod
	p.Containers = slices.Clone(p.Containers)
	for i := 0; i < len(p.Containers) && len(admission.Containers) > 0; i++ {
		limits := map[string]string{}
		for name, stated := range p.Containers[i].Limits {
			limits[name] = cmp.Or(admission.Containers[len(p.InitContainers)+i].Limits[name], stated)
		}
		p.Containers[i].Limits, p.Containers[i].Requests = limits, nil
	}
	return p
}

// hasAmounts compares some of the amounts that the template's containers state, which the API server may have written another way.
func hasAmounts(p *dump.Pod, template hami.Pod, compared func(name string) bool) bool {
	same := func(have, want map[string]string) bool {
		for name := range want {
			if compared(name) && amount.Of(name, have[name]) != amount.Of(name, want[name]) {
				return false
			}
		}
		return true
	}
	for _, want := range template.Containers {
		if !slices.ContainsFunc(p.Containers, func(have hami.Container) bool {
			return have.Name == want.Name && same(have.Requests, want.Requests) && same(have.Limits, want.Limits)
		}) {
			return false
		}
	}
	return true
}
