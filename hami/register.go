package hami

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"

	"github.com/accelfit/accelfit/allocator"
)

// registered is one card in a register annotation. A card without health is unhealthy.
type registered struct {
	ID        string       `json:"id"`
	Index     int          `json:"index"`
	Slots     int64        `json:"count"`
	MemoryMiB int64        `json:"devmem"`
	Cores     int64        `json:"devcore"`
	Model     string       `json:"type"`
	NUMA      int          `json:"numa"`
	Mode      string       `json:"mode"`
	Healthy   bool         `json:"health"`
	Profiles  []migProfile `json:"migProfiles"`
	// CustomInfo is for the maker's format to read.
	CustomInfo json.RawMessage `json:"custominfo"`
}

func (r *registered) device(kind string) allocator.Device {
	return allocator.Device{ID: r.ID, Index: r.Index, Kind: kind, Model: r.Model, NUMA: r.NUMA, Unhealthy: !r.Healthy,
		Capacity: allocator.Resources{Slots: r.Slots, MemoryMiB: r.MemoryMiB, Cores: r.Cores}}
}

// registered lists the cards of the node's register, each once finish has had its say.
func (k *cardKind) registered(n *Node, finish func(*registered, *allocator.Device) *fault) ([]allocator.Device, bool, *fault) {
	cards, ok, f := k.readRegister(n)
	var devices []allocator.Device
	for i := range cards {
		d := cards[i].device(k.Kind)
		d.Capacity.Cores = cmp.Or(k.registeredCores, d.Capacity.Cores)
		f = cmp.Or(f, finish(&cards[i], &d))
		devices = append(devices, d)
	}
	return devices, ok, f
}

// readRegister reads the JSON form, or the comma form of older device plugins.
func (k *cardKind) readRegister(n *Node) (cards []registered, found bool, f *fault) {
	if k.underVolcano(n) {
		cards, f = readVolcanoRegister(n, k.MemoryFactor)
		return cards, true, f
	}
	key := k.Register
	text, found := n.Annotations[key]
	if !found {
		return nil, false, nil
	}
	if text = strings.TrimSpace(text); strings.HasPrefix(text, "[") || strings.HasPrefix(text, "{") || text == "null" {
		f = decodeJSON(key, text, &cards)
	} else {
		cards, f = readOldRegister(key, text)
	}
	for i := 0; f == nil && i < len(cards); i++ {
		f = checkID(fmt.Sprintf("%s[%d].id", annotationField(key), i), cards[i].ID)
	}
	return cards, true, f
}

func readOldRegister(key, text string) (cards []registered, _ *fault) {
	for entry := range strings.SplitSeq(text, ":") {
		if entry = strings.TrimSpace(entry); entry == "" {
			continue
		}
		fields := strings.Split(entry, ",")
		malformed := len(fields) < 7 || len(fields) > 9
		fields = append(fields, make([]string, 9)...)
		number := func(at int) int64 {
			n, err := strconv.ParseInt(fields[at], 10, 32)
			malformed = malformed || err != nil
			return n
		}
		healthy, err := strconv.ParseBool(fields[6])
		card := registered{ID: fields[0], Index: len(cards), Slots: number(1), MemoryMiB: number(2), Cores: number(3),
			Model: fields[4], NUMA: int(number(5)), Healthy: healthy, Mode: fields[8]}
		if fields[7] != "" {
			card.Index = int(number(7))
		}
		if malformed || err != nil {
			return nil, badAnnotation(key, entry, "JSON, or ID,slots,MiB,cores,model,NUMA,health[,index,mode]: for each card")
		}
		cards = append(cards, card)
	}
	return cards, nil
}

func decodeJSON[T any](key, text string, into *T) *fault {
	if err := json.Unmarshal([]byte(text), into); err != nil {
		return badAnnotation(key, text, fmt.Sprintf("JSON of HAMi's form (%.200s)", strings.TrimPrefix(err.Error(), "json: ")))
	}
	return nil
}
