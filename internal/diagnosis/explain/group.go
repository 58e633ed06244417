package explain

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/hami"
	"github.com/accelfit/accelfit/internal/cluster/placement"
	"github.com/accelfit/accelfit/internal/input/dump"
)

// group opens one inquiry for the pods that must get the same answer. A workload, or a pod that is placed or malformed, has its own.
func (e *explainer) group(pods []*dump.Pod) (inquiries []*inquiry) {
	alike := map[string]*inquiry{}
	for position, p := range pods {
		q := &inquiry{explainer: e, subject: p, pod: p}
		switch err := q.read(); {
		case p.Holds():
			q.answer.Outcome = Placed
		case err != nil:
			q.reject(err)
		case q.crew != nil && len(q.steps) == 0:
			q.answer.Outcome, q.pod, q.answer.Replicas = Placed, q.crew.bound()[0], q.countReplicas()
		case p.Kind == "Pod":
			signature := e.signature(p, q.request) + q.candidate.Signature() + encode(e.startedJobs(p))
			if q.podGroup != nil {
				signature += q.podGroup.Name + encode(q.seats)
			}
			if q.crew != nil {
				signature += replicaSet(p)
			}
			if alike[signature] == nil {
				alike[signature] = q
			}
			q = alike[signature]
		}
		if q.subject == p {
			inquiries = append(inquiries, q)
		}
		q.answer.Pods = append(q.answer.Pods, Pod{Key: p.Key, Kind: p.Kind, State: state(p), Position: position})
	}
	return inquiries
}

func state(p *dump.Pod) State {
	switch {
	case p.Holds():
		return Running
	case p.Finished():
		return Finished
	case p.Kind != "Pod" || !p.Submitted:
		return New
	default:
		return Pending
	}
}

// read admits the subject, and lists what it has to place.
func (q *inquiry) read() (err error) {
	if q.candidate, err = q.admit(q.subject); err != nil {
		return err
	}
	q.request = q.candidate.Request
	if q.subject.Kind != "Pod" {
		q.crew = q.crewOf(q.subject)
	} else {
		q.crew = q.rolloutOf(q.subject)
	}
	if q.crew != nil {
		err = q.plot()
	}
	if err == nil && !q.subject.Holds() {
		q.joinPodGroup()
	}
	return err
}

// admit reads a pod or a template. An error names the field as it stands in the object, which may be a workload.
func (e *explainer) admit(p *dump.Pod) (*placement.Candidate, error) {
	if p.Fault != nil {
		return nil, p.Fault
	}
	candidate, err := e.cluster.Candidate(p)
	var fault *allocator.FieldError
	if errors.As(err, &fault) {
		fault.Object = p.Title()
		if field, ok := strings.CutPrefix("."+fault.Field, dump.Dotted(string(p.Shape))); ok && !strings.Contains(field, " ") {
			fault.Field = (dump.Dotted(p.TemplatePath) + field)[1:]
		}
	}
	return candidate, err
}

// signature is equal for two pods whose answers, patches included, must be. It holds all that a rule reads of a pod.
func (e *explainer) signature(p *dump.Pod, r allocator.Request) string {
	r.Key.Name, r.UID = "", ""
	return encode(r) + encode(p.InitContainers) + encode(p.Containers) + encode(p.Gates) + encode(p.Claims) +
		encode([]string{p.SchedulerName, string(state(p)), p.Queue, p.Nominated, gangLabel(p), kaiAnnotation(p), e.quotedCondition(p), e.ticket(p).String(),
			fmt.Sprint(e.OptsOut(p), len(p.Annotations) == 0, p.NeverPreempts, p.PriorityUnknown, p.Deleted), e.hamiAnnotations(p)})
}

func (e *explainer) hamiAnnotations(p *dump.Pod) string {
	kept := map[string]string{}
	for _, key := range append(e.Codec.PodKeys(), hami.WeightsKey) {
		if value, ok := p.Annotations[key]; ok {
			kept[key] = value
		}
	}
	return encode(kept)
}

func encode[T any](value T) string {
	text, _ := json.Marshal(value) // plain data always encodes
	return string(text)
}
