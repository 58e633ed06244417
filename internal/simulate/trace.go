// Package simulate replays a trace of pods through the engine, to compare policies.
//
// In a trace a card is 1000 units of memory with 1000 slots and no cores, and models match exactly.
package simulate

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/vendors/nvidia"
)

const (
	wholeCard = 1000
	// unknown stands for a time that the file does not give.
	unknown = -1

	maxCards   = 256
	maxHost    = 1 << 26 // in thousandths of a CPU, and in MiB
	maxSeconds = 1 << 50
	maxName    = 253
	maxSpec    = 1024
)

// Trace is a cluster and the pods that arrive at it.
type Trace struct {
	Nodes []Node
	Pods  []Pod
}

// Node is a row of the node list.
type Node struct {
	Name, Model         string
	MilliCPU, MemoryMiB int64
	Cards               int
}

// Pod is a row of the pod list.
type Pod struct {
	Name                string
	MilliCPU, MemoryMiB int64
	Cards               int
	// Milli is the thousandths that it asks of each card.
	Milli            int64
	Models           []string
	Created, Deleted int64
}

// totalsLabel matches what spreadsheets and people call a row of sums.
var totalsLabel = regexp.MustCompile(`(?i)^(?:(?:.* |sub-?|grand)?total(?:s|e|es)?(?:[ :(].*)?|(?:sum|summe|gesamt|итого|[合总總小][计計]):?)$`)

// names refuses a name that an earlier row has, and a row of totals.
type names map[string]int

func (n names) read(r *row, column string) string {
	name := r.text(column)
	if name == "" || len(name) > maxName {
		r.refuse(column, fmt.Sprintf("a name of 1 to %d bytes", maxName))
	}
	if totalsLabel.MatchString(name) {
		r.refuse(column, "a name, not a row of totals: delete that row")
	}
	if line, taken := n[name]; taken {
		r.refuse(column, fmt.Sprintf("a name other than that of line %d", line))
	}
	n[name] = r.line
	return name
}

// ReadNodes reads the columns sn, cpu_milli, memory_mib, gpu and, if it is there, model.
func ReadNodes(file io.Reader) (nodes []Node, err error) {
	seen, cards, milliCPU := names{}, 0, int64(0)
	err = eachRow(file, []string{"sn", "cpu_milli", "memory_mib", "gpu"}, func(r *row) {
		n := Node{seen.read(r, "sn"), r.text("model"), r.number("cpu_milli", 1, maxHost), r.number("memory_mib", 1, maxHost), int(r.number("gpu", 0, maxCards))}
		if strings.Contains(n.Name, "/") {
			r.refuse("sn", "a name with no slash")
		}
		// Under any other label, totals show by their sums and by a model left empty.
		if len(nodes) > 1 && nodes[len(nodes)-1].Model != "" && n.Model == "" && n.Cards > 0 && n.Cards == cards && n.MilliCPU == milliCPU {
			r.refuse("sn", "a node, not a row of totals: delete that row")
		}
		nodes, cards, milliCPU = append(nodes, n), cards+n.Cards, milliCPU+n.MilliCPU
		if cards > maxRows {
			r.refuse("gpu", fmt.Sprintf("at most %d cards in all", maxRows))
		}
	})
	if err == nil && cards == 0 {
		err = errors.New("no node has a card")
	}
	return nodes, err
}

// ReadPods reads the columns name, cpu_milli, memory_mib, num_gpu, gpu_milli and, if it is there, gpu_spec.
// With times, it also needs creation_time and deletion_time, where an empty cell means never.
func ReadPods(file io.Reader, times bool) (pods []Pod, err error) {
	required, seen := []string{"name", "cpu_milli", "memory_mib", "num_gpu", "gpu_milli"}, names{}
	if times {
		required = append(required, "creation_time", "deletion_time")
	}
	err = eachRow(file, required, func(r *row) {
		p := Pod{Name: seen.read(r, "name"), MilliCPU: r.number("cpu_milli", 0, maxHost), MemoryMiB: r.number("memory_mib", 0, maxHost),
			Cards: int(r.number("num_gpu", 0, maxCards)), Created: unknown, Deleted: unknown}
		if p.Cards > 0 {
			p.Milli = r.number("gpu_milli", 1, wholeCard)
		} else if r.text("gpu_milli") != "" && r.number("gpu_milli", 0, wholeCard) > 0 {
			r.refuse("gpu_milli", "0, since num_gpu is 0")
		}
		for model := range strings.SplitSeq(r.text("gpu_spec"), "|") {
			model = strings.TrimSpace(model)
			if model != "" {
				p.Models = append(p.Models, model)
			}
		}
		if len(r.text("gpu_spec")) > maxSpec {
			r.refuse("gpu_spec", fmt.Sprintf("at most %d bytes", maxSpec))
		}
		if times {
			p.Created = r.number("creation_time", 0, maxSeconds)
			if r.text("deletion_time") != "" {
				p.Deleted = r.number("deletion_time", p.Created, maxSeconds)
			}
		}
		pods = append(pods, p)
	})
	if err == nil && len(pods) == 0 {
		err = errors.New("no pods under the header")
	}
	return pods, err
}

// Cards counts the cluster's cards.
func (t Trace) Cards() (sum int) {
	for _, n := range t.Nodes {
		sum += n.Cards
	}
	return sum
}

func (t Trace) capacity() int64 { return int64(t.Cards()) * wholeCard }

func (p Pod) demand() int64 { return int64(p.Cards) * p.Milli }

func (n Node) described() allocator.Node {
	node := allocator.Node{Key: allocator.Key{Name: n.Name}, Host: allocator.Host{MilliCPU: n.MilliCPU, MemoryBytes: n.MemoryMiB << 20}}
	for i := range n.Cards {
		node.Devices = append(node.Devices, allocator.Device{ID: fmt.Sprint(i), Index: i, Kind: nvidia.Kind, Model: cmp.Or(n.Model, "unknown"),
			Capacity: allocator.Resources{Slots: wholeCard, MemoryMiB: wholeCard}})
	}
	return node
}

func (p Pod) request() allocator.Request {
	r := allocator.Request{Key: allocator.Key{Name: p.Name}, Host: allocator.Host{MilliCPU: p.MilliCPU, MemoryBytes: p.MemoryMiB << 20}}
	if p.Cards > 0 {
		r.Containers = []allocator.Container{{Demands: []allocator.Demand{
			{Kind: nvidia.Kind, Count: p.Cards, MemoryMiB: p.Milli, Models: p.Models, ExactModels: true}}}}
	}
	return r
}
