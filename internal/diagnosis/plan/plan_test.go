package plan

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/internal/cluster/snapshot"
)

// ask takes a goal such as "drain a b" or "free 2".
func ask(ctx context.Context, s *snapshot.Snapshot, goal string, options Options) (Result, error) {
	words := strings.Fields(goal)
	switch words[0] {
	case "drain":
		return Drain(ctx, s, words[1:], options)
	case "free":
		n, _ := strconv.Atoi(words[1])
		return Free(ctx, s, n, options)
	case "room":
		return Room(ctx, s, words[1], options)
	default:
		return Add(ctx, s, words[1], options)
	}
}

func oneCardEach(names ...string) (nodes []node) {
	for _, name := range names {
		nodes = append(nodes, node{name: name, cards: 1})
	}
	return nodes
}

func workload(kind, name, spec string, memory int) string {
	return object(kind, name, "", fmt.Sprintf(`%s"template":{"spec":{"containers":[{"name":"main","resources":{"limits":{"nvidia.com/gpu":1,"nvidia.com/gpumem":%d}}}]}}`, spec, memory), "")
}

func group(annotations string, minMember int) string {
	return object("PodGroup", "g", `"annotations":{`+annotations+`},`, fmt.Sprint(`"minMember":`, minMember), "")
}

func onEviction(action string) string {
	return `"podFailurePolicy":{"rules":[{"action":"` + action + `","onPodConditions":[{"type":"DisruptionTarget"}]}]},`
}

const unready = `"phase":"Running","conditions":[{"type":"Ready","status":"False"}]`

