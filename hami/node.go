package hami

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/topology"
)

// Node reads a node's cards of every kind, their links and cordons, and its host CPU and memory.
func (c *Codec) Node(n Node) (allocator.Node, error) {
	node, f := c.node(&n)
	if f != nil {
		return allocator.Node{}, named(nodeName(n.Key), f)
	}
	return node, nil
}

func (c *Codec) node(n *Node) (node allocator.Node, f *fault) {
	node = allocator.Node{Key: n.Key, Labels: n.Labels, Unregistered: true}
	if node.Host, f = readHost("status.allocatable", n.Allocatable, nil); f != nil {
		return node, f
	}
	if f = checkSizes(n.Annotations, c.nodeKeys); f != nil {
		return node, f
	}
	for i := range c.vendors {
		devices, registered, f := c.vendors[i].devices(&c.vendors[i], n)
		if f != nil {
			return node, f
		}
		node.Devices, node.Unregistered = append(node.Devices, devices...), node.Unregistered && !registered
	}
	if f = within("the number of cards", int64(len(node.Devices)), 0, maxCount); f != nil {
		return node, f
	}
	cordoned := slices.Sorted(slices.Values(splitList(n.Annotations[CordonKey])))
	for i := range node.Devices {
		_, node.Devices[i].Cordoned = slices.BinarySearch(cordoned, node.Devices[i].ID)
	}
	node.Links, f = readLinks(n.Annotations[linksKey], node.Devices)
	return node, f
}

// registered is one card in a register annotation. A card without health is unhealthy.
type registered struct {
	ID         string       `json:"id"`
	Index      int          `json:"index"`
	Slots      int64        `json:"count"`
	MemoryMiB  int64        `json:"devmem"`
	Cores      int64        `json:"devcore"`
	Model      string       `json:"type"`
	NUMA       int          `json:"numa"`
	Mode       string       `json:"mode"`
	Healthy    bool         `json:"health"`
	Profiles   []migProfile `json:"migProfiles"`
	CustomInfo struct {
		Ring *int `json:"NetworkID"`
	} `json:"custominfo"`
}

func (r *registered) device(kind string) allocator.Device {
	return allocator.Device{ID: r.ID, Index: r.Index, Kind: kind, Model: r.Model, NUMA: r.NUMA, Unhealthy: !r.Healthy,
		Capacity: allocator.Resources{Slots: r.Slots, MemoryMiB: r.MemoryMiB, Cores: r.Cores}}
}

// readRegister reads the JSON form, or the comma form of older device plugins.
func readRegister(key, text string) (cards []registered, f *fault) {
	if text = strings.TrimSpace(text); strings.HasPrefix(text, "[") || strings.HasPrefix(text, "{") || text == "null" {
		f = decodeJSON(key, text, &cards)
	} else {
		cards, f = readOldRegister(key, text)
	}
	for i := 0; f == nil && i < len(cards); i++ {
		f = checkID(fmt.Sprintf("%s[%d].id", annotationField(key), i), cards[i].ID)
	}
	return cards, f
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

// readLinks takes the higher score where a pair's two directions differ.
func readLinks(text string, devices []allocator.Device) (topology.Links, *fault) {
	if strings.TrimSpace(text) == "" {
		return topology.Links{}, nil
	}
	var rows []struct {
		ID     string         `json:"uuid"`
		Scores map[string]int `json:"score"`
	}
	if f := decodeJSON(linksKey, text, &rows); f != nil {
		return topology.Links{}, f
	}
	position, scores := map[string]int{}, make([][]int, len(devices))
	for i, d := range devices {
		position[d.ID], scores[i] = i, make([]int, len(devices))
	}
	for _, row := range rows {
		for id, score := range row.Scores {
			a, hasA := position[row.ID]
			b, hasB := position[id]
			if score < 0 {
				return topology.Links{}, badAnnotation(linksKey, text, "no negative score")
			}
			if hasA && hasB {
				scores[a][b] = max(scores[a][b], score)
				scores[b][a] = scores[a][b]
			}
		}
	}
	links, err := topology.NewLinks(scores)
	if err != nil {
		return topology.Links{}, badAnnotation(linksKey, text, "sound scores ("+err.Error()+")")
	}
	return links, nil
}
