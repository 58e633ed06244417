package overview

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/internal/cluster/snapshot"
	"github.com/accelfit/accelfit/internal/diagnosis/capacity"
	"github.com/accelfit/accelfit/internal/diagnosis/explain"
	"github.com/accelfit/accelfit/internal/input/dump"
)

const (
	pasted = "the manifest"
	// mostPasted bounds the pods and workloads of one manifest, since each is examined in full.
	mostPasted = 20
)

// Fit explains a manifest's pods and workloads as if it had been given after the cluster. It keeps only the warnings that it adds.
func (c *Cluster) Fit(ctx context.Context, manifest string) (explain.Result, error) {
	d, err := c.dump.With(pasted, strings.NewReader(manifest))
	if errors.Is(err, dump.ErrEmpty) {
		err = errors.New("the manifest is empty: paste a pod or a workload, as YAML or JSON")
	}
	if err != nil {
		return explain.Result{}, err
	}
	var pods []*dump.Pod
	for i := range d.Pods {
		if d.Pods[i].Source == pasted {
			pods = append(pods, &d.Pods[i])
		}
	}
	if len(pods) == 0 || len(pods) > mostPasted {
		return explain.Result{}, fmt.Errorf("the manifest has %d pods and workloads, want 1 to %d", len(pods), mostPasted)
	}
	if slices.ContainsFunc(d.DeviceConfigs, func(config dump.DeviceConfig) bool { return config.Source == pasted }) {
		return explain.Result{}, errors.New("the manifest holds a device configuration, which only --device-config-file can change")
	}
	s, err := snapshot.Load(d, c.snapshot.Codec, allocator.WithPolicy(c.options.Policy))
	if err != nil {
		return explain.Result{}, err
	}
	s.DeviceConfig = c.snapshot.DeviceConfig
	known := map[Warning]bool{}
	for _, w := range c.Warnings {
		known[w] = true
	}
	return c.examine(ctx, s, pods, func(w Warning) bool { return !known[w] })
}

// Ask is a request as it was typed. An amount that is empty is left to HAMi's default.
type Ask struct {
	// Card is a kind, or KIND/MODEL.
	Card                    string
	Cards, MemoryMiB, Cores string
	Namespace               string
}

// Choices lists what an [Ask] may have for its card: each kind, and its models where a pod can name one.
func (c *Cluster) Choices() (choices []capacity.Model) {
	for i, m := range c.Use.ByModel {
		if i == 0 || c.Use.ByModel[i-1].Kind != m.Kind {
			choices = append(choices, capacity.Model{Kind: m.Kind})
		}
		if names, _ := c.snapshot.Names(m.Kind); names.Models != "" {
			choices = append(choices, m)
		}
	}
	cards := map[string]int{}
	for _, m := range c.Use.ByModel {
		cards[m.Kind] += m.Cards
	}
	slices.SortStableFunc(choices, func(a, b capacity.Model) int { return cmp.Compare(cards[b.Kind], cards[a.Kind]) })
	return choices
}

// Manifest writes the pod that asks for this.
func (c *Cluster) Manifest(ask Ask) (string, error) {
	kind, model, _ := strings.Cut(ask.Card, "/")
	names, known := c.snapshot.Names(kind)
	if !known || model != "" && names.Models == "" {
		return "", fmt.Errorf("the card is %.60q, want one from the list", ask.Card)
	}
	var out strings.Builder
	fmt.Fprintf(&out, "apiVersion: v1\nkind: Pod\nmetadata:\n  name: new-pod\n  namespace: %q\n", cmp.Or(ask.Namespace, "default"))
	if model != "" {
		fmt.Fprintf(&out, "  annotations:\n    %s: %q\n", names.Models, model)
		if longer := c.modelsThatHold(kind, model); len(longer) > 0 && names.AvoidModels != "" {
			fmt.Fprintf(&out, "    %s: %q\n", names.AvoidModels, strings.Join(longer, ","))
		}
	}
	out.WriteString("spec:\n  containers:\n  - name: main\n    resources:\n      limits:\n")
	for _, amount := range []struct {
		field, typed, resource string
		least, unit            int64
	}{
		{"the number of cards", cmp.Or(ask.Cards, "1"), names.Count, 1, 1},
		{"the memory", ask.MemoryMiB, names.Memory, 1, max(names.MemoryFactor, 1)},
		{"the share of cores", ask.Cores, names.Cores, 0, 1},
	} {
		if amount.typed == "" {
			continue
		}
		n, err := wholeNumber(amount.field, amount.typed, amount.least)
		switch {
		case err != nil:
			return "", err
		case amount.resource == "":
			return "", fmt.Errorf("%s cannot be asked of %s cards: leave it empty", amount.field, kind)
		case n%amount.unit != 0:
			return "", fmt.Errorf("%s is %d MiB, want a multiple of %d on %s cards", amount.field, n, amount.unit, kind)
		}
		fmt.Fprintf(&out, "        %s: %d\n", amount.resource, n/amount.unit)
	}
	return out.String(), nil
}

// modelsThatHold lists the others that HAMi would take for this model, as it takes an L40S for an L4.
func (c *Cluster) modelsThatHold(kind, model string) (names []string) {
	for _, m := range c.Use.ByModel {
		if m.Kind == kind && !strings.EqualFold(m.Name, model) && strings.Contains(strings.ToUpper(m.Name), strings.ToUpper(model)) {
			names = append(names, m.Name)
		}
	}
	return names
}

func wholeNumber(field, typed string, least int64) (int64, error) {
	n, err := strconv.ParseInt(typed, 10, 32)
	switch {
	case n == math.MaxInt32:
		return 0, fmt.Errorf("%s is %.40q, which is too large", field, typed)
	case err != nil || n < least:
		return 0, fmt.Errorf("%s is %.40q, want a whole number of %d or more", field, typed, least)
	}
	return n, nil
}
