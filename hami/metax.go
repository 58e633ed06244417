package hami

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/vendors/metax"
)

const (
	metaxLossesKey = "metax-tech.com/gpu.topology.losses"
	metaxScoresKey = "metax-tech.com/gpu.topology.scores"
	metaxClassKey  = "metax-tech.com/sgpu-app-class"
	metaxPolicyKey = "metax-tech.com/sgpu-qos-policy"
	metaxLinkedKey = "metax-tech.com/sgpu-topology-aware"
	metaxGrantsKey = "metax-tech.com/gpu-devices-allocated"
	metaxTimeKey   = "metax-tech.com/predicate-time"
)

// metaxSettings is the file's metax section.
type metaxSettings struct {
	renames
	Linked bool `json:"sgpuTopologyAware"`
}

// decode reads the names by themselves first, so that an error has the file's path to a field and not Go's.
func (s *metaxSettings) decode(text []byte, unmarshal func([]byte, any) error) error {
	return cmp.Or(unmarshal(text, &s.renames), unmarshal(text, s))
}

func (s *metaxSettings) lineup() (lineup, *fault) {
	offered, f := s.renames.lineup()
	for _, k := range offered.kinds {
		if k.Kind == metax.Shared {
			k.format = metaxSharedFormat{linked: s.Linked}
		}
	}
	return offered, f
}

type metaxFormat struct{ carved }

func (m metaxFormat) devices(k *cardKind, n *Node) ([]allocator.Device, bool, *fault) {
	devices, ok, f := m.carved.devices(k, n)
	if !ok {
		return nil, false, f
	}
	var spec metax.Spec
	f = cmp.Or(decodeJSON(metaxLossesKey, cmp.Or(n.Annotations[metaxLossesKey], "null"), &spec.Losses),
		decodeJSON(metaxScoresKey, cmp.Or(n.Annotations[metaxScoresKey], "null"), &spec.Scores))
	for i := range devices {
		devices[i].Spec = spec
	}
	return devices, true, f
}

// metaxSharedFormat is that of sGPUs. Linked is the default of a pod's metaxLinkedKey.
type metaxSharedFormat struct {
	plain
	linked bool
}

func (metaxSharedFormat) devices(k *cardKind, n *Node) (devices []allocator.Device, _ bool, _ *fault) {
	text, ok := n.Annotations[k.Register]
	if !ok {
		return nil, false, nil
	}
	var cards []struct {
		ID        string `json:"uuid"`
		Model     string `json:"model"`
		Slots     int64  `json:"totalDevCount"`
		Cores     int64  `json:"totalCompute"`
		MemoryMiB int64  `json:"totalVRam"`
		NUMA      int    `json:"numa"`
		Healthy   bool   `json:"healthy"`
		Policy    string `json:"qosPolicy"`
		Zone      int    `json:"linkZone"`
	}
	f := decodeJSON(k.Register, text, &cards)
	for i, card := range cards {
		f = cmp.Or(f, checkID(fmt.Sprintf("%s[%d].uuid", annotationField(k.Register), i), card.ID))
		devices = append(devices, allocator.Device{ID: card.ID, Index: i, Kind: k.Kind, Model: cmp.Or(card.Model, k.Kind), NUMA: card.NUMA, Unhealthy: !card.Healthy,
			Capacity: allocator.Resources{Slots: card.Slots, MemoryMiB: card.MemoryMiB, Cores: card.Cores}, Spec: metax.Spec{Policy: card.Policy, Zone: card.Zone}})
	}
	return devices, true, f
}

// demand reads memory as GiB, or as bytes if it has a unit. Kubernetes writes a bare 1000 as 1k, so that is none.
func (metaxSharedFormat) demand(k *cardKind, c *located) (d allocator.Demand, _ *fault) {
	const mib = 1 << 20
	a := amounts{container: c}
	d.Count, d.Cores = a.count(k.Count), a.cores(k)
	if text, _ := c.lookup(k.Memory); strings.ContainsAny(text, "KMGT") {
		d.MemoryMiB = a.read(k.Memory, mib, maxGrantMiB*mib, "bytes") / mib
	} else {
		d.MemoryMiB = a.read(k.Memory, 0, maxGrantMiB/k.MemoryFactor, "GiB") * k.MemoryFactor
	}
	return d, a.needing(k.Count)
}

// metaxQuality reads the pod's class and policy, either of which may be empty. Online work has no policy.
func (p *Pod) metaxQuality() (words []string, _ *fault) {
	class, classed := p.Annotations[metaxClassKey]
	if classed && class != metax.Online && class != metax.Offline {
		return nil, badAnnotation(metaxClassKey, class, "online or offline")
	}
	policy, stated := p.Annotations[metaxPolicyKey]
	switch {
	case class == metax.Online:
		return []string{class}, nil
	case stated && !slices.Contains([]string{metax.BestEffort, metax.FixedShare, metax.BurstShare}, policy):
		return present(class), badAnnotation(metaxPolicyKey, policy, "best-effort, fixed-share or burst-share")
	default:
		return present(class, policy), nil
	}
}

func (m metaxSharedFormat) modes(_ *cardKind, p *Pod, d *allocator.Demand) *fault {
	words, f := p.metaxQuality()
	text := cmp.Or(strings.TrimSpace(p.Annotations[metaxLinkedKey]), strconv.FormatBool(m.linked))
	if linked, err := strconv.ParseBool(text); err != nil {
		return badAnnotation(metaxLinkedKey, text, "true or false")
	} else if linked {
		words = append(words, metax.Linked)
	}
	d.Quality = strings.Join(words, ",")
	return f
}

func (metaxSharedFormat) admitPod(p *Pod, _ allocator.Demand) (key, value string) {
	if _, stated := p.Annotations[metaxPolicyKey]; stated || p.Annotations[metaxClassKey] == metax.Online {
		return "", ""
	}
	return metaxPolicyKey, metax.BestEffort
}

func (metaxSharedFormat) annotate(_ *cardKind, p *placement) *fault {
	type share struct {
		ID        string `json:"uuid"`
		Cores     int64  `json:"compute,omitempty"`
		MemoryMiB int64  `json:"vRam,omitempty"`
	}
	containers := make([][]share, len(p.containers))
	for i, grants := range p.containers {
		containers[i] = []share{}
		for _, g := range grants {
			containers[i] = append(containers[i], share{g.DeviceID, g.Resources.Cores, g.Resources.MemoryMiB})
		}
	}
	p.annotations[metaxTimeKey] = p.nanoseconds()
	return setJSON(p, metaxGrantsKey, containers)
}

// complete leaves a policy that the pod does not state, or that cannot be read, to what the card reports.
func (metaxSharedFormat) complete(_ *cardKind, p *Pod, _ *allocator.Node, grants []allocator.Grant) *usageFault {
	words, _ := p.metaxQuality()
	for i := range grants {
		grants[i].Profile = strings.Join(words, ",")
	}
	return nil
}
