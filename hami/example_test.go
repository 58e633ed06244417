package hami_test

import (
	"encoding/json"
	"fmt"
	"log"
	"time"

	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/hami"
)

func Example() {
	codec, err := hami.NewCodec(hami.DefaultConfig())
	if err != nil {
		log.Fatal(err)
	}
	cluster, err := hami.NewCluster(codec)
	if err != nil {
		log.Fatal(err)
	}
	node := hami.Node{Key: allocator.Key{Name: "node-a"}, Annotations: map[string]string{
		"hami.io/node-nvidia-register": `[{"id":"GPU-0","count":10,"devmem":15360,"devcore":100,"type":"Tesla T4","health":true}]`,
	}}
	if err := cluster.SetNode(node); err != nil {
		log.Fatal(err)
	}

	request, err := codec.Request(hami.Pod{Key: allocator.Key{Name: "serve"}, Containers: []hami.Container{
		{Name: "main", Limits: map[string]string{"nvidia.com/gpumem": "3000", "nvidia.com/gpucores": "30"}},
	}})
	if err != nil {
		log.Fatal(err)
	}
	allocation, err := cluster.Engine().Allocate(request)
	if err != nil {
		log.Fatal(err)
	}
	annotations, err := codec.Annotations(allocation, node, time.Now())
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(annotations[hami.NodeKey], annotations["hami.io/vgpu-devices-allocated"])
	// Output: node-a GPU-0,NVIDIA,3000,30:;
}

func ExampleParseCodec() {
	// A YAML library gives this from HAMi's device-config.yaml.
	const file = `{"hygon": {"memoryFactor": 1024}, "cards": [{"commonWord": "Slab", "resourceCountName": "example.com/slab"}]}`
	var sections map[string]json.RawMessage
	if err := json.Unmarshal([]byte(file), &sections); err != nil {
		log.Fatal(err)
	}
	codec, err := hami.ParseCodec(sections, json.Unmarshal)
	if err != nil {
		log.Fatal(err)
	}
	request, err := codec.Request(hami.Pod{Containers: []hami.Container{
		{Name: "main", Limits: map[string]string{"hygon.com/dcunum": "1", "hygon.com/dcumem": "4", "example.com/slab": "2"}},
	}})
	if err != nil {
		log.Fatal(err)
	}
	for _, d := range request.Containers[0].Demands {
		fmt.Println(d.Kind, d.Count, d.MemoryMiB)
	}
	// Output:
	// DCU 1 4096
	// Slab 2 0
}
