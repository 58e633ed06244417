// Package demo has the made-up clusters: a small one that is filled until a pod fails, and a fleet for the page.
package demo

import (
	"errors"
	"fmt"
	"maps"
	"strconv"
	"strings"

	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/hami"
	"github.com/accelfit/accelfit/internal/cluster/snapshot"
	"github.com/accelfit/accelfit/internal/diagnosis/explain"
	"github.com/accelfit/accelfit/internal/input/dump"
)

// Result is each pod's turn, and the explanation of the last.
type Result struct {
	Turns       []Turn
	Explanation explain.Result
}

// Turn is what one pod asks for, and what it gets, if anything.
type Turn struct {
	Name, Model             string
	Cards, MemoryMiB, Cores int
	Node                    allocator.Key
	DeviceIDs               []string
}

func nodes() []dump.Node {
	return []dump.Node{node("node-a", 4, "A100-SXM4-40GB", 40960), node("node-b", 2, "A100-SXM4-40GB", 40960), node("node-c", 2, "Tesla T4", 15360)}
}

func queue() []Turn {
	return []Turn{
		{Name: "train", Cards: 3, MemoryMiB: 30000, Cores: 60, Model: "A100"},
		{Name: "notebook", Cards: 1, MemoryMiB: 4000, Cores: 25, Model: "T4"},
		{Name: "serve-0", Cards: 1, MemoryMiB: 12000, Cores: 80, Model: "A100"},
		{Name: "finetune", Cards: 2, MemoryMiB: 26000, Cores: 40, Model: "A100"},
		{Name: "embed", Cards: 1, MemoryMiB: 6000, Cores: 30},
		{Name: "serve-1", Cards: 1, MemoryMiB: 16000, Cores: 30, Model: "A100"},
	}
}

func node(name string, cards int, model string, memoryMiB int) dump.Node {
	register := make([]string, cards)
	for i := range register {
		register[i] = fmt.Sprintf(`{"id":"GPU-%s%d","index":%d,"count":10,"devmem":%d,"devcore":100,"type":%q,"health":true}`,
			strings.TrimPrefix(name, "node-"), i, i, memoryMiB, model)
	}
	return dump.Node{Node: hami.Node{Key: allocator.Key{Name: name}.Normal(),
		Annotations: map[string]string{"hami.io/node-nvidia-register": "[" + strings.Join(register, ",") + "]"}}}
}

func (t *Turn) pod() dump.Pod {
	limits := map[string]string{
		"nvidia.com/gpu": strconv.Itoa(t.Cards), "nvidia.com/gpumem": strconv.Itoa(t.MemoryMiB), "nvidia.com/gpucores": strconv.Itoa(t.Cores),
	}
	return dump.Pod{Kind: "Pod", Pod: hami.Pod{Key: allocator.Key{Name: t.Name}.Normal(), UID: t.Name,
		Annotations: map[string]string{"nvidia.com/use-gputype": t.Model}, Containers: []hami.Container{{Name: "main", Limits: limits}}}}
}

// Run places the pods in turn. Each is bound by writing HAMi's annotations, as a scheduler would.
func Run(options explain.Options) (Result, error) {
	codec, err := hami.NewCodec(hami.DefaultConfig())
	if err != nil {
		return Result{}, err
	}
	cluster, turns := &dump.Dump{Nodes: nodes()}, queue()
	for i := range turns {
		s, err := snapshot.Load(cluster, codec)
		if err != nil {
			return Result{}, err
		}
		pod := turns[i].pod()
		explanation, err := explain.Explain(s, []*dump.Pod{&pod}, options)
		if err != nil || explanation.Status() != explain.StatusOK {
			return Result{turns[:i+1], explanation}, err
		}
		answer := explanation.Answers[0]
		turns[i].Node = answer.Node
		for _, g := range answer.Grants {
			turns[i].DeviceIDs = append(turns[i].DeviceIDs, g.DeviceID)
		}
		maps.Copy(pod.Annotations, answer.Annotations)
		pod.NodeName = answer.Node.Name
		cluster.Pods = append(cluster.Pods, pod)
	}
	return Result{}, errors.New("every pod of the demo fits, so there is none to explain")
}
