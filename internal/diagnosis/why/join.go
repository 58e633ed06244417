package why

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/accelfit/accelfit/reason"
)

// maxJoined bounds the groups that each set of codes is compared with.
const maxJoined = 1000

// share is one of kube-scheduler's groups with a reason of HAMi's, whose nodes the text may also name.
type share struct {
	*Group
	codes []reason.Code
}

// join counts each node once. A node that the text names is taken out of its group of kube-scheduler's, and gets that group's tally
// where no other could be its own.
func (s *story) join() (nodes map[string]string, nameless []Group) {
	nodes, nameless = map[string]string{}, mergeShortages(s.groups, s.tried)
	alike := map[string][]string{}
	for _, node := range slices.Sorted(maps.Keys(s.nodes)) {
		set := joinCodes(s.nodes[node])
		alike[set], nodes[node] = append(alike[set], node), set
	}
	var shares []share
	for i, g := range nameless {
		if tally, _ := reason.ParseTally(g.Reason); g.Nodes > 0 && isHAMis(g.Reason) && len(shares) < maxJoined {
			shares = append(shares, share{&nameless[i], tally.Codes()})
		}
	}
	sets := slices.Sorted(maps.Keys(alike))
	for _, set := range sets {
		codes := s.nodes[alike[set][0]]
		same := matching(shares, func(sh share) bool { return set != "" && len(sh.codes) == len(codes) && hasAll(sh.codes, codes) })
		if len(same) == 1 && same[0].Nodes >= len(alike[set]) {
			for _, node := range alike[set] {
				nodes[node] = same[0].Reason
			}
		}
		alike[set] = takeOut(alike[set], same)
	}
	// Events get dropped or outdated, so a node may have fewer codes than its group, or others.
	for _, anyCodes := range []bool{false, true} {
		for _, set := range sets {
			if left := alike[set]; len(left) > 0 {
				alike[set] = takeOut(left, matching(shares, func(sh share) bool {
					return hasAll(sh.codes, s.nodes[left[0]]) || isCodeless(sh.Reason) || anyCodes && len(nodes)+countNodes(nameless) > s.offered
				}))
			}
		}
	}
	maps.Copy(nodes, s.tallies)
	return nodes, slices.DeleteFunc(nameless, func(g Group) bool { return g == Group{} })
}

func matching(shares []share, match func(share) bool) []share {
	return slices.DeleteFunc(slices.Clone(shares), func(sh share) bool { return sh.Nodes == 0 || !match(sh) })
}

func hasAll(codes, wanted []reason.Code) bool {
	return !slices.ContainsFunc(wanted, func(code reason.Code) bool { return !slices.Contains(codes, code) })
}

// takeOut uncounts the nodes in the shares, clears a group that it empties, and returns the nodes that found none.
func takeOut(nodes []string, shares []share) []string {
	for _, sh := range shares {
		taken := min(len(nodes), sh.Nodes)
		if nodes, sh.Nodes = nodes[taken:], sh.Nodes-taken; sh.Nodes == 0 {
			*sh.Group = Group{}
		}
	}
	return nodes
}

// mergeShortages makes one group of the resources that nodes lack where they overlap, since kube-scheduler counts a node under each.
func mergeShortages(groups []Group, total int) []Group {
	var others, short []Group
	for _, g := range groups {
		if strings.HasPrefix(g.Reason, insufficient) || g.Reason == "Too many pods" {
			short = append(short, g)
		} else {
			others = append(others, g)
		}
	}
	if len(short) < 2 || countNodes(groups) <= total {
		return slices.Clone(groups)
	}
	nodes, parts := total-countNodes(others), make([]string, len(short))
	for _, g := range short {
		nodes = max(nodes, g.Nodes)
	}
	for i, g := range short {
		if parts[i] = g.Reason; g.Nodes < nodes {
			parts[i] += fmt.Sprintf(" (%d of them)", g.Nodes)
		}
	}
	return append([]Group{{nodes, strings.Join(parts, ", ")}}, others...)
}

func countNodes(groups []Group) (nodes int) {
	for _, g := range groups {
		nodes += g.Nodes
	}
	return nodes
}

func joinCodes(codes []reason.Code) string {
	names := make([]string, len(codes))
	for i, code := range codes {
		names[i] = string(code)
	}
	slices.Sort(names)
	return strings.Join(names, ", ")
}
