package web

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/accelfit/accelfit/internal/diagnosis/capacity"
	"github.com/accelfit/accelfit/internal/diagnosis/explain"
	"github.com/accelfit/accelfit/internal/diagnosis/overview"
	"github.com/accelfit/accelfit/internal/wording"
	"github.com/accelfit/accelfit/reason"
)

// mostNamed is the most nodes that the map draws with their names.
const mostNamed = 150

type mapView struct {
	overview.Map
	Search overview.Search
	Found  []overview.Found
	Queue  overview.Queue
	Labels []string
}

func showMap(r *request) (v mapView, err error) {
	label := r.Form.Get("by")
	v.Search, v.Labels = overview.Search(r.Form.Get("q")), r.Cluster.Labels
	v.Map = r.Cluster.Map(label, v.Search)
	if label != "" && !slices.Contains(v.Labels, label) {
		v.Labels = slices.Concat(v.Labels, []string{label})
	}
	if v.Queue, err = r.Cluster.Waiting(); v.Search != "" {
		v.Found = r.Cluster.Pods(v.Search, v.Queue)
	}
	return v, err
}

// Dense is set when the nodes are too many for their names.
func (v *mapView) Dense() bool { return v.Nodes > mostNamed }

// Missed is set for a card that the search did not find, on a node where it found others.
func (v *mapView) Missed(n *capacity.Node, c capacity.Card) bool {
	return !v.Search.FindsNode(n.Key) && !v.Search.FindsCard(c)
}

func showNode(r *request) (overview.Node, error) {
	n, err := r.Cluster.Node(r.Form.Get("name"))
	if err != nil {
		return n, missingError{err}
	}
	return n, nil
}

func showWaiting(r *request) (overview.Queue, error) { return r.Cluster.Waiting() }

// causeTitle heads the pods that have one obstacle.
func causeTitle(o overview.Obstacle) string {
	title := map[explain.Outcome]string{
		explain.Fits: "Would fit now", explain.Placed: "Placed already", explain.Unfit: "No node takes it", explain.Undecided: "The search stopped",
		explain.Held: "Held back", explain.Unjudged: "Not judged", explain.Malformed: "Malformed",
	}[o.Outcome]
	if o.Rule != "" {
		title += ": " + string(o.Rule)
	}
	return cmp.Or(string(o.Code), title)
}

func lookUp(code reason.Code) reason.Entry {
	entry, _ := reason.Lookup(code) // a caller's own code has no words
	return entry
}

// showStatus is for the script of an open page, which asks how old its data is by now.
func showStatus(r *request) (struct{}, error) {
	var shown time.Time
	if err := shown.UnmarshalText([]byte(r.Form.Get("shown"))); err != nil {
		return struct{}{}, fmt.Errorf("shown: %w", err)
	}
	r.Stale, r.Taken = !shown.Equal(r.Taken), shown
	return struct{}{}, nil
}

func age(since time.Time) string {
	switch d := max(time.Since(since), 0); {
	case d < 2*time.Minute:
		return wording.Count(d/time.Second, "second")
	case d < 2*time.Hour:
		return wording.Count(d/time.Minute, "minute")
	case d < 48*time.Hour:
		return wording.Count(d/time.Hour, "hour")
	default:
		return wording.Count(d/(24*time.Hour), "day")
	}
}
