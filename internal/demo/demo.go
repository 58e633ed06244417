// Package demo fills a small made-up cluster until a pod fails, and explains that pod.
package demo

import (
	"errors"
	"fmt"
	"maps"
	"strconv"
	"strings"
	"time"

	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/hami"
	"github.com/accelfit/accelfit/internal/cluster/snapshot"
	"github.com/accelfit/accelfit/internal/diagnosis/explain"
	"github.com/accelfit/accelfit/internal/input/dump"
	"github.com/accelfit/accelfit/internal/render/term"
)

func nodes() []dump.Node {
	return []dump.Node{node("node-a", 4, "A100-SXM4-40GB", 40960), node("node-b", 2, "A100-SXM4-40GB", 40960), node("node-c", 2, "Tesla T4", 15360)}
}

func queue() []dump.Pod {
	return []dump.Pod{
		pod("train", 3, 30000, 60, "A100"), pod("notebook", 1, 4000, 25, "T4"), pod("serve-0", 1, 12000, 80, "A100"),
		pod("finetune", 2, 26000, 40, "A100"), pod("embed", 1, 6000, 30, ""), pod("serve-1", 1, 16000, 30, "A100"),
	}
}

func node(name string, cards int, model string, memoryMiB int) dump.Node {
	register := make([]string, cards)
	for i := range register {
		register[i] = fmt.Sprintf(`{"id":"GPU-%s%d","index":%d,"count":10,"devmem":%d,"devcore":100,"type":%q,"health":true}`,
			strings.TrimPrefix(name, "node-"), i, i, memoryMiB, model)
	}
	return dump.Node{Node: hami.Node{Key: allocator.Key{Namespace: "default", Name: name},
		Annotations: map[string]string{"hami.io/node-nvidia-register": "[" + strings.Join(register, ",") + "]"}}}
}

func pod(name string, cards, memoryMiB, cores int, model string) dump.Pod {
	limits := map[string]string{"nvidia.com/gpu": strconv.Itoa(cards), "nvidia.com/gpumem": strconv.Itoa(memoryMiB), "nvidia.com/gpucores": strconv.Itoa(cores)}
	return dump.Pod{Kind: "Pod", Pod: hami.Pod{Key: allocator.Key{Namespace: "default", Name: name}, UID: name,
		Annotations: map[string]string{"nvidia.com/use-gputype": model}, Containers: []hami.Container{{Name: "main", Limits: limits}}}}
}

// Run places the pods in turn. Each is bound by writing HAMi's annotations, as a scheduler would.
func Run(p *term.Printer, verbose bool) error {
	codec, err := hami.NewCodec(hami.DefaultConfig())
	if err != nil {
		return err
	}
	cluster := &dump.Dump{Nodes: nodes()}
	table := term.NewTable("POD", "ASKS FOR", "", "", "GETS")
	for _, next := range queue() {
		s, err := snapshot.Load(cluster, codec)
		if err != nil {
			return err
		}
		gets, err := place(s, &next)
		unfit := errors.As(err, new(*allocator.UnfitError))
		if err != nil && !unfit {
			return err
		}
		table.Row(append(describe(&next), gets)...)
		if unfit {
			p.Line(term.Bold.Fmt("Placing pods on a made-up cluster of %d nodes", len(s.Nodes)))
			p.Table(table)
			p.Line()
			explanation, err := explain.New(s, []*dump.Pod{&next}, explain.Options{Verbose: verbose})
			if err != nil {
				return err
			}
			return explanation.Print(p)
		}
		cluster.Pods = append(cluster.Pods, next)
	}
	return errors.New("every pod of the demo fits, so there is none to explain")
}

func describe(p *dump.Pod) []term.Text {
	limits := p.Containers[0].Limits
	model := p.Annotations["nvidia.com/use-gputype"]
	if model == "" {
		model = "any"
	}
	return []term.Text{term.Plain.Of(p.Key.Name), term.Plain.Of(limits["nvidia.com/gpu"] + " × " + model),
		term.Plain.Fmt("%5s MiB", limits["nvidia.com/gpumem"]), term.Plain.Of(limits["nvidia.com/gpucores"] + "% cores")}
}

func place(s *snapshot.Snapshot, p *dump.Pod) (term.Text, error) {
	request, err := s.Codec.Request(p.Pod)
	if err != nil {
		return nil, err
	}
	placed, err := s.Engine.Plan(request)
	if err != nil {
		return term.Red.Of("nothing"), err
	}
	annotations, err := s.Codec.Annotations(placed, s.Node(placed.Node).Node.Node, time.Now())
	if err != nil {
		return nil, err
	}
	maps.Copy(p.Annotations, annotations)
	p.NodeName = placed.Node.Name
	cards := make([]string, len(placed.Grants))
	for i, g := range placed.Grants {
		cards[i] = g.DeviceID
	}
	return term.Green.Of(placed.Node.Short() + ": " + strings.Join(cards, ", ")), nil
}
