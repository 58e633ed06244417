// Custom-backend teaches the engine a new kind of card, the made-up Tile, which is shared out in tiles of 4 GiB, and then a codec too.
// A card with no rule of its own needs no code: device-config.yaml adds one, the Slab of cluster.yaml.
package main

import (
	"fmt"
	"log"
	"strconv"

	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/reason"
	"github.com/accelfit/accelfit/vendors"
)

const (
	kind    = "Tile"
	tileMiB = 4096
)

type backend struct{}

func (backend) Types() []allocator.Type { return []allocator.Type{{Kind: kind}} }

// Validate refuses what no Tile could serve, however idle.
func (backend) Validate(d allocator.Demand) error {
	if d.Cores > 0 {
		return &allocator.FieldError{Field: "cores", Got: strconv.FormatInt(d.Cores, 10), Want: "0, since cores come with the tiles"}
	}
	return nil
}

// Charge rounds the memory up to whole tiles.
func (backend) Charge(class allocator.Class, d allocator.Demand) (allocator.Charge, reason.Code) {
	if d.Profile != "" {
		return allocator.Charge{}, reason.ModeNotFit
	}
	tiles := max((d.Memory(class.Capacity.MemoryMiB)+tileMiB-1)/tileMiB, 1)
	return allocator.Charge{Resources: allocator.Resources{Slots: 1, MemoryMiB: tiles * tileMiB}}, reason.None
}

var cards = []allocator.Device{
	{ID: "tile-0", Index: 0, Kind: kind, Capacity: allocator.Resources{Slots: 4, MemoryMiB: 4 * tileMiB}},
	{ID: "tile-1", Index: 1, Kind: kind, Capacity: allocator.Resources{Slots: 4, MemoryMiB: 4 * tileMiB}},
}

func main() {
	engine, err := allocator.New(append(vendors.All(), backend{}))
	if err != nil {
		log.Fatal(err)
	}
	if err := engine.SetNode(allocator.Node{Key: allocator.Key{Name: "node-a"}, Devices: cards}); err != nil {
		log.Fatal(err)
	}
	for _, name := range []string{"first", "second", "third"} {
		a, err := engine.Allocate(allocator.Request{Key: allocator.Key{Name: name},
			Containers: []allocator.Container{{Demands: []allocator.Demand{{Kind: kind, Count: 1, MemoryMiB: 9000}}}}})
		if err != nil {
			fmt.Println(err)
			continue
		}
		fmt.Printf("%s gets %d MiB of %s\n", name, a.Grants[0].Resources.MemoryMiB, a.Grants[0].DeviceID)
	}
	if err := placePod(); err != nil {
		log.Fatal(err)
	}
}
