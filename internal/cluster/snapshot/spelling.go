package snapshot

import (
	"maps"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/hami"
)

// vocabulary is the names that the configuration knows.
type vocabulary struct {
	podAnnotations, nodeAnnotations, placementKeys, resources *words

	kinds    []hami.Names
	unserved []string
	// offers has, for each count resource, the first node with such cards.
	offers map[string]string
}

func newVocabulary(s *Snapshot) *vocabulary {
	served, unserved := s.Codec.Resources()
	v := &vocabulary{podAnnotations: newWords(hami.NodePolicyKey, hami.CardPolicyKey), nodeAnnotations: newWords(hami.CordonKey),
		placementKeys: newWords(s.Codec.PlacementKeys()...), resources: newWords(), kinds: s.Codec.Names()}
	v.resources.add(served...)
	v.resources.closed = true
	v.unserved = slices.DeleteFunc(slices.Clone(unserved), func(name string) bool {
		return slices.ContainsFunc(v.kinds, func(k hami.Names) bool {
			return slices.Contains([]string{k.Count, k.Memory, k.MemoryPercent, k.Cores}, name)
		})
	})
	served = append(served, unserved...)
	// The commonest maker comes first, so that it wins a tie.
	kinds := s.Codec.Names()
	slices.SortStableFunc(kinds, func(a, b hami.Names) int { return slices.Index(served, a.Count) - slices.Index(served, b.Count) })
	for _, n := range kinds {
		v.podAnnotations.add(n.Models, n.AvoidModels, n.IDs, n.AvoidIDs, n.OtherIDs, n.OtherAvoidIDs, n.Mode, n.SameNUMA)
		if n.ReadOnly != "" {
			v.resources.add(n.Count, n.Memory, n.MemoryPercent, n.Cores)
			v.placementKeys.add(n.Allocated)
		}
	}
	v.podAnnotations.add(slices.DeleteFunc(s.Codec.PodKeys(), v.placementKeys.has)...)
	for _, key := range v.placementKeys.right {
		v.podAnnotations.meanings[key] = ""
	}
	for _, name := range v.unserved {
		v.resources.meanings[name] = ""
	}
	for _, n := range s.Nodes {
		for name := range n.Capacity {
			v.resources.meanings[name] = ""
		}
		for name := range n.Allocatable {
			v.resources.meanings[name] = ""
		}
	}
	v.offers = map[string]string{}
	for use := range s.Engine.Nodes() {
		for _, k := range v.kinds {
			if v.offers[k.Count] == "" && slices.ContainsFunc(use.Devices, func(d allocator.Device) bool { return d.Kind == k.Kind }) {
				v.offers[k.Count] = use.Key.Short()
			}
		}
	}
	return v
}

// offeredInPlaceOf finds the nearest count of the same domain that has cards behind it, unless this one has.
func (v *vocabulary) offeredInPlaceOf(count string) (nearest, node string) {
	domain, _ := splitKey(count)
	for _, offered := range slices.Sorted(maps.Keys(v.offers)) {
		if v.offers[count] == "" && strings.HasPrefix(offered, domain+"/") &&
			(nearest == "" || levenshtein.ComputeDistance(count, offered) < levenshtein.ComputeDistance(count, nearest)) {
			nearest = offered
		}
	}
	return nearest, v.offers[nearest]
}

// words finds the right name behind a misspelt one.
type words struct {
	right []string
	// closed is set where every name in a vendor's domain is known, so that any other is a mistake.
	closed bool
	// meanings remembers each answer, since thousands of pods repeat the same few names.
	meanings map[string]string
}

func newWords(names ...string) *words { return &words{right: names, meanings: map[string]string{}} }

func (w *words) add(names ...string) {
	w.right = append(w.right, slices.DeleteFunc(names, func(name string) bool { return name == "" })...)
}

func (w *words) has(name string) bool { return slices.Contains(w.right, name) }

func (w *words) hasDomain(domain string) bool {
	return slices.ContainsFunc(w.right, func(name string) bool { return strings.HasPrefix(name, domain+"/") })
}

func (w *words) hasWord(word string) bool {
	return slices.ContainsFunc(w.right, func(name string) bool { return strings.HasSuffix(name, "/"+word) })
}

// meant returns the name that was probably meant, or nothing if the name is right or is someone else's.
func (w *words) meant(name string) string {
	const longestKey = 317
	meant, known := w.meanings[name]
	if known || len(name) > longestKey || w.has(name) {
		return meant
	}
	best := longestKey
	for _, right := range w.right {
		if distance, near := w.compare(strings.ToLower(name), strings.ToLower(right)); near && distance < best {
			meant, best = right, distance
		}
	}
	w.meanings[name] = meant
	return meant
}

func (w *words) compare(name, right string) (distance int, near bool) {
	const slips = 2
	domain, word := splitKey(name)
	rightDomain, rightWord := splitKey(right)
	// Makers share many words, so a near one in the domain that was written is likelier than the same one in another.
	if word == rightWord && domain != rightDomain && (domain == "hami.io" || domain == "" || !w.closed && w.hasDomain(domain)) {
		if domain == "hami.io" || domain == "" {
			return 0, true
		}
		return slips + 1, true
	}
	if levenshtein.ComputeDistance(domain, rightDomain) > slips {
		return 0, false
	}
	// Of two names equally far, the one that starts the same way is likelier: gpu-memory means gpumem.
	distance = levenshtein.ComputeDistance(word, rightWord)
	if strings.HasPrefix(strings.NewReplacer("-", "", "_", "", ".", "").Replace(word), rightWord) {
		return distance - 1, distance <= 2*slips || w.closed
	}
	return distance, distance <= slips || w.closed
}

func splitKey(key string) (domain, word string) {
	if domain, word, ok := strings.Cut(key, "/"); ok {
		return domain, word
	}
	return "", key
}
