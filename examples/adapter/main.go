// Adapter grants GPUs together with the RDMA network adapters that hang on their PCIe switches.
package main

import (
	"fmt"
	"log"

	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/reason"
	"github.com/accelfit/accelfit/vendors"
)

// rdma is the backend of an adapter, which has a slot for each of its virtual functions.
type rdma struct{}

func (rdma) Types() []allocator.Type         { return []allocator.Type{{Kind: "RDMA"}} }
func (rdma) Validate(allocator.Demand) error { return nil }

func (rdma) Charge(_ allocator.Class, d allocator.Demand) (allocator.Charge, reason.Code) {
	if d.MemoryMiB > 0 || d.Cores > 0 {
		return allocator.Charge{}, reason.ModeNotFit
	}
	return allocator.Charge{Resources: allocator.Resources{Slots: 1}}, reason.None
}

// devices has a GPU on each of four switches, and an adapter on three of them.
func devices() (all []allocator.Device) {
	for i := range 4 {
		gpu := allocator.Device{ID: fmt.Sprint("GPU-", i), Index: i, Kind: "NVIDIA", NUMA: i / 2, Switch: fmt.Sprint("switch-", i),
			Capacity: allocator.Resources{Slots: 1, MemoryMiB: 81920, Cores: 100}}
		adapter := allocator.Device{ID: fmt.Sprint("mlx5_", i), Index: i, Kind: "RDMA", NUMA: gpu.NUMA, Switch: gpu.Switch,
			Capacity: allocator.Resources{Slots: 2}}
		all = append(all, gpu)
		if i > 0 {
			all = append(all, adapter)
		}
	}
	return all
}

func main() {
	engine, err := allocator.New(append(vendors.All(), rdma{}))
	if err == nil {
		err = engine.SetNode(allocator.Node{Key: allocator.Key{Name: "node-a"}, Devices: devices()})
	}
	if err != nil {
		log.Fatal(err)
	}
	for i, align := range []allocator.Alignment{allocator.AlignSwitch, allocator.AlignSwitch, allocator.AlignNUMA} {
		worker := allocator.Container{Align: align, Demands: []allocator.Demand{{Kind: "NVIDIA", Count: 2}, {Kind: "RDMA", Count: 2}}}
		placed, err := engine.Allocate(allocator.Request{Key: allocator.Key{Name: fmt.Sprint("worker-", i)}, Containers: []allocator.Container{worker}})
		if err != nil {
			fmt.Println(err)
		}
		for _, g := range placed.Grants {
			fmt.Println(placed.Key.Name, "gets", g.DeviceID)
		}
	}
}
