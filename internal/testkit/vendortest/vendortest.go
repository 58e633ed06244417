// Package vendortest drives an engine of one node, so that a test of a backend reads as a few lines.
package vendortest

import (
	"errors"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/vendors"
)

// Key is the node's.
var Key = allocator.Key{Name: "node-a"}

// Node is an engine with every backend and one node.
type Node struct {
	*allocator.Engine
	// Policy goes into each request.
	Policy allocator.Policy

	tb     testing.TB
	serial int
}

// Cards returns copies of a card, whose IDs are their indexes.
func Cards(card allocator.Device, count int) []allocator.Device {
	cards := make([]allocator.Device, count)
	for i := range cards {
		card.ID, card.Index = strconv.Itoa(i), i
		cards[i] = card
	}
	return cards
}

// New returns an idle node of the cards.
func New(tb testing.TB, cards ...allocator.Device) *Node {
	tb.Helper()
	engine, err := allocator.New(vendors.EveryMaker())
	require.NoError(tb, err)
	require.NoError(tb, engine.SetNode(allocator.Node{Key: Key, Devices: cards}))
	return &Node{Engine: engine, tb: tb}
}

// SetNodeError is what the engine says of a node with the card.
func SetNodeError(tb testing.TB, card allocator.Device) error {
	tb.Helper()
	return New(tb).SetNode(allocator.Node{Key: Key, Devices: Cards(card, 1)})
}

// Request is a new pod with one container for each demand. A count of 0 is read as 1, and no kind as the first card's.
func (n *Node) Request(demands ...allocator.Demand) allocator.Request {
	n.serial++
	r := allocator.Request{Key: allocator.Key{Name: "pod-" + strconv.Itoa(n.serial)}, Policy: n.Policy}
	for i, d := range demands {
		if d.Count = max(d.Count, 1); d.Kind == "" {
			node, _ := n.Node(Key)
			d.Kind = node.Devices[0].Kind
		}
		r.Containers = append(r.Containers, allocator.Container{Name: "c" + strconv.Itoa(i), Demands: []allocator.Demand{d}})
	}
	return r
}

// Take allocates a pod that must fit.
func (n *Node) Take(demands ...allocator.Demand) allocator.Allocation {
	n.tb.Helper()
	a, err := n.Allocate(n.Request(demands...))
	require.NoError(n.tb, err)
	return a
}

// Hold restores one workload for each grant.
func (n *Node) Hold(grants ...allocator.Grant) {
	n.tb.Helper()
	for _, g := range grants {
		require.NoError(n.tb, n.Restore(allocator.Allocation{Key: n.Request().Key, Node: Key, Grants: []allocator.Grant{g}}))
	}
}

// Refusal is the node's tally for a valid pod, which is empty if it fits.
func (n *Node) Refusal(demands ...allocator.Demand) string {
	n.tb.Helper()
	_, err := n.Plan(n.Request(demands...))
	var unfit *allocator.UnfitError
	if errors.As(err, &unfit) {
		return unfit.Report.Reason(Key)
	}
	require.NoError(n.tb, err)
	return ""
}

// Invalid is the text of the error for a demand that must be malformed.
func (n *Node) Invalid(d allocator.Demand) string {
	n.tb.Helper()
	_, err := n.Plan(n.Request(d))
	require.ErrorIs(n.tb, err, allocator.ErrInvalid)
	return err.Error()
}

// IDs lists the cards of an allocation's grants.
func IDs(a allocator.Allocation) (ids []string) {
	for _, g := range a.Grants {
		ids = append(ids, g.DeviceID)
	}
	return ids
}