func TestWhatMayBeEvicted(t *testing.T) {
	const moves = ""
	twin := pod{name: "twin", node: "b", memory: 1000, app: "web"}
	for _, tt := range []struct {
		name  string
		pod   pod
		other pod
		more  string
		why   string
	}{
		{name: "a ReplicaSet's", why: moves},
		{name: "bare", pod: pod{owner: "none"}, why: "no controller would start it again"},
		{name: "owned, but not controlled", pod: pod{owner: "none", moreMeta: `"ownerReferences":[{"kind":"ConfigMap","name":"c"}],`}, why: "no controller"},
		{name: "a DaemonSet's", pod: pod{owner: "DaemonSet"}, why: "it belongs to its node"},
		{name: "static", pod: pod{owner: "Node"}, why: "it belongs to its node"},
		{name: "a Job's", pod: pod{owner: "Job"}, more: workload("Job", "web", `"backoffLimit":1,`, 1000), why: moves},
		{name: "a Job's that never retries", pod: pod{owner: "Job"}, more: workload("Job", "web", `"backoffLimit":0,`, 1000), why: "job default/web would fail"},
		{name: "a Job's that has used its retries", pod: pod{owner: "Job"}, more: strings.Replace(workload("Job", "web", "", 1000), `"status":{`, `"status":{"failed":6`, 1), why: "lose 0 more pods"},
		{name: "a Job's that retries no index", pod: pod{owner: "Job"}, more: workload("Job", "web", `"backoffLimitPerIndex":0,`, 1000), why: "would fail"},
		{name: "a Job's that ignores evictions", pod: pod{owner: "Job"}, more: workload("Job", "web", `"backoffLimit":0,`+onEviction("Ignore"), 1000), why: moves},
		{name: "a Job's that an eviction ends", pod: pod{owner: "Job"}, more: workload("Job", "web", onEviction("FailJob"), 1000), why: "would fail"},
		{name: "a Job's whose rules are on other things", pod: pod{owner: "Job"}, more: workload("Job", "web", `"backoffLimit":0,"podFailurePolicy":{"rules":[{"action":"Ignore"}]},`, 1000), why: "would fail"},
		{name: "a gang over its Job's retries", pod: pod{owner: "Job", gang: "g"}, other: pod{name: "twin", node: "b", memory: 1000, app: "web", owner: "Job", gang: "g"},
			more: workload("Job", "web", `"backoffLimit":1,`, 1000), why: "lose 1 more pod"},
		{name: "held to its node", pod: pod{only: "a"}, why: "no node takes it: nodeSelector wants kubernetes.io/hostname=a on 1 node"},
		{name: "a budget with one to spare", other: twin, more: budgetOf("web", `"minAvailable":1`, ""), why: moves},
		{name: "a budget with none to spare", other: twin, more: budgetOf("web", `"minAvailable":"51%"`, ""), why: "PodDisruptionBudget web allows no eviction"},
		{name: "a budget's status comes first", other: twin, more: budgetOf("web", `"minAvailable":1`, `"disruptionsAllowed":0`), why: "allows no eviction"},
		{name: "a budget that an unready pod has used up", other: pod{name: "twin", node: "b", app: "web", status: unready}, more: budgetOf("web", `"maxUnavailable":1`, ""), why: "allows no eviction"},
		{name: "another namespace's budget", more: object("PodDisruptionBudget", "x/all", "", `"selector":{},"maxUnavailable":0`, ""), why: moves},
		{name: "two budgets", more: budgetOf("web", "", "") + object("PodDisruptionBudget", "all", "", `"selector":{}`, ""), why: "both cover it"},
		{name: "unready, where the rest are enough", pod: pod{status: unready}, other: twin, more: budgetOf("web", `"minAvailable":1`, ""), why: moves},
		{name: "unready, where they are not", pod: pod{status: unready}, more: budgetOf("web", `"minAvailable":1`, ""), why: "allows no eviction"},
		{name: "unready, and always allowed", pod: pod{status: unready}, more: budgetOf("web", `"minAvailable":1,"unhealthyPodEvictionPolicy":"AlwaysAllow"`, ""), why: moves},
		{name: "a gang over its budget", pod: pod{gang: "g"}, other: pod{name: "twin", node: "b", memory: 1000, app: "web", gang: "g"}, more: budgetOf("web", `"maxUnavailable":1`, ""), why: "allows only 1 to go at once"},
		{name: "a gang with a bare member", pod: pod{gang: "g"}, other: pod{name: "twin", node: "b", gang: "g", owner: "none"}, why: "as for twin, no controller"},
		{name: "a gang with a member on no known node", pod: pod{gang: "g"}, other: pod{name: "twin", node: "gone", memory: 1000, gang: "g"}, why: "its node, gone, is not in the input"},
		{name: "a gang too small to start again", pod: pod{gang: "g"}, more: group("", 2), why: "fewer pods than its PodGroup's minMember"},
		{name: "a gang whose topology no node has", pod: pod{gang: "g"}, more: group(`"accelfit/required-topology":"block"`, 1), why: "block"},
		{name: "over a quota that was lowered", more: object("ResourceQuota", "q", "", `"hard":{"pods":"0"}`, ""), why: "pods"},
	} {
		t.Run(tt.name, func(t *testing.T) {
			tt.pod.name, tt.pod.node, tt.pod.memory, tt.pod.app = "p", "a", 1000, "web"
			c := cluster{nodes: oneCardEach("a", "b"), pods: []pod{tt.pod}, more: []string{tt.more}}
			if tt.other.name != "" {
				c.pods = append(c.pods, tt.other)
			}
			r, err := Drain(t.Context(), c.load(t), []string{"a"}, options)
			require.NoError(t, err)
			if assert.Equal(t, tt.why == moves, r.Met); r.Met {
				assert.Equal(t, []Move{{keyOf("p"), keyOf("a"), keyOf("b"), 1, "u"}}, r.Moves)
				return
			}
			assert.Empty(t, r.Moves)
			require.Len(t, r.Stuck, 1)
			assert.Contains(t, r.Stuck[0].Why, tt.why)
		})
	}
}

// brief has a plan in one line.
func brief(r Result) string {
	words := []string{map[bool]string{true: "met", false: "unmet"}[r.Met] + when(r.Incomplete, "?") + when(r.Add > 0, fmt.Sprint(" +", r.Add))}
	for _, m := range r.Moves {
		words = append(words, m.Pod.Name+">"+m.To.Short())
	}
	for _, s := range r.Starts {
		words = append(words, s.Pod.Name+"@"+s.Node.Short())
	}
	for _, s := range r.Stuck {
		words = append(words, "!"+s.Pod.Name)
	}
	return strings.Join(words, " ")
}

