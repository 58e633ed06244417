package snapshot

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/hami"
)

// inspectedNode is a node as written, and as the engine has it.
type inspectedNode struct {
	hami.Node
	cards []allocator.Card
	// slots sums the registered cards' by kind, with those that a stopped plugin takes out.
	slots map[string]int64
}

var nodeRules = []func(inspection, *inspectedNode, warner){
	inspection.misspeltNodeAnnotations,
	inspection.unsupportedNode,
	inspection.countNotOffered,
	inspection.twoPlugins,
	inspection.deletedHandshake,
	inspection.overCommitted,
}

func (in inspection) node(use *allocator.NodeUse) {
	n := &inspectedNode{in.byKey[use.Key].Node.Node, use.Cards, map[string]int64{}}
	devices := use.Devices
	if len(in.Codec.Stopped(n.Node)) > 0 {
		running := n.Node
		running.Allocatable = nil
		registered, _ := in.Codec.Node(running) // a register that cannot be read has no slots
		devices = registered.Devices
	}
	for _, d := range devices {
		n.slots[d.Kind] += d.Capacity.Slots
	}
	for _, rule := range nodeRules {
		rule(in, n, in.about(Warning{Node: use.Key}))
	}
}

func (in inspection) misspeltNodeAnnotations(n *inspectedNode, warn warner) {
	for _, key := range slices.Sorted(maps.Keys(n.Annotations)) {
		if meant := in.words.nodeAnnotations.meant(key); meant != "" {
			warn("node %s: HAMi ignores the annotation %s. Did you mean %s?", n.Key.Short(), key, meant)
		}
	}
}

// register matches the annotation with which any of HAMi's device plugins registers cards, and captures the vendor.
var register = regexp.MustCompile(`^hami\.io/node-(?:register-(.+)|(.+)-register)$`)

// unsupportedNode knows a maker by its register, or by its resource, since some write no register.
func (in inspection) unsupportedNode(n *inspectedNode, warn warner) {
	registers := false
	for _, key := range slices.Sorted(maps.Keys(n.Annotations)) {
		parts := register.FindStringSubmatch(key)
		if parts != nil && !slices.ContainsFunc(in.words.kinds, func(k hami.Names) bool { return k.Register == key }) {
			warn("node %s registers %s cards, a vendor that accelfit does not support, so they are left out", n.Key.Short(), parts[1]+parts[2])
			registers = true
		}
	}
	for _, resource := range in.words.unserved {
		if amount := n.Allocatable[resource]; !registers && amount != "" && amount != "0" {
			warn("node %s offers %s, of a vendor that accelfit does not support, so those cards are left out", n.Key.Short(), resource)
		}
	}
}

// countNotOffered finds registered cards that the kubelet does not count. After a rename it keeps the old name at 0, or drops it.
func (in inspection) countNotOffered(n *inspectedNode, warn warner) {
	stopped := in.Codec.Stopped(n.Node)
	for _, k := range in.words.kinds {
		_, stated := n.Allocatable[k.Count]
		isStopped := slices.Contains(stopped, k)
		if !isStopped && (stated || n.slots[k.Kind] == 0) {
			continue
		}
		if name := in.newName(n, k, stated); name != "" && k.Register != "" {
			in.Renamed[name] = k.Count
			warn("node %s registers %s cards but offers %s, not %s: the resource seems renamed. %s", n.Key.Short(), k.Kind, name, k.Count, configHint)
		} else if isStopped {
			counted := k.Count
			if !stated { // some makers' plugins offer only cores and memory
				counted = k.Cores
			}
			warn("node %s has 0 allocatable %s: its device plugin has stopped, so its %s cards are left out", n.Key.Short(), counted, k.Kind)
		}
	}
}

// newName finds the unknown resource under which a node seems to count a kind's slots. The signs are the maker's domain
// and the right amount: either does where the old name is gone, and both are needed where it stands at 0.
func (in inspection) newName(n *inspectedNode, k hami.Names, oldStands bool) (name string) {
	domain, _ := splitKey(k.Count)
	slots := strconv.FormatInt(n.slots[k.Kind], 10)
	for _, offered := range slices.Sorted(maps.Keys(n.Allocatable)) {
		offeredDomain, _ := splitKey(offered)
		if offeredDomain == "" || n.Allocatable[offered] == "0" || in.words.resources.has(offered) || slices.Contains(in.words.unserved, offered) {
			continue
		}
		switch sameDomain, sameAmount := offeredDomain == domain, n.Allocatable[offered] == slots; {
		case sameDomain && sameAmount:
			return offered
		case !oldStands && (sameAmount || sameDomain && name == ""):
			name = offered
		}
	}
	return name
}

// deletedHandshake looks only at registered kinds, since HAMi marks every maker that a node never had in the same way.
func (in inspection) deletedHandshake(n *inspectedNode, warn warner) {
	for _, k := range in.words.kinds {
		if value := n.Annotations[k.Handshake]; strings.HasPrefix(value, "Deleted") && n.slots[k.Kind] > 0 {
			warn("node %s has %s: %.40s. HAMi before v2.10 has then dropped its %s cards, and may refuse pods that fit here as \"node unregistered\". "+
				"Check the device plugin, and remove that annotation", n.Key.Short(), k.Handshake, value, k.Kind)
		}
	}
}

func (inspection) overCommitted(n *inspectedNode, warn warner) {
	for _, card := range n.cards {
		if excess := overCommitment(card); len(excess) > 0 {
			warn("node %s: card %s is over-committed, with %s", n.Key.Short(), card.ID, strings.Join(excess, " and "))
		}
	}
}

func overCommitment(card allocator.Card) (excess []string) {
	over := func(used, total int64, unit string) {
		if used > total {
			excess = append(excess, fmt.Sprintf("%d of %d %s", used, total, unit))
		}
	}
	over(card.Used.MemoryMiB, card.Capacity.MemoryMiB, "MiB")
	over(card.Used.Slots, card.Capacity.Slots, "slots")
	for _, grant := range card.Grants() {
		if grant.Profile != "" { // a profile's cores are rounded up, so their sum may pass the total
			return excess
		}
	}
	over(card.Used.Cores, card.Capacity.Cores, "cores")
	return excess
}
