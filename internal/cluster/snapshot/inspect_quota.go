package snapshot

import (
	"cmp"
	"maps"
	"regexp"
	"slices"

	"github.com/accelfit/accelfit/internal/input/dump"
)

func (in inspection) quota(q *dump.Quota) {
	for _, key := range slices.Sorted(maps.Keys(q.Hard)) {
		if meant := in.quotaKey(key); meant != key {
			in.warn(Warning{}, "resourcequota %s: the key %s caps nothing. Did you mean %s?", q.Key, key, meant)
		}
	}
}

// quotaPrefix also takes near misses, such as "limit." and "Requests/".
var quotaPrefix = regexp.MustCompile(`^(?i:(?:lim|req)\w*[./])?`)

// quotaKey returns the key that would cap what this one names. HAMi reads memory and cores under "limits." alone,
// and Kubernetes reads an extended resource under "requests." alone.
func (in inspection) quotaKey(key string) string {
	prefix := quotaPrefix.FindString(key)
	resource := key[len(prefix):]
	if domain, _ := splitKey(resource); domain == "" && !in.words.resources.hasWord(resource) {
		return key // one of Kubernetes' own, such as requests.cpu
	}
	resource = cmp.Or(in.words.resources.meant(resource), resource)
	for _, k := range in.words.kinds {
		switch {
		case !slices.Contains([]string{k.Count, k.Memory, k.MemoryPercent, k.Cores}, resource):
		case prefix == "requests." || resource == k.Count:
			return "requests." + resource
		case resource == k.Cores:
			return "limits." + k.Cores
		default:
			return "limits." + cmp.Or(k.Memory, resource)
		}
	}
	return key
}
