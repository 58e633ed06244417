package topology_test

import (
	"fmt"
	"log"

	"github.com/accelfit/accelfit/topology"
)

func ExampleLinks_Best() {
	links, err := topology.ParseSMI(`
	      GPU0  GPU1  GPU2  GPU3  CPU Affinity
	GPU0   X    SYS   SYS   SYS   0-15
	GPU1  SYS    X    PIX   NV4   16-31
	GPU2  SYS   PIX    X    PIX   16-31
	GPU3  SYS   NV4   PIX    X    16-31`)
	if err != nil {
		log.Fatal(err)
	}
	free := []int{0, 1, 2, 3}
	fmt.Println("a pair:", links.Best(free, 2))
	fmt.Println("one card:", links.Best(free, 1))
	// Output:
	// a pair: [1 3]
	// one card: [0]
}

func ExamplePlacement_Fits() {
	taken := topology.Placement{Start: 2, Size: 1}.Mask()
	fmt.Println(topology.Placement{Start: 0, Size: 4}.Fits(taken), topology.Placement{Start: 4, Size: 4}.Fits(taken))
	// Output: false true
}