func TestAwkwardClusters(t *testing.T) {
	ab, abc := oneCardEach("a", "b"), oneCardEach("a", "b", "c")
	on := func(name, node string, memory int) pod { return pod{name: name, node: node, memory: memory} }
	scattered := []pod{on("p", "a", 2000), on("q", "b", 3000), {name: "r", node: "c", memory: 4000, owner: "none"}}
	unbound := pod{name: "w", memory: 6000, status: `"conditions":[{"type":"PodScheduled","status":"False","message":"pod has unbound immediate PersistentVolumeClaims"}]`}
	member := func(name, node string) pod { return pod{name: name, node: node, memory: 9000, gang: "g"} }
	ofJob := func(name string) pod { return pod{name: name, node: "a", memory: 1, owner: "Job", app: "j"} }
	inRacks := func(pods ...pod) cluster {
		return cluster{nodes: oneCardEach("a1", "a2", "b1", "c1", "c2"), pods: pods, more: []string{group(`"accelfit/required-topology":"rack"`, 2)}}
	}
	created := func(day int) string { return fmt.Sprintf(`"creationTimestamp":"2026-01-0%dT00:00:00Z",`, day) }
	for _, tt := range []struct {
		name, goal string
		cluster    cluster
		want, says string
	}{
		{"a pod without cards stays", "drain a", cluster{nodes: ab, pods: []pod{on("dns", "a", 0)}}, "met", "Pods without cards stay"},
		{"a pod that is being deleted is left", "drain a", cluster{nodes: ab, pods: []pod{{name: "p", node: "a", memory: 1, moreMeta: `"deletionTimestamp":"x",`}}}, "met", "being deleted"},
		{"a DRA claim is not passed over", "drain a", cluster{nodes: ab, pods: []pod{{name: "p", node: "a", moreSpec: `"resourceClaims":[{"name":"gpu"}],`}}}, "unmet !p", "a DRA claim"},
		{"nor is a grant that cannot be read", "drain a", cluster{nodes: ab, more: []string{strings.Replace(on("p", "a", 1).String(), "NVIDIA,1,0", "junk", 1)}}, "unmet !p", "no annotation of HAMi's"},
		{"a pod that waits for a volume takes no room", "drain a", cluster{nodes: ab, pods: []pod{on("p", "a", 6000), unbound}}, "met p>b", ""},
		{"and no room would start it", "room w", cluster{nodes: ab, pods: []pod{unbound}}, "unmet !w", "PersistentVolumeClaims"},
		{"room for a DaemonSet", "room d", cluster{nodes: ab, more: []string{workload("DaemonSet", "d", "", 1)}}, "unmet !d", "one of its pods"},
		{"a gang changes racks whole", "drain a1", inRacks(member("p", "a1"), member("q", "a2")), "met p>c1 q>c2", ""},
		{"a gang finds no rack", "drain a1 c1", inRacks(member("p", "a1"), member("q", "a2")), "unmet !p", "1 of the 2 members that it needs fit"},
		{"a member joins the rest in their rack", "room q", inRacks(member("p", "a1"), member("q", ""), on("x", "a2", 2000)), "met x>b1 q@a2", ""},
		{"a pod that tolerates the cordon", "drain a", cluster{nodes: ab, pods: []pod{{name: "p", node: "a", memory: 1, tolerant: true}, {name: "q", node: "a", memory: 1, owner: "none"}}}, "unmet !p !q", "would come back"},
		{"a waiting pod that tolerates the cordon", "drain a", cluster{nodes: ab, pods: []pod{on("p", "a", 1), on("q", "b", 1), {name: "w", memory: cardMiB, tolerant: true}}}, "unmet p>b w@a !w", "would start here"},
		{"a waiting pod takes the room", "drain a", cluster{nodes: ab, pods: []pod{on("p", "a", 6000), on("w", "", 6000)}}, "unmet w@b !p", "CardInsufficientMemory on 1 node"},
		{"a pod follows the one that it needs", "drain a", cluster{nodes: ab, pods: []pod{{name: "p", node: "a", memory: 5000, moreSpec: affinity("podAffinity", "db")}, {name: "q", node: "a", memory: 1, app: "db"}}}, "met q>b p>b", ""},
		{"an operator's pod", "drain a", cluster{nodes: ab, pods: []pod{{name: "p", node: "a", memory: 1, owner: "Workflow"}}}, "met p>b", "what its Workflow does"},
		{"a Job bears only so many moves", "drain a", cluster{nodes: ab, pods: []pod{ofJob("p"), ofJob("q")}, more: []string{workload("Job", "j", `"backoffLimit":1,`, 1)}}, "unmet p>b !q", "lose 1 more pod"},
		{"a StatefulSet whose template has changed", "drain a", cluster{nodes: ab, pods: []pod{{name: "p", node: "a", memory: 1, owner: "StatefulSet", app: "s"}},
			more: []string{workload("StatefulSet", "s", "", cardMiB+1)}}, "met p>b", "may have a newer template"},
		{"a Job that the input lacks", "drain a", cluster{nodes: ab, pods: []pod{ofJob("p")}}, "met p>b", "the backoffLimit of its Job"},
		{"the rest of a gang that has begun take room too", "room w", cluster{nodes: abc, more: []string{group("", 1)},
			pods: []pod{on("p", "a", 2000), {name: "r", node: "c", memory: 4000, owner: "none"}, member("g1", ""), member("g2", ""), on("w", "", cardMiB)}}, "unmet", "waits behind 2 pods"},
		{"a pod on a node that does not answer", "drain a", cluster{nodes: ab[1:], pods: []pod{on("p", "a", 1)},
			more: []string{strings.Replace(node{name: "a", cards: 1, tainted: true}.String(), "special", "node.kubernetes.io/unreachable", 1)}}, "met p>b", "whether it ends"},
		{"a volume", "drain a", cluster{nodes: ab, pods: []pod{{name: "p", node: "a", memory: 1, moreSpec: `"volumes":[{"name":"d","persistentVolumeClaim":{"claimName":"d"}}],`}}}, "met p>b", "its volumes"},
		{"a tenant's node of the same name is not seen", "drain a", cluster{nodes: oneCardEach("a", "x/a"), pods: []pod{on("p", "a", 1)}}, "unmet !p", ""},
		{"a tenant's pod leaves its own node", "drain x/a", cluster{nodes: oneCardEach("a", "x/a"), pods: []pod{on("x/p", "x/a", 1)}}, "met p>a", ""},
		{"a node without cards is not counted as freed", "free 2", cluster{nodes: []node{{name: "a", cards: 1}, {name: "cpu"}}}, "unmet", "the cluster has 1 with cards"},
		{"an idle node is free as it is", "free 1", cluster{nodes: ab, pods: []pod{on("p", "a", 1)}}, "met", "0 moves: b"},
		{"so is a node that is of no use", "free 2", cluster{nodes: []node{{name: "a", cards: 1, cordoned: true}},
			more: []string{strings.Replace(node{name: "b", cards: 1}.String(), "true", "false", 1)}}, "met", "out of service: a, b."},
		{"room for a rival too", "room w", cluster{nodes: abc, pods: slices.Concat(scattered, []pod{{name: "x", memory: cardMiB, moreMeta: created(1)}, {name: "w", memory: cardMiB, moreMeta: created(2)}})},
			"met q>c p>c x@a w@b", ""},
		{"a gated pod is no rival", "room w", cluster{nodes: abc, pods: slices.Concat(scattered, []pod{{name: "v", memory: cardMiB, moreSpec: `"schedulingGates":[{"name":"g"}],`}, on("w", "", cardMiB)})}, "met p>c w@a", ""},
		{"room for a whole Job", "room job/j", cluster{nodes: abc, pods: scattered, more: []string{workload("Job", "j", `"parallelism":2,`, cardMiB)}}, "met q>c p>c j@a j@b", ""},
		{"room for a gang by its name", "room podgroup/g", cluster{nodes: abc, pods: slices.Concat(scattered, []pod{{name: "v", memory: cardMiB, gang: "g"}, {name: "w", memory: cardMiB, gang: "g"}})}, "met q>c p>c v@a w@b", "PodGroup, which the input lacks"},
		{"room for CPU", "room w", cluster{nodes: []node{{name: "a", cards: 1}, {name: "cpu"}}, pods: []pod{{name: "p", node: "a", cpu: 10}, {name: "w", memory: 1, cpu: 10}}}, "met p>cpu w@a", "a pod without cards"},
		{"room that a quota denies", "room w", cluster{nodes: abc, pods: slices.Concat(scattered, []pod{on("w", "", 1000)}), quotaMiB: 9000}, "unmet !p !q", "ResourceQuotaNotFit on 3 nodes"},
		{"room that a bare pod denies", "room w", cluster{nodes: abc[2:], pods: []pod{scattered[2], on("w", "", cardMiB)}}, "unmet !r", ""},
		{"room under another scheduler", "room w", cluster{nodes: ab, pods: []pod{{name: "w", memory: 1, moreSpec: `"schedulerName":"volcano",`}}}, "unmet !w", "never sees it"},
		{"room for a pod that runs", "room p", cluster{nodes: abc, pods: scattered}, "met", "waits for no node"},
		{"nothing waits", "add a", cluster{nodes: abc, pods: scattered}, "met", "Nothing waits"},
		{"nor does a CronJob between its runs", "add a", cluster{nodes: abc, pods: scattered,
			more: []string{object("CronJob", "c", `"uid":"c",`, `"jobTemplate":`+workload("Job", "c", "", cardMiB), "")}}, "met", "Nothing waits"},
		{"new nodes have the DaemonSet's pods alone", "add a", cluster{nodes: ab[:1], pods: []pod{{name: "d", node: "a", memory: 2000, owner: "DaemonSet"}, on("p", "a", 8000), on("v", "", 5000), on("w", "", 5000)}},
			"met +2 v@a-new-1 w@a-new-2", ""},
		{"one malformed pod does not end the count", "add a", cluster{nodes: ab[:1], pods: []pod{on("p", "a", 1), on("w", "", cardMiB)},
			more: []string{strings.Replace(on("v", "", 77).String(), "77", "-1", 1)}}, "unmet +1 w@a-new-1 !v", "it is malformed"},
		{"new nodes are not cordoned", "add a", cluster{nodes: []node{{name: "a", cards: 1, cordoned: true}}, pods: []pod{on("w", "", 1)}}, "met +1 w@a-new-1", ""},
		{"new nodes are too small for one", "add a", cluster{nodes: ab[:1], pods: []pod{on("p", "a", 1), on("v", "", cardMiB+1), on("w", "", cardMiB)}}, "unmet +1 w@a-new-1 !v", "CardInsufficientMemory on 2 nodes"},
		{"a rollout needs room for one pod", "add a", cluster{nodes: ab, more: []string{workload("Deployment", "web", `"replicas":2,`, 7000)},
			pods: []pod{{name: "p", node: "a", memory: 6000, app: "web-1"}, {name: "q", node: "b", memory: 6000, app: "web-1"}}}, "met +1 web@a-new-1", ""},
	} {
		t.Run(tt.name, func(t *testing.T) {
			r, err := ask(t.Context(), tt.cluster.load(t), tt.goal, options)
			require.NoError(t, err)
			assert.Equal(t, tt.want, brief(r))
			assert.Contains(t, fmt.Sprint(r.Headline, r.Notes, r.Stuck), tt.says)
		})
	}
}

