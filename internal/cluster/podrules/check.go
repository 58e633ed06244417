package podrules

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/hami"
	"github.com/accelfit/accelfit/internal/amount"
	"github.com/accelfit/accelfit/internal/cluster/noderules"
)

// Check finds what the API server would refuse in the fields that placement reads.
func Check(p *hami.Pod, t *Facts) *allocator.FieldError {
	amounts := Amounts(p)
	for i, c := range amounts.Containers {
		field := fmt.Sprintf("spec.initContainers[%d].resources", i)
		if i >= len(p.InitContainers) {
			field = fmt.Sprintf("spec.containers[%d].resources", i-len(p.InitContainers))
		}
		if fault := checkResources(field, c); fault != nil {
			return fault
		}
	}
	return cmp.Or(checkPodLevel(amounts), checkPorts(t.Ports), checkTerms("podAffinity", t.Affinity), checkTerms("podAntiAffinity", t.AntiAffinity))
}

// CheckHeld finds an amount of a running pod that cannot be read, and so leaves its node's use unknown.
func CheckHeld(p *hami.Pod) *allocator.FieldError {
	for _, c := range Amounts(p).Containers {
		for _, amounts := range []map[string]string{c.Requests, c.Limits} {
			for name, text := range amounts {
				if !amount.Valid(name, text) {
					return cmp.Or(checkAmounts("a container's resources", "requests", c.Requests), checkAmounts("a container's resources", "limits", c.Limits))
				}
			}
		}
	}
	return nil
}

// IsExtended reports whether a resource is not Kubernetes' own.
func IsExtended(name string) bool {
	return strings.Contains(name, "/") && !strings.Contains(name, "kubernetes.io/")
}

func namesOf(r amount.Resources) []string { return (&amount.Pod{Own: r}).Names() }

func bad(field, list, name, text, want string) *allocator.FieldError {
	return &allocator.FieldError{Field: fmt.Sprintf("%s.%s[%.100s]", field, list, name), Got: fmt.Sprintf("%.60q", text), Want: want}
}

func checkResources(field string, r amount.Resources) *allocator.FieldError {
	if fault := cmp.Or(checkAmounts(field, "limits", r.Limits), checkAmounts(field, "requests", r.Requests)); fault != nil {
		return fault
	}
	for _, name := range slices.Sorted(maps.Keys(r.Requests)) {
		request, limit := r.Requests[name], r.Limits[name]
		switch exact := IsExtended(name) || amount.IsHugePages(name); {
		case exact && limit == "":
			return bad(field, "requests", name, request, "it under limits, since the API server refuses such a request without an equal limit")
		case exact && amount.Of(name, request) != amount.Of(name, limit):
			return bad(field, "requests", name, request, "its limit, "+limit+", since the API server refuses any other")
		case limit != "" && amount.Of(name, request) > amount.Of(name, limit):
			return bad(field, "requests", name, request, "at most its limit, "+limit)
		}
	}
	names := namesOf(r)
	if at := slices.IndexFunc(names, amount.IsHugePages); at >= 0 && r.Request("cpu")+r.Request("memory") == "" {
		return bad(field, "limits", names[at], r.Request(names[at]), "cpu or memory beside it")
	}
	return nil
}

func checkAmounts(field, list string, amounts map[string]string) *allocator.FieldError {
	for _, name := range slices.Sorted(maps.Keys(amounts)) {
		text := amounts[name]
		switch value, whole, ok := amount.Parse(text, 1); {
		case !strings.Contains(name, "/") && !amount.IsPodLevel(name) && name != "ephemeral-storage":
			return bad(field, list, name, text, "the name cpu, memory, ephemeral-storage or hugepages-SIZE, or one with a domain, such as example.com/device")
		case !ok || value < 0 || value == 0 && !whole:
			return bad(field, list, name, text, "a quantity of 0 or more")
		case !whole && IsExtended(name):
			return bad(field, list, name, text, "a whole number")
		case amount.IsHugePages(name) && value%max(amount.Of(name, strings.TrimPrefix(name, "hugepages-")), 1) != 0:
			return bad(field, list, name, text, "a whole number of pages")
		}
	}
	return nil
}

func checkPodLevel(p *amount.Pod) *allocator.FieldError {
	const field = "spec.resources"
	for _, name := range namesOf(p.Own) {
		list, text, least := "requests", p.Own.Request(name), p.ContainersRequest(name)
		if p.Own.Requests[name] == "" {
			list = "limits"
		}
		limit := p.Own.Limits[name]
		exceedsLimit := func(r amount.Resources) bool {
			return !r.Ends && amount.Of(name, r.Limits[name]) > amount.Of(name, limit)
		}
		switch fault := checkAmounts(field, list, map[string]string{name: text}); {
		case !amount.IsPodLevel(name):
			return bad(field, list, name, text, "it in a container, since a pod as a whole may state only cpu, memory and huge pages")
		case fault != nil:
			return fault
		case amount.Of(name, text) < least:
			return bad(field, list, name, text, "at least the "+amount.Format(name, least)+" that its containers request")
		case limit != "" && amount.Of(name, text) > amount.Of(name, limit):
			return bad(field, list, name, text, "at most its limit, "+limit)
		case limit != "" && slices.ContainsFunc(p.Containers, exceedsLimit):
			return bad(field, "limits", name, limit, "at least each container's limit")
		}
	}
	return nil
}

func checkPorts(ports []Port) *allocator.FieldError {
	for _, p := range ports {
		if p.Number < 1 || p.Number > 65535 {
			return &allocator.FieldError{Field: "a hostPort", Got: fmt.Sprint(p.Number), Want: "1 to 65535"}
		}
		if !slices.Contains([]string{"TCP", "UDP", "SCTP"}, p.protocol()) {
			return noderules.BadKeyword(fmt.Sprint("the protocol of host port ", p.Number), p.Protocol, "TCP, UDP or SCTP")
		}
	}
	return nil
}

func checkTerms(list string, terms []Term) *allocator.FieldError {
	for i, t := range terms {
		field := fmt.Sprintf("spec.affinity.%s.requiredDuringSchedulingIgnoredDuringExecution[%d]", list, i)
		if t.TopologyKey == "" {
			return &allocator.FieldError{Field: field + ".topologyKey", Got: "empty", Want: "a node label, such as kubernetes.io/hostname"}
		}
		for _, r := range slices.Concat(t.Pods.requirements(), t.Spaces.requirements()) {
			if !r.SuitsLabelSelector() {
				return noderules.BadKeyword("an operator of "+field, r.Operator, "In or NotIn with values, or Exists or DoesNotExist without")
			}
		}
	}
	return nil
}
