package explain

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/accelfit/accelfit/hami"
	"github.com/accelfit/accelfit/internal/cluster/podrules"
	"github.com/accelfit/accelfit/internal/cluster/snapshot"
	"github.com/accelfit/accelfit/internal/input/dump"
)

// kaiAnnotations are those with which a pod asks the KAI scheduler for a part of a card.
var kaiAnnotations = []string{"gpu-fraction", "gpu-memory"}

// cardWords mark the resource of an accelerator whose maker HAMi does not know.
var cardWords = regexp.MustCompile(`(?i)gpu|[nt]pu\b|gaudi|neuron`)

// asking matches the place of a name that is asked for, and is not just a label or a setting.
var asking = regexp.MustCompile(`/(limits|requests|gpus/\d+/deviceName)$`)

// WantsCards reports whether a pod or workload asks for cards in any way, judged or not.
func WantsCards(codec *hami.Codec, w *dump.Pod) bool {
	return mentionedCard(codec, w) != "" || slices.ContainsFunc(w.Templates(), func(p *dump.Pod) bool {
		return p.Fault != nil || codec.AsksForCards(p.Pod) || len(p.Claims) > 0 || kaiAnnotation(p) != "" || len(otherCards(codec, p)) > 0
	})
}

// looksLikeCard goes by the words of a resource's name, or by a card maker's domain.
func looksLikeCard(codec *hami.Codec, resource string) bool {
	domain, _, extended := strings.Cut(resource, "/")
	return extended && (cardWords.MatchString(resource) ||
		slices.ContainsFunc(slices.Concat(codec.Resources()), func(known string) bool { return strings.HasPrefix(known, domain+"/") }))
}

// otherCards lists the resources of a pod that look like cards, and that the device configuration lacks.
func otherCards(codec *hami.Codec, p *dump.Pod) []string {
	return slices.DeleteFunc(podrules.Amounts(&p.Pod).Names(), func(name string) bool {
		return !looksLikeCard(codec, name) || slices.Contains(slices.Concat(codec.Resources()), name)
	})
}

// mentionedCard returns a card's resource that a workload names outside its templates, or nothing.
func mentionedCard(codec *hami.Codec, w *dump.Pod) string {
	for _, name := range slices.Sorted(maps.Keys(w.Mentions)) {
		ours := codec.AsksForCards(hami.Pod{Containers: []hami.Container{{Limits: map[string]string{name: "1"}}}})
		if ours || looksLikeCard(codec, name) && asking.MatchString(w.Mentions[name]) {
			return name
		}
	}
	return ""
}

func kaiAnnotation(p *dump.Pod) string {
	if at := slices.IndexFunc(kaiAnnotations, func(key string) bool { return p.Annotations[key] != "" }); at >= 0 {
		return kaiAnnotations[at]
	}
	return ""
}

// The hold rules below each find a way of asking for cards that we cannot judge.

func claimsDevices(q *inquiry) (clause, remedy string) {
	for _, p := range q.subject.Templates() {
		if len(p.Claims) > 0 {
			return "it asks for devices through a DRA claim (" + strings.Join(p.Claims, ", ") + "), which kube-scheduler allocates",
				"See kubectl describe resourceclaims, and kubectl get resourceslices for what the driver offers."
		}
	}
	return "", ""
}

func asksKAI(q *inquiry) (clause, remedy string) {
	for _, p := range q.subject.Templates() {
		if key := kaiAnnotation(p); key != "" {
			return "it asks for a part of a card with KAI's annotation " + key + ", which the KAI scheduler alone reads", "See the events of the pod and of its PodGroup."
		}
	}
	return "", ""
}

func hasNoTemplate(q *inquiry) (clause, remedy string) {
	name := mentionedCard(q.Codec, q.subject)
	if name == "" {
		return "", ""
	}
	return fmt.Sprintf("it names %s at %s, and accelfit cannot tell what pods that makes", name, dump.Dotted(q.subject.Mentions[name])[1:]),
		"Explain one of its pods, or a manifest of one."
}

// asksUnsupportedMaker finds cards that some version of HAMi serves and we do not, so that we cannot tell which nodes have them.
func asksUnsupportedMaker(q *inquiry) (clause, remedy string) {
	_, unserved := q.Codec.Resources()
	for _, kind := range kindsOf(q.request) {
		if _, known := q.Names(kind); !known && slices.Contains(unserved, kind) {
			return "it asks for " + kind + ", which accelfit does not support", "Run accelfit why on its events."
		}
	}
	return "", ""
}

// renamedCard returns a resource of the workload's that seems to be the cluster's name for a card, or nothing.
// Beside a card that we know, only the name's own look counts, since an adapter may be offered as many times by chance.
func renamedCard(s *snapshot.Snapshot, w *dump.Pod) string {
	if len(s.Renamed) == 0 {
		return ""
	}
	for _, p := range w.Templates() {
		for _, name := range podrules.Amounts(&p.Pod).Names() {
			if s.Renamed[name] != "" && (looksLikeCard(s.Codec, name) || !s.Codec.AsksForCards(p.Pod)) {
				return name
			}
		}
	}
	return ""
}

func asksUnderAnotherName(q *inquiry) (clause, remedy string) {
	name := renamedCard(q.Snapshot, q.subject)
	if name == "" {
		return "", ""
	}
	return fmt.Sprintf("it asks for %s, which seems to be this cluster's name for %s", name, q.Renamed[name]),
		"Give HAMi's device configuration with --device-config-file, or add its ConfigMap to the input."
}

func hasTooManyReplicas(q *inquiry) (clause, remedy string) {
	if r := q.answer.Replicas; q.rehearsed.stuck == nil && r.Room < r.Wanted {
		return fmt.Sprintf("only %d of its %d pods were tried, and those fit", r.Room, r.Wanted), "Explain it with fewer replicas."
	}
	return "", ""
}