func TestRoomBehindRivalsInALargeCluster(t *testing.T) {
	var c cluster
	for i := range 300 {
		name := fmt.Sprint("n", i)
		c.nodes, c.pods = append(c.nodes, node{name: name, cards: 1}), append(c.pods, pod{name: "on-" + name, node: name, memory: 2000})
	}
	for i := range 8 {
		c.pods = append(c.pods, pod{name: fmt.Sprint("w", i), memory: cardMiB})
	}
	s := c.load(t)
	r, err := Room(t.Context(), s, "w7", options)
	require.NoError(t, err)
	assert.Len(t, r.Moves, 8)
	assert.Empty(t, follow(t, newFollower(c, s.Engine), r).setCordon(nil).pending)
	assert.Contains(t, r.Headline, "not proven")
}

func TestRoomBehindManyRivalsOfSeveralSizes(t *testing.T) {
	c := largeCluster(1000, 5000)
	r, err := Room(t.Context(), c.load(t), "w40", options)
	require.NoError(t, err)
	assert.True(t, r.Met)
	assert.Less(t, len(r.Moves), 150, "those ahead and the gang need 133 cards")
}

// racks has 1,000 nodes of 8 cards in 25 racks.
func racks() (c cluster) {
	for i := range 1000 {
		c.nodes = append(c.nodes, node{name: fmt.Sprintf("%c%d", 'a'+i/40, i), cards: 8})
	}
	return c
}

