package vendors_test

import (
	"fmt"

	"github.com/accelfit/accelfit/vendors"
)

func ExampleAll() {
	for _, backend := range vendors.All() {
		fmt.Printf("%+v\n", backend.Types()[0])
	}
	// Output:
	// {Kind:NVIDIA Mode:hami-core Instances:false}
	// {Kind:NVIDIA Mode:mig Instances:true}
	// {Kind:Ascend310P Mode: Instances:false}
	// {Kind:Enflame Mode: Instances:false}
}
