package dump

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/internal/cluster/podrules"
	"github.com/accelfit/accelfit/internal/input/manifest"
)

// Budget is a PodDisruptionBudget.
type Budget struct {
	Origin
	Key  allocator.Key
	Pods *podrules.Selector
	// EvictsUnready is set if a pod that is not ready may always go.
	EvictsUnready bool

	minAvailable, maxUnavailable text
	status                       budgetStatus
}

type budgetStatus struct {
	DisruptionsAllowed             *int
	CurrentHealthy, DesiredHealthy int
}

// Allows is how many ready pods may be evicted at once, and whether enough are ready. Without a status it goes by these counts of its pods.
func (b *Budget) Allows(pods, ready int) (evictions int, healthy bool) {
	if s := b.status; s.DisruptionsAllowed != nil {
		return *s.DisruptionsAllowed, s.DesiredHealthy > 0 && s.CurrentHealthy >= s.DesiredHealthy
	}
	amount, _ := share(cmp.Or(b.maxUnavailable, b.minAvailable, "0"), pods) // a bad one is the budget's Fault
	wanted := int(math.Ceil(amount))
	if b.maxUnavailable != "" {
		wanted = pods - wanted
	}
	return max(ready-wanted, 0), wanted > 0 && ready >= wanted
}

func (p *parsed) budget(key allocator.Key) Budget {
	var given struct {
		Spec struct {
			Selector                     *labelSelector
			MinAvailable, MaxUnavailable text
			UnhealthyPodEvictionPolicy   string
		}
		Status budgetStatus
	}
	title := "poddisruptionbudget " + key.String()
	origin, s := Origin{p.source, manifest.NameMismatch(title, json.Unmarshal(p.json, &given))}, &given.Spec
	amount := cmp.Or(s.MaxUnavailable, s.MinAvailable, "0")
	if _, ok := share(amount, 1); !ok && origin.Fault == nil {
		origin.Fault = &allocator.FieldError{Object: title, Field: "spec.minAvailable or spec.maxUnavailable", Got: fmt.Sprintf("%.40q", amount), Want: "a whole number or a percentage"}
	}
	return Budget{origin, key, s.Selector.selector(), s.UnhealthyPodEvictionPolicy == "AlwaysAllow", s.MinAvailable, s.MaxUnavailable, given.Status}
}

// Group is a PodGroup.
type Group struct {
	Origin
	Key allocator.Key
	// Min is 0 if it states none.
	Min    int
	Levels []allocator.Level
}

func (p *parsed) group(key allocator.Key) Group {
	title := "podgroup " + key.String()
	origin := p.origin(title)
	if p.Spec.MinMember < 0 {
		origin.Fault = &allocator.FieldError{Object: title, Field: "spec.minMember", Got: fmt.Sprint(p.Spec.MinMember), Want: "0 or more"}
	}
	return Group{origin, key, p.Spec.MinMember, podrules.GroupLevels(p.Metadata.Annotations.strings())}
}

// retries follows the Job controller, to which an evicted pod has failed unless a rule says otherwise.
func (p *parsed) retries() *int {
	type rule struct {
		Action          string
		OnPodConditions []struct{ Type string }
	}
	var job struct {
		Spec struct {
			BackoffLimit, BackoffLimitPerIndex *int
			PodFailurePolicy                   struct{ Rules []rule }
		}
		Status struct{ Failed int }
	}
	if p.Kind != "Job" || strings.Contains(p.APIVersion, ".") {
		return nil
	}
	if err := json.Unmarshal(p.json, &job); err != nil {
		p.err = cmp.Or(p.err, err)
		return new(int)
	}
	limit, action := 6, "Count"
	for _, r := range slices.Backward(job.Spec.PodFailurePolicy.Rules) { // the first that matches decides
		if slices.Contains(r.OnPodConditions, struct{ Type string }{"DisruptionTarget"}) {
			action = r.Action
		}
	}
	switch perIndex := job.Spec.BackoffLimitPerIndex; {
	case action == "Ignore":
		return nil
	case action != "Count" || perIndex != nil && *perIndex == 0:
		return new(int)
	case perIndex != nil:
		limit = math.MaxInt32
	}
	left := max(*cmp.Or(job.Spec.BackoffLimit, &limit)-job.Status.Failed, 0)
	return &left
}

type ownerReference struct {
	Owner
	Controller *bool
}

// controls trusts one of Kubernetes' own workloads where the field is left out, as it is in a pod that was written down by hand.
func (o ownerReference) controls() bool {
	if o.Controller == nil {
		return IsBuiltIn(o.Kind)
	}
	return *o.Controller
}
