package explain

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/hami"
	"github.com/accelfit/accelfit/internal/amount"
	"github.com/accelfit/accelfit/internal/cluster/snapshot"
	"github.com/accelfit/accelfit/internal/input/dump"
	"github.com/accelfit/accelfit/internal/wording"
)

// noteRules each look for one thing that bears on a pod beside its cards, in the order that they are told.
// They run after the survey, and before advice is sought. What one reads of the pod belongs in its [explainer.signature].
var noteRules = []struct {
	cause Cause
	find  func(*inquiry) []string
}{
	{"old-pods", madeWay},
	{"unchanged", takenAsUnchanged},
	{"one-pod", takenForOnePod},
	{causeOtherPlugin, servedByAnotherPlugin},
	{"queue-not-checked", queueNotChecked},
	{"pod-group-absent", podGroupAbsent},
	{"nominee", keptForAnother},
	{"node-lock", nodeLocked},
	{"node-lock", otherLocks},
	{"room-elsewhere", roomElsewhere},
	{"opted-out", optedOut},
	{"not-checked", notChecked},
	{"weights-ignored", weightsIgnored},
	{"pod-ended", ended},
	{"search-limit", searchStopped},
	{"too-few-copies", tooFewCopies},
}

func (q *inquiry) applyNoteRules() {
	for _, rule := range noteRules {
		for _, text := range rule.find(q) {
			q.note(rule.cause, text)
		}
	}
}

func (q *inquiry) note(cause Cause, text string) {
	q.answer.Notes = append(q.answer.Notes, Note{cause, text})
}

func say(format string, args ...any) []string { return []string{fmt.Sprintf(format, args...)} }

// asksForReadOnly is true of a pod that is meant for another scheduler.
func (q *inquiry) asksForReadOnly() bool {
	return slices.ContainsFunc(kindsOf(q.request), func(kind string) bool {
		names, _ := q.Names(kind)
		return names.ReadOnly != ""
	})
}

// keptForAnother only warns, since the plugin holds a nominee's cards and kube-scheduler its CPU and memory alone.
func keptForAnother(q *inquiry) []string {
	nominees := slices.DeleteFunc(slices.Clone(q.nominees[q.answer.Node.Name]), func(p *dump.Pod) bool {
		return p.Key == q.pod.Key || q.podGroup != nil && groupKey(p) == q.podGroup.Key
	})
	if len(nominees) == 0 {
		return nil
	}
	return say("Room on %s has been made for %s by preemption, and was taken to be free.", q.answer.Node.Short(), wording.Some(keys(nominees), 2))
}

func otherLocks(q *inquiry) (notes []string) {
	for _, rule := range q.Codec.OtherLocks(q.request) {
		if n := q.Node(q.answer.Node); n != nil && n.Annotations[rule.Key] != "" {
			notes = append(notes, fmt.Sprintf("The node %s has the lock %s, and no other such pod binds there until the device plugin frees it or %.0f minutes pass.",
				n.Key.Short(), rule.Key, rule.Timeout.Minutes()))
		}
	}
	return notes
}

func nodeLocked(q *inquiry) []string {
	n := q.Node(q.answer.Node)
	if n == nil || n.Annotations[hami.LockKey] == "" || !q.Codec.NeedsLock(q.request) {
		return nil
	}
	lock, ok := hami.ParseLock(n.Annotations[hami.LockKey])
	if !ok {
		return say("The node lock on %s cannot be read. If binds fail there, remove the node's %s annotation.", n.Key.Short(), hami.LockKey)
	}
	since := lock.Taken.Format(time.RFC3339)
	if lock.Pod.Name != "" {
		since += " for pod " + lock.Pod.String()
	}
	return say("A node lock has been held on %s since %s, and no other pod binds there until the device plugin frees it or %.0f minutes pass. "+
		"If it stays, check that plugin, and remove the node's %s annotation.", n.Key.Short(), since, hami.LockTimeout.Minutes(), hami.LockKey)
}

