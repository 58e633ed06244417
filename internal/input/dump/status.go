package dump

import (
	"cmp"
	"slices"
	"strings"
)

// Remark is what a controller or a kubelet wrote in an object's status. It is zero if nothing is wrong.
type Remark struct{ Reason, Message string }

// String gives "Reason: message", or the one that is set.
func (r Remark) String() string {
	if r.Reason == "" || r.Message == "" {
		return r.Reason + r.Message
	}
	return r.Reason + ": " + r.Message
}

type condition struct {
	Type, Reason, Message string
	Status                text
}

type containerStatus struct {
	Name               text
	Resources          *resources
	AllocatedResources texts
	State, LastState   struct {
		Waiting    Remark
		Terminated *struct {
			Reason, Message string
			ExitCode        int32
		}
	}
}

func (s *status) condition(value string, types ...string) (_ Remark, found bool) {
	for _, c := range s.Conditions {
		if slices.Contains(types, c.Type) && strings.EqualFold(string(c.Status), value) {
			return Remark{c.Reason, c.Message}, true
		}
	}
	return Remark{}, false
}

// refusal is why a pod is not scheduled, a queue has not admitted a workload, or a workload cannot create its pods.
func (s *status) refusal() Remark {
	if remark, found := s.condition("False", "PodScheduled", "QuotaReserved", "Admitted"); found {
		return remark
	}
	// Volcano leaves that condition on a PodGroup that has since started.
	if remark, found := s.condition("True", "Unschedulable"); found && (s.Phase == "Pending" || s.Phase == "Inqueue") {
		return remark
	}
	remark, _ := s.condition("True", "ReplicaFailure")
	return remark
}

// endPhase gives a workload that has ended the phase of a pod that has.
func (s *status) endPhase() string {
	if _, found := s.condition("True", "Complete", "Completed", "Succeeded", "Finished"); found || s.Phase == "Succeeded" || s.State.Phase == "Completed" {
		return "Succeeded"
	}
	if _, found := s.condition("True", "Failed"); found || slices.Contains([]string{"Failed", "Terminated"}, cmp.Or(s.Phase, s.State.Phase)) {
		return "Failed"
	}
	return ""
}

// startFailure is why the kubelet refused a pod, or cannot start one of its containers. A program that started and crashed is no such failure.
func (s *status) startFailure() Remark {
	if s.Reason == "UnexpectedAdmissionError" || strings.HasPrefix(s.Reason, "OutOf") {
		return Remark{s.Reason, s.Message}
	}
	for _, c := range slices.Concat(s.InitContainerStatuses, s.ContainerStatuses) {
		waiting, ended := c.State.Waiting, c.State.Terminated
		if waiting.Reason == "CrashLoopBackOff" {
			waiting, ended = Remark{}, c.LastState.Terminated
		}
		if ended != nil && (ended.Reason == "StartError" || ended.Reason == "ContainerCannotRun") {
			return Remark{ended.Reason, ended.Message}
		}
		if waiting.Reason != "" && waiting.Reason != "ContainerCreating" && waiting.Reason != "PodInitializing" {
			return waiting
		}
	}
	return Remark{}
}
