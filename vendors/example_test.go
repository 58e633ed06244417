package vendors_test

import (
	"fmt"

	"github.com/accelfit/accelfit/vendors"
)

func ExampleAll() {
	for _, backend := range vendors.All() {
		t := backend.Types()[0]
		fmt.Printf("%s %q\n", t.Kind, t.Mode)
	}
	// Output:
	// NVIDIA "hami-core"
	// NVIDIA "mig"
	// Ascend310P ""
	// Enflame ""
}