func TestFreeAmongGangsOfWhichHalfCannotMove(t *testing.T) {
	c := racks()
	for i, n := range c.nodes {
		gang := fmt.Sprint("g", i/2)
		c.pods = append(c.pods, pod{name: "p" + n.name, node: n.name, count: 4 + i/2%2, memory: cardMiB, gang: gang})
		c.more = append(c.more, when(i%2 == 0, object("PodGroup", gang, `"annotations":{"accelfit/required-topology":"rack"},`, `"minMember":2`, "")))
	}
	r, err := Free(t.Context(), c.load(t), 150, options)
	require.NoError(t, err)
	assert.True(t, r.Met)
	assert.Len(t, r.Moves, 150)
}

func TestTheSearchForAGangsRackIsBounded(t *testing.T) {
	c := racks()
	for i := range 41 {
		c.pods = append(c.pods, pod{name: fmt.Sprint("w", i), memory: 1000, gang: "g", app: "w", aloof: true})
	}
	c.more = []string{group(`"accelfit/required-topology":"rack"`, 41)}
	r, err := Drain(t.Context(), c.load(t), []string{"a0"}, options)
	require.NoError(t, err)
	assert.True(t, r.Incomplete)
	assert.Contains(t, fmt.Sprint(r.Notes), "stopped at its limit")
}

