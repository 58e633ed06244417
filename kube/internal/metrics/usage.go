package metrics

import (
	"slices"
	"strconv"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/hami"
)

const bytesPerMiB = 1 << 20

var (
	cardLabels      = []string{"node", "device_uuid", "device_index", "device_type"}
	memoryLimit     = describe("hami_gpu_memory_limit_bytes", "A card's memory, or what is held of it if it is unhealthy.", cardLabels...)
	memoryAllocated = describe("hami_gpu_memory_allocated_bytes", "The memory held on a card.", append(slices.Clip(cardLabels), "device_cores")...)
	memoryRatio     = describe("hami_node_gpu_memory_allocated_ratio", "The share of a card's memory that is held, from 0 to 1.", cardLabels...)
	coreLimit       = describe("hami_gpu_core_limit_ratio", "A card's cores in percent, or what is held of them if it is unhealthy.", cardLabels...)
	coreAllocated   = describe("hami_gpu_core_allocated_ratio", "The cores held on a card, in percent.", cardLabels...)
	sharedCount     = describe("hami_gpu_shared_count", "The slots taken on a card.", cardLabels...)
	quotaUsed       = describe("hami_resource_quota_used", "What a namespace holds of a resource.", "namespace", "quota_name", "limit")
	quotaLimit      = describe("hami_resource_quota_limit", "A namespace's cap on a resource.", "namespace", "quota_name")
)

func describe(name, help string, labels ...string) *prometheus.Desc {
	return prometheus.NewDesc(name, help, labels, prometheus.Labels{"zone": "vGPU"})
}

// usage reports the ledger as HAMi's scheduler does.
type usage struct {
	state State
	names []hami.Names
}

type sink chan<- prometheus.Metric

func (out sink) gauge(desc *prometheus.Desc, value int64, labels ...string) {
	out.fraction(desc, float64(value), labels...)
}

func (out sink) fraction(desc *prometheus.Desc, value float64, labels ...string) {
	metric, err := prometheus.NewConstMetric(desc, prometheus.GaugeValue, value, labels...)
	if err != nil {
		metric = prometheus.NewInvalidMetric(desc, err)
	}
	out <- metric
}

func (usage) Describe(out chan<- *prometheus.Desc) {
	for _, desc := range []*prometheus.Desc{memoryLimit, memoryAllocated, memoryRatio, coreLimit, coreAllocated, sharedCount, quotaUsed, quotaLimit} {
		out <- desc
	}
}

func (u usage) Collect(out chan<- prometheus.Metric) {
	engine := u.state.Engine()
	if engine == nil {
		return
	}
	for node, cards := range engine.Cards() {
		for card := range cards {
			sink(out).card(node.Name, u.asAsked(card))
		}
	}
	for _, q := range engine.Quotas() {
		if at := slices.IndexFunc(u.names, func(n hami.Names) bool { return n.Kind == q.Kind }); at >= 0 {
			sink(out).quota(q.Namespace, u.names[at].Memory, q.Used.MemoryMiB, q.Quota.MemoryMiB)
			sink(out).quota(q.Namespace, u.names[at].Cores, q.Used.Cores, q.Quota.Cores)
		}
	}
}

// asAsked gives a card's cores as a percentage where pods ask for one and are granted units.
func (u usage) asAsked(card allocator.Card) allocator.Card {
	units := card.Capacity.Cores
	if units > 0 && slices.ContainsFunc(u.names, func(n hami.Names) bool { return n.Kind == card.Kind && n.HoldsCoreCount && !n.AsksCoreCount }) {
		card.Capacity.Cores, card.Used.Cores = 100, (100*card.Used.Cores+units-1)/units
	}
	return card
}

func (out sink) card(node string, card allocator.Card) {
	labels := []string{node, card.ID, strconv.Itoa(card.Index), card.Model}
	usable := card.Capacity
	if card.Unhealthy {
		usable = card.Used
	}
	out.gauge(memoryLimit, usable.MemoryMiB*bytesPerMiB, labels...)
	out.gauge(coreLimit, usable.Cores, labels...)
	if card.Capacity.MemoryMiB > 0 {
		out.fraction(memoryRatio, float64(card.Used.MemoryMiB)/float64(card.Capacity.MemoryMiB), labels...)
	}
	out.gauge(coreAllocated, card.Used.Cores, labels...)
	out.gauge(sharedCount, card.Used.Slots, labels...)
	out.gauge(memoryAllocated, card.Used.MemoryMiB*bytesPerMiB, append(labels, strconv.FormatInt(card.Capacity.Cores, 10))...)
}

func (out sink) quota(namespace, resource string, used int64, limit *int64) {
	switch {
	case resource == "":
	case limit == nil:
		out.gauge(quotaUsed, used, namespace, resource, "0")
	default:
		out.gauge(quotaUsed, used, namespace, resource, strconv.FormatInt(*limit, 10))
		out.gauge(quotaLimit, *limit, namespace, resource)
	}
}
