package hami

import (
	"cmp"

	"github.com/accelfit/accelfit/allocator"
)

// plain is the format of a card with no rules of its own: it is listed in a register annotation, and asked for by count, memory and cores.
type plain struct{}

func (plain) devices(k *cardKind, n *Node) (devices []allocator.Device, _ bool, _ *fault) {
	cards, ok, f := k.readRegister(n)
	for i := range cards {
		devices = append(devices, cards[i].device(k.Kind))
	}
	return devices, ok, f
}

func (plain) demand(k *cardKind, c *located) (d allocator.Demand, _ *fault) {
	a := amounts{container: c}
	d.Count, d.MemoryMiB = a.count(k.Count), a.memory(k, 0)
	d.MemoryPercent, d.Cores = a.read(k.MemoryPercent, 0, 100, "percent"), a.read(k.Cores, 0, 100, "percent")
	if a.fault == nil && !c.names(k.Count) {
		return d, &fault{Field: c.field(k.Count), Got: "missing", Want: "a count beside the memory or cores"}
	}
	return d, a.fault
}

func (plain) modes(*cardKind, *Pod, *allocator.Demand) *fault                          { return nil }
func (plain) admit(*cardKind, *located, allocator.Demand, *Additions)                  {}
func (plain) annotate(*cardKind, *placement) *fault                                    { return nil }
func (plain) complete(*cardKind, *Pod, *allocator.Node, []allocator.Grant) *usageFault { return nil }

// plainSettings is the section of a maker whose row has a card, under the keys that most of HAMi's makers use.
type plainSettings struct {
	row          *maker
	Count        string `json:"resourceCountName"`
	Memory       string `json:"resourceMemoryName"`
	Cores        string `json:"resourceCoreName"`
	MemoryFactor int64  `json:"memoryFactor"`
}

func newPlainSettings(m *maker) *plainSettings {
	return &plainSettings{row: m, Count: m.card.Count, Memory: m.card.Memory, Cores: m.card.Cores, MemoryFactor: m.card.MemoryFactor}
}

func (s *plainSettings) lineup() (lineup, *fault) {
	k := *s.row.card
	k.Count, k.Memory, k.Cores, k.MemoryFactor = s.Count, s.Memory, s.Cores, s.MemoryFactor
	f := cmp.Or(required(s.row.section+".resourceCountName", s.Count), within(s.row.section+".memoryFactor", s.MemoryFactor, 0, maxMemoryMiB))
	return lineup{backends: []allocator.Backend{s.row.backend}, kinds: []*cardKind{&k}}, f
}
