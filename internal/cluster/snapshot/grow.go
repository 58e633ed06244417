package snapshot

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/internal/cluster/noderules"
)

// Grown returns the cluster with n new nodes like the given one, and their keys.
// They are healthy and open, and run only what a DaemonSet or the kubelet starts on each.
func (s *Snapshot) Grown(like *Node, n int) (_ *Snapshot, added []allocator.Key, _ error) {
	grown := *s
	grown.Engine, grown.Nodes, grown.byKey = s.Engine.Clone(), slices.Clone(s.Nodes), maps.Clone(s.byKey)
	for i := 1; len(added) < n; i++ {
		key := allocator.Key{Namespace: like.Key.Namespace, Name: fmt.Sprintf("%s-new-%d", like.Key.Name, i)}
		if s.byKey[key] != nil {
			continue
		}
		if err := grown.addLike(like, key); err != nil {
			return nil, nil, err
		}
		added = append(added, key)
	}
	slices.SortFunc(grown.Nodes, func(a, b *Node) int { return a.Key.Compare(b.Key) })
	return &grown, added, nil
}

func (s *Snapshot) addLike(like *Node, key allocator.Key) error {
	described := *like.Node
	described.Key, described.Labels = key, map[string]string{}
	maps.Copy(described.Labels, like.Labels)
	described.Labels["kubernetes.io/hostname"] = key.Name
	described.Rules = noderules.Node{Name: key.Name, Labels: described.Labels,
		Taints: slices.DeleteFunc(slices.Clone(like.Rules.Taints), func(t noderules.Taint) bool { return strings.HasPrefix(t.Key, "node.kubernetes.io/") })}
	use, _ := s.Engine.Node(like.Key)
	use.Key, use.Labels = key, described.Labels
	for i := range use.Devices {
		d := &use.Devices[i]
		d.ID, d.Unhealthy, d.Cordoned = fmt.Sprint(key.Name, "-", i), false, false
	}
	if err := s.Engine.SetNode(use.Node); err != nil {
		return err
	}
	n := &Node{Node: &described}
	s.Nodes, s.byKey[key] = append(s.Nodes, n), n
	for _, p := range like.Pods {
		held, _ := s.Engine.Allocation(p.Key, p.UID)
		if !p.Ties.OfNode() {
			continue
		}
		daemon := *p
		daemon.UID, daemon.NodeName = p.UID+" on "+key.Name, key.Name
		held.UID, held.Node, n.Pods = daemon.UID, key, append(n.Pods, &daemon)
		for i, g := range held.Grants {
			at := slices.IndexFunc(use.Cards, func(c allocator.Card) bool { return c.ID == g.DeviceID })
			held.Grants[i].DeviceID = fmt.Sprint(key.Name, "-", at)
		}
		if err := s.Engine.Restore(held); err != nil {
			return err
		}
	}
	return nil
}