// roomElsewhere names the nodes that have the cards, and that Kubernetes alone keeps the pod off, for the two commonest rules.
func roomElsewhere(q *inquiry) (notes []string) {
	if len(q.answer.Fit) > 0 || q.candidate.Outside || !q.Codec.AsksForCards(q.pod.Pod) {
		return nil
	}
	var rules []string
	nodes := map[string][]string{}
	for _, n := range q.scope.excluded {
		if _, err := q.Engine.Plan(q.request, allocator.OnlyNodes(n.Key)); err != nil || !n.ByKubernetes {
			continue
		}
		if nodes[n.Text] == nil {
			rules = append(rules, n.Text)
		}
		nodes[n.Text] = append(nodes[n.Text], n.Key.Short())
	}
	slices.SortStableFunc(rules, func(a, b string) int { return cmp.Compare(len(nodes[b]), len(nodes[a])) })
	for _, rule := range rules[:min(len(rules), 2)] {
		notes = append(notes, fmt.Sprintf("There is room on %s, but Kubernetes keeps the pod off: %s.", wording.Some(nodes[rule], 2), rule))
	}
	return notes
}

func weightsIgnored(q *inquiry) []string {
	if _, weighs := q.pod.Annotations[hami.WeightsKey]; !weighs {
		return nil
	}
	return say("Its %s is not honoured here, so HAMi's own scheduler may choose other cards.", hami.WeightsKey)
}

func ended(q *inquiry) []string {
	switch kind := strings.ToLower(q.subject.Kind); {
	case q.subject.Finished():
		return say("The %s has ended (%s). This is the answer for a new one like it.", kind, q.subject.Phase)
	case q.subject.Deleted:
		return say("The %s is being deleted. This is the answer for a new one like it.", kind)
	default:
		return nil
	}
}

func searchStopped(q *inquiry) []string {
	if q.answer.Outcome != Undecided {
		return nil
	}
	return say("The search for an assignment of its containers ran out of steps, so it may fit all the same. --node searches one node deeper.")
}

func tooFewCopies(q *inquiry) []string {
	a := &q.answer
	wanted, room := len(a.Pods), a.MoreCopies+1
	if a.Outcome != Fits || a.MoreCopies == MaxCopies || wanted <= room {
		return nil
	}
	return say("There is room for only %d of the %s.", room, wording.Count(wanted, "pod"))
}

const causeOtherPlugin Cause = "other-plugin"

func offers(n *snapshot.Node, resource string) bool {
	return amount.Of(resource, n.Allocatable[resource]) > 0
}

// servedByAnotherPlugin names the nodes whose kubelet counts the pod's cards, and on which HAMi's plugin has registered none.
func servedByAnotherPlugin(q *inquiry) (notes []string) {
	for _, kind := range q.Codec.Names() {
		if !slices.Contains(kindsOf(q.request), kind.Kind) || kind.Register == "" {
			continue
		}
		var nodes []string
		for _, unfit := range q.answer.Unfit {
			if n := q.Node(unfit.Key); len(q.answer.Fit) == 0 && n.Annotations[kind.Register] == "" && offers(n, kind.Count) {
				nodes = append(nodes, fmt.Sprintf("%s offers %s", n.Key.Short(), n.Allocatable[kind.Count]))
			}
		}
		if len(nodes) > 0 {
			notes = append(notes, fmt.Sprintf("Node %s %s outside HAMi, as when the maker's own device plugin serves it. Run HAMi's plugin there in its place, "+
				"or opt the pod out with the label hami.io/webhook: ignore and ask for %[2]s alone.%s", nodes[0], kind.Count, othersToo(len(nodes)-1)))
		}
	}
	return notes
}

func othersToo(nodes int) string {
	if nodes == 0 {
		return ""
	}
	return " The same goes for " + wording.Count(nodes, "more node") + "."
}

// takenForOnePod speaks of an operator's kind, which may count its pods in a way of its own, as Knative does in an annotation.
func takenForOnePod(q *inquiry) []string {
	if q.answer.Outcome != Fits || q.answer.Replicas.Wanted != 1 || dump.IsBuiltIn(q.subject.Kind) {
		return nil
	}
	return say("It was judged as one pod. If a setting that accelfit does not read makes more, such as an autoscaler's minimum, go by the count of copies.")
}

// queueNotChecked speaks of who else decides when a workload that fits may start.
func queueNotChecked(q *inquiry) []string {
	switch w := q.subject; {
	case q.answer.Outcome != Fits:
		return nil
	case w.Queue != "" && !w.Submitted:
		return say("It will wait for its queue %s to admit it. That queue's quota was not checked.", w.Queue)
	case w.OuterScheduler != "" && w.OuterScheduler != q.options.Scheduler:
		return say("Its pods go to the scheduler %s, and were judged by HAMi's rules. That scheduler's queues and own rules were not checked.", w.OuterScheduler)
	default:
		return nil
	}
}
