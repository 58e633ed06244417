package main

import (
	"fmt"
	"time"

	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/hami"
)

// placePod reads a node and a pod as Kubernetes has them, and prints what the Tile's device plugin would be told.
func placePod() error {
	builtIn, err := hami.NewCodec(hami.DefaultConfig())
	if err != nil {
		return err
	}
	codec, err := builtIn.With(hami.Card{Kind: kind, Count: "example.com/tile", Memory: "example.com/tile-memory", Backend: backend{}})
	if err != nil {
		return err
	}
	cluster, err := hami.NewCluster(codec)
	if err != nil {
		return err
	}
	node := hami.Node{Key: allocator.Key{Name: "node-a"},
		Annotations: map[string]string{"hami.io/node-Tile-register": `[{"id":"tile-0","count":4,"devmem":16384,"health":true}]`}}
	if err := cluster.SetNode(node); err != nil {
		return err
	}
	request, err := codec.Request(hami.Pod{Key: allocator.Key{Name: "train"},
		Containers: []hami.Container{{Name: "main", Limits: map[string]string{"example.com/tile": "1", "example.com/tile-memory": "5000"}}}})
	if err != nil {
		return err
	}
	placed, err := cluster.Engine().Allocate(request)
	if err != nil {
		return err
	}
	annotations, err := codec.Annotations(placed, node, time.Now())
	fmt.Println("the pod is annotated", annotations["hami.io/Tile-devices-to-allocate"])
	return err
}
