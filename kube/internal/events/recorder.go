// Package events records events on pods, without making the caller wait.
//
// client-go's recorder would not do: it merges the messages of one reason into "combined from similar events",
// stops after 25 events on one object, and drops a burst's events without a trace.
package events

import (
	"context"
	"fmt"
	"hash/crc32"
	"strings"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/tools/record"
	"k8s.io/klog/v2"

	"github.com/accelfit/accelfit/kube/internal/api"
)

// MaxMessage is the most bytes that the API allows an event's note.
const MaxMessage = 1024

const (
	writers     = 4
	queueLength = 2048 // for each writer
	// A message that repeats raises its event's count this many times, and then once a minute.
	repeatBurst = 3
)

// Recorder writes each pod's events in order.
type Recorder struct {
	client     *api.Client
	component  string
	dropped    func()
	correlator *record.EventCorrelator
	queues     [writers]chan entry
	pending    atomic.Int64
	named      atomic.Uint32 // keeps apart the names of events made at one reading of the clock
}

type entry struct {
	about        corev1.ObjectReference
	kind, reason string
	message      func() string
	at           metav1.Time
}

// NewRecorder starts writers that last as long as ctx. It calls dropped for each event that is lost.
func NewRecorder(ctx context.Context, client *api.Client, component string, dropped func()) *Recorder {
	key := func(e *corev1.Event) string { return string(e.InvolvedObject.UID) + e.Reason + e.Message }
	r := &Recorder{client: client, component: component, dropped: dropped}
	r.correlator = record.NewEventCorrelatorWithOptions(record.CorrelatorOptions{
		KeyFunc:     func(e *corev1.Event) (group, own string) { return key(e), e.Message },
		SpamKeyFunc: key, BurstSize: repeatBurst, QPS: 1.0 / 60, LRUCacheSize: 4 * writers * queueLength,
	})
	for i := range r.queues {
		r.queues[i] = make(chan entry, queueLength)
		go r.run(ctx, r.queues[i])
	}
	return r
}

// Warn records a warning.
func (r *Recorder) Warn(pod *corev1.Pod, reason, message string) {
	r.WarnAbout(reference(pod), reason, message)
}

// WarnAbout records a warning on any object of a namespace.
func (r *Recorder) WarnAbout(object corev1.ObjectReference, reason, message string) {
	r.record(object, corev1.EventTypeWarning, reason, func() string { return message })
}

// Inform records a normal event, whose message is worked out later and on another goroutine.
func (r *Recorder) Inform(pod *corev1.Pod, reason string, message func() string) {
	r.record(reference(pod), corev1.EventTypeNormal, reason, message)
}

func reference(pod *corev1.Pod) corev1.ObjectReference {
	return corev1.ObjectReference{APIVersion: "v1", Kind: "Pod", Namespace: pod.Namespace, Name: pod.Name, UID: pod.UID}
}

func (r *Recorder) record(about corev1.ObjectReference, kind, reason string, message func() string) {
	r.pending.Add(1)
	select {
	case r.queues[crc32.ChecksumIEEE([]byte(about.UID))%writers] <- entry{about, kind, reason, message, metav1.Now()}:
	default:
		r.pending.Add(-1)
		r.dropped()
	}
}

// Flush waits until every event is written, or ctx ends.
func (r *Recorder) Flush(ctx context.Context) error {
	return wait.PollUntilContextCancel(ctx, 10*time.Millisecond, true, func(context.Context) (bool, error) { return r.pending.Load() == 0, nil })
}

func (r *Recorder) run(ctx context.Context, queue <-chan entry) {
	for {
		select {
		case <-ctx.Done():
			return
		case e := <-queue:
			if err := r.write(ctx, r.event(e)); err != nil {
				klog.V(2).InfoS("An event is lost", "object", klog.KRef(e.about.Namespace, e.about.Name), "reason", e.reason, "err", err)
				r.dropped()
			}
			r.pending.Add(-1)
		}
	}
}

func (r *Recorder) event(e entry) *corev1.Event {
	const namePrefix = 200 // leaves room for the time in a name of 253 bytes
	name := strings.TrimRight(e.about.Name[:min(len(e.about.Name), namePrefix)], ".-")
	return &corev1.Event{
		ObjectMeta:     metav1.ObjectMeta{Namespace: e.about.Namespace, Name: fmt.Sprintf("%s.%x%x", name, time.Now().UnixNano(), r.named.Add(1))},
		InvolvedObject: e.about, Type: e.kind, Reason: e.reason, Message: Cut(e.message()),
		Source: corev1.EventSource{Component: r.component}, ReportingController: r.component,
		FirstTimestamp: e.at, LastTimestamp: e.at, Count: 1,
	}
}

func (r *Recorder) write(ctx context.Context, event *corev1.Event) error {
	seen, err := r.correlator.EventCorrelate(event)
	if err != nil || seen.Skip {
		return err
	}
	repeat := seen.Event.Count > 1
	if repeat {
		event, err = r.client.PatchEvent(ctx, seen.Event, seen.Patch)
	}
	if !repeat || apierrors.IsNotFound(err) {
		seen.Event.ResourceVersion = ""
		event, err = r.client.CreateEvent(ctx, seen.Event)
	}
	if err == nil {
		r.correlator.UpdateState(event)
	}
	return err
}

// Cut makes any text fit an event, and marks the cut.
func Cut(text string) string {
	const mark = "... (cut short)"
	if len(text) <= MaxMessage {
		return text
	}
	return strings.ToValidUTF8(text[:MaxMessage-len(mark)], "") + mark
}
