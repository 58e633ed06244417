package hami_test

import (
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
