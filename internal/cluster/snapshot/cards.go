package snapshot

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/accelfit/accelfit/allocator"
)

// DescribeCards gives "8 × A100-SXM4-40GB", or "6 cards" where the models differ.
func DescribeCards(devices []allocator.Device) string {
	switch {
	case len(devices) == 0:
		return "none"
	case slices.ContainsFunc(devices, func(d allocator.Device) bool { return Model(d) != Model(devices[0]) }):
		return fmt.Sprint(len(devices), " cards")
	default:
		return fmt.Sprint(len(devices), " × ", Model(devices[0]))
	}
}

// Model names a card without its kind, which a device plugin may put before it once or twice.
func Model(d allocator.Device) string {
	model := strings.NewReplacer(d.Kind+"-", "", d.Kind+" ", "").Replace(d.Model)
	return cmp.Or(model, d.Kind)
}
