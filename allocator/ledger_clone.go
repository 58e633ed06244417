package allocator

import (
	"maps"
	"slices"

	"github.com/accelfit/accelfit/allocator/internal/index"
)

// clone shares the nodes, holdings and accounts, and copies the lists and the index.
func (l *ledger) clone() *ledger {
	copied := &ledger{nodes: slices.Clone(l.nodes), spare: slices.Clone(l.spare), slots: maps.Clone(l.slots),
		spaces: make(map[string]space, len(l.spaces)), trees: make(map[*pool]*index.Tree, len(l.trees))}
	for name, s := range l.spaces {
		copied.spaces[name] = space{slices.Clone(s.slots), slices.Clone(s.pools)}
	}
	for p, tree := range l.trees {
		copied.trees[p] = tree.Clone()
	}
	l.holdings.ShareWith(&copied.holdings)
	l.shareAccounts(copied)
	return copied
}

// cloneNodes has the whole cluster's accounts, and only these nodes and their holdings.
func (l *ledger) cloneNodes(keys []Key) *ledger {
	copied := newLedger()
	l.shareAccounts(copied)
	holdings := 0
	for _, key := range slices.SortedFunc(slices.Values(keys), Key.Compare) {
		if n := l.find(key.Normal()); n != nil && copied.find(n.Key) == nil {
			own := n.copy()
			own.epoch, holdings = copied.epoch.Load(), holdings+len(n.holdings)
			copied.list(own)
		}
	}
	copied.holdings.Reserve(holdings)
	for _, n := range copied.nodes {
		for _, h := range n.holdings {
			copied.enrol(h)
		}
	}
	return copied
}

func (l *ledger) shareAccounts(copied *ledger) {
	copied.epoch.Store(l.share())
	l.quotas.ShareWith(&copied.quotas)
	l.gangs.ShareWith(&copied.gangs)
	l.forms.ShareWith(&copied.forms)
	l.supplies.ShareWith(&copied.supplies)
}