var twoNodes = cluster{nodes: oneCardEach("a", "b"), pods: []pod{{name: "p", node: "a", memory: 1000}, {name: "q", node: "b", memory: 2000}, {name: "w", memory: cardMiB}}}

func TestCardsBeforeAndAfter(t *testing.T) {
	s := twoNodes.load(t)
	held := slices.Collect(s.Engine.Allocations())
	for goal, want := range map[string]string{
		"drain a": "a:1000 b:2000 then a:0 b:3000", "free 1": "a:1000 b:2000 then a:0 b:3000",
		"room w": "a:1000 b:2000 then a:10000 b:3000", "add a": "then a-new-1:10000",
	} {
		r, err := ask(t.Context(), s, goal, Options{Scheduler: options.Scheduler, Cards: true})
		require.NoError(t, err)
		var words []string
		for _, n := range slices.Concat(r.Before, r.After) {
			words = append(words, fmt.Sprint(n.Key.Name, ":", n.Total.Used.MemoryMiB))
		}
		assert.Equal(t, want, strings.Join(slices.Insert(words, len(r.Before), "then"), " "), goal)
		assert.Equal(t, held, slices.Collect(s.Engine.Allocations()), "%s changed the snapshot", goal)
		assert.Len(t, s.Nodes, 2)
	}
}

func TestAddNamesTheNamespaceInWhichNothingWaits(t *testing.T) {
	r, err := Add(t.Context(), twoNodes.load(t), "a", Options{Namespace: "misspelt"})
	require.NoError(t, err)
	assert.Equal(t, "Nothing in the namespace misspelt waits for cards.", r.Headline)
}

func TestAnEndedContextStopsEachPlan(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	for _, goal := range []string{"drain a", "free 1", "room w", "add a"} {
		_, err := ask(ctx, twoNodes.load(t), goal, options)
		assert.ErrorIs(t, err, context.Canceled, goal)
	}
}

func TestBadInput(t *testing.T) {
	for _, tt := range []struct{ goal, more, want string }{
		{"drain a nosuch", "", "the input has no node nosuch"},
		{"free 0", "", "want 1 or more"},
		{"room nosuch", "", "the input has no pod nosuch"},
		{"room default/", "", "the input has no pod default/"},
		{"add cpu", node{name: "cpu"}.String(), "node cpu has no registered cards"},
		{"drain a", budgetOf("web", `"minAvailable":"most"`, ""), "poddisruptionbudget default/web"},
		{"drain a", group("", -2), "podgroup default/g: spec.minMember is -2"},
		{"drain a", object("PodGroup", "g", "", `"minMember":"2"`, ""), "podgroup default/g: spec.minMember"},
		{"room j", workload("Job", "j", `"parallelism":5000,`, 1), "over 4096 pods"},
		{"add a", workload("Job", "j", "", -1), "job default/j: spec.containers[0]"},
	} {
		_, err := ask(t.Context(), read(t, twoNodes.String()+tt.more, allocator.Policy{}), tt.goal, options)
		assert.ErrorContains(t, err, tt.want, tt.goal)
	}
}
