package hami

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"

	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/vendors/enflame"
)

const (
	drsCapacityKey   = "enflame.com/gcu-drs-capacity"
	drsContainersKey = "assigned-containers"
	drsAssignedKey   = "enflame.com/gcu-assigned"
	drsSizeKey       = "enflame.com/gcu-request-size"
)

type drsFormat struct{ plain }

// figure is a number that comes bare or as a string.
type figure string

func (f *figure) UnmarshalJSON(text []byte) error {
	if text[0] == '"' {
		return json.Unmarshal(text, (*string)(f))
	}
	return json.Unmarshal(text, (*json.Number)(f))
}

// drsCapacity is the node's annotation.
type drsCapacity struct {
	Devices []struct {
		Index    figure `json:"index"`
		Minor    figure `json:"minor"`
		Capacity figure `json:"capacity"`
	} `json:"devices"`
	ProfileIDs map[string]figure `json:"profiles"`
}

var drsProfileName = regexp.MustCompile(`^([1-9]\d?)g\.([1-9]\d{0,2})gb$`)

// drsCard is one entry of the annotation's devices.
type drsCard struct {
	id, minor string
	index     int
	slices    int64
}

// readDRS returns a node's cards, and the IDs of their profiles by name.
func readDRS(n *Node) (cards []drsCard, profileIDs map[string]figure, _ *fault) {
	var capacity drsCapacity
	field := annotationField(drsCapacityKey)
	if f := decodeJSON(drsCapacityKey, n.Annotations[drsCapacityKey], &capacity); f != nil {
		return nil, nil, f
	}
	if f := within("the number of profiles in "+field, int64(len(capacity.ProfileIDs)), int64(min(len(capacity.Devices), 1)), maxProfiles); f != nil {
		return nil, nil, f
	}
	for i, card := range capacity.Devices {
		index, indexErr := strconv.ParseUint(cmp.Or(string(card.Index), strconv.Itoa(i)), 10, 31)
		slots, slotsErr := strconv.ParseUint(string(card.Capacity), 10, 31)
		if indexErr != nil || slotsErr != nil || slots == 0 {
			return nil, nil, badValue(fmt.Sprintf("%s.devices[%d]", field, i),
				fmt.Sprintf("index %s, capacity %s", card.Index, card.Capacity), "two whole numbers, the second above 0")
		}
		number := strconv.FormatUint(index, 10)
		cards = append(cards, drsCard{n.Key.Name + "-enflame-drs-" + number, cmp.Or(string(card.Minor), number), int(index), int64(slots)})
	}
	return cards, capacity.ProfileIDs, nil
}

func (drsFormat) devices(k *cardKind, n *Node) (devices []allocator.Device, _ bool, _ *fault) {
	if _, ok := n.Annotations[drsCapacityKey]; !ok {
		return nil, false, nil
	}
	cards, profileIDs, f := readDRS(n)
	spec, memory := enflame.Spec{AcceptGB: true}, int64(0)
	for _, name := range slices.Sorted(maps.Keys(profileIDs)) {
		parts := drsProfileName.FindStringSubmatch(name)
		if parts == nil {
			return nil, true, badValue(annotationField(drsCapacityKey)+".profiles", name, "a name such as 3g.20gb")
		}
		slicesHeld, _ := strconv.ParseInt(parts[1], 10, 64)
		gb, _ := strconv.ParseInt(parts[2], 10, 64)
		spec.Profiles, memory = append(spec.Profiles, enflame.Profile{Name: name, Slices: slicesHeld, MemoryMiB: gb << 10}), max(memory, gb<<10)
	}
	for _, card := range cards {
		devices = append(devices, allocator.Device{ID: card.id, Index: card.index, Kind: k.Kind, Model: k.Kind, Spec: spec,
			Capacity: allocator.Resources{Slots: card.slices, MemoryMiB: memory, Cores: 100}})
	}
	return devices, true, f
}

func (drsFormat) demand(k *cardKind, c *located) (allocator.Demand, *fault) {
	a := amounts{container: c}
	count, memory, cores := a.read(k.Count, 1, maxCount, "slices"), a.memory(k, 1), a.read(k.Cores, 1, 100, "percent")
	if count > 0 {
		return allocator.Demand{Count: 1, Profile: strconv.FormatInt(count, 10) + "g"}, a.fault
	}
	return allocator.Demand{Count: 1, MemoryMiB: memory, Cores: cores}, a.fault
}

// complete gives each grant the slices of the smallest profile that covers it, or else the whole card's.
func (drsFormat) complete(k *cardKind, _ *Pod, n *allocator.Node, grants []allocator.Grant) *usageFault {
	for i := range grants {
		g := &grants[i]
		if charge, ok := k.chargeFor(n, g.DeviceID, allocator.Demand{MemoryMiB: g.Resources.MemoryMiB, Cores: g.Resources.Cores}); ok {
			g.Profile, g.Resources.Slots = charge.Profile, charge.Resources.Slots
		} else if device := findDevice(n, g.DeviceID); device != nil {
			g.Resources.Slots = device.Capacity.Slots
		}
	}
	return nil
}

type drsAssignment struct {
	Allocated   bool   `json:"allocated"`
	Slices      int64  `json:"request"`
	ProfileID   string `json:"profileID"`
	ProfileName string `json:"profileName"`
}

func (drsFormat) annotate(_ *cardKind, p *placement) *fault {
	cards, profileIDs, f := readDRS(p.node)
	if f != nil {
		f.Field = nodeName(p.node.Key) + ": " + f.Field
		return f
	}
	grants, assigned := p.grants(), map[string]drsAssignment{}
	for _, g := range grants {
		id, offered := profileIDs[g.Profile]
		if _, second := assigned[g.Container]; second || !offered {
			return badValue("a profile of container "+g.Container, g.Profile, "just one, that "+nodeName(p.node.Key)+" offers")
		}
		assigned[g.Container] = drsAssignment{false, g.Resources.Slots, string(id), g.Profile}
	}
	at := slices.IndexFunc(cards, func(card drsCard) bool { return card.id == grants[0].DeviceID })
	if at < 0 {
		return badValue("the card of container "+grants[0].Container, grants[0].DeviceID, "a DRS card of "+nodeName(p.node.Key))
	}
	maps.Copy(p.annotations, map[string]string{
		drsAssignedKey:            "false",
		drsAssignedKey + "-time":  p.nanoseconds(),
		drsAssignedKey + "-id":    strconv.Itoa(cards[at].index),
		drsAssignedKey + "-index": strconv.Itoa(cards[at].index),
		drsAssignedKey + "-minor": cards[at].minor,
		drsSizeKey:                strconv.FormatInt(grants[0].Resources.Slots, 10),
	})
	return setJSON(p, drsContainersKey, assigned)
}
