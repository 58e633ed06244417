package metrics

import (
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/hami"
	"github.com/accelfit/accelfit/internal/diagnosis/capacity"
)

var (
	waitingPods    = prometheus.NewDesc("accelfit_waiting_pods", "Pods that wait to be placed, each under one reason.", []string{"reason"}, nil)
	waitingPodAge  = prometheus.NewDesc("accelfit_waiting_pod_oldest_age_seconds", "The age of the oldest pod that waits for a reason.", []string{"reason"}, nil)
	waitingGangs   = prometheus.NewDesc("accelfit_waiting_gangs", "PodGroups with a member that waits and is not gated.", nil, nil)
	waitingGangAge = prometheus.NewDesc("accelfit_waiting_gang_oldest_age_seconds", "The age of the oldest such member.", nil, nil)
	pluginStopped  = prometheus.NewDesc("accelfit_device_plugin_stopped", "1 where a node's cards are left out, since their device plugin has stopped.", []string{"node", "kind"}, nil)
	lockAge        = prometheus.NewDesc("accelfit_node_lock_age_seconds", "The age of a lock that is held on a node.", []string{"node", "lock"}, nil)
	cardCount      = prometheus.NewDesc("accelfit_cards", "A node's cards: ready, cordoned or unhealthy.", []string{"node", "kind", "state"}, nil)
	cardMemory     = prometheus.NewDesc("accelfit_card_memory_bytes", "The memory of a node's cards: allocated, free, stranded or unhealthy.", []string{"node", "kind", "state"}, nil)
)

// Survey is what the pods and nodes show, and the engine does not hold.
type Survey struct {
	// Pods wait, by reason.
	Pods    map[string]Queue
	Gangs   Queue
	Stopped []StoppedPlugin
	Locks   []Lock
}

// Queue counts those that wait.
type Queue struct {
	Length int
	Oldest time.Duration
}

// Joined returns the queue with one more in it.
func (q Queue) Joined(age time.Duration) Queue { return Queue{q.Length + 1, max(q.Oldest, age)} }

// StoppedPlugin is the device plugin of one kind on one node.
type StoppedPlugin struct{ Node, Kind string }

// Lock is a node's annotation.
type Lock struct {
	Node, Key string
	Age       time.Duration
}

// health is what whoever is on call watches. The leader alone reports it, so that a sum over the replicas is right.
type health struct {
	state State
	names []hami.Names
}

func (health) Describe(out chan<- *prometheus.Desc) {
	for _, desc := range []*prometheus.Desc{waitingPods, waitingPodAge, waitingGangs, waitingGangAge, pluginStopped, lockAge, cardCount, cardMemory} {
		out <- desc
	}
}

func (h health) Collect(out chan<- prometheus.Metric) {
	engine := h.state.Engine()
	if engine == nil || !h.state.Leads() {
		return
	}
	sink(out).survey(h.state.Survey())
	frozen := engine.Clone()
	scratch := frozen.Clone()
	for use := range frozen.Nodes() {
		cards, err := capacity.Cards(scratch, &use, h.names)
		if err != nil {
			out <- prometheus.NewInvalidMetric(cardMemory, err)
		}
		sink(out).stock(use.Key, cards)
	}
}

func (out sink) survey(s Survey) {
	for reason, queue := range s.Pods {
		out.gauge(waitingPods, int64(queue.Length), reason)
		out.fraction(waitingPodAge, queue.Oldest.Seconds(), reason)
	}
	out.gauge(waitingGangs, int64(s.Gangs.Length))
	out.fraction(waitingGangAge, s.Gangs.Oldest.Seconds())
	for _, plugin := range s.Stopped {
		out.gauge(pluginStopped, 1, plugin.Node, plugin.Kind)
	}
	for _, lock := range s.Locks {
		out.fraction(lockAge, lock.Age.Seconds(), lock.Node, lock.Key)
	}
}

// stock reports every state of each kind that the node has, the empty ones too.
func (out sink) stock(node allocator.Key, cards []capacity.Card) {
	byKind := map[string][]capacity.Card{}
	for _, card := range cards {
		byKind[card.Kind] = append(byKind[card.Kind], card)
	}
	for kind, cards := range byKind {
		counts := map[capacity.State]int64{capacity.Ready: 0, capacity.Cordoned: 0, capacity.Unhealthy: 0}
		for _, card := range cards {
			counts[card.State]++
		}
		for state, count := range counts {
			out.gauge(cardCount, count, node.Name, kind, string(state))
		}
		sum := capacity.Sum(kind, cards)
		for state, mib := range map[string]int64{"allocated": sum.Used.MemoryMiB, "free": sum.FreeMiB, "stranded": sum.StrandedMiB, "unhealthy": sum.UnhealthyMiB} {
			out.gauge(cardMemory, mib*bytesPerMiB, node.Name, kind, state)
		}
	}
}
