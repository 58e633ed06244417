package why

import (
	"slices"
	"strings"

	"github.com/accelfit/accelfit/reason"
)

// EventScope is the scope of [Troubles].
const EventScope reason.Scope = "event"

// trouble is a cause that is no reason code. It is known by an event's reason, or by a phrase of the message.
type trouble struct {
	code            reason.Code
	events, phrases []string
	// only is a phrase that the message must have as well.
	only string
	// outcome is how far the pod got, if the trouble tells.
	outcome Outcome
	// final marks a failure to start that the kubelet does not retry.
	final bool
	// ofGroup marks a message whose list of nodes is not about this pod.
	ofGroup         bool
	meaning, remedy string
}

const denied = "denied the request"

// troubles follow a pod's life. The first that matches holds, and each has a line in docs/troubleshooting.md.
var troubles = []*trouble{
	{
		code: "WebhookDeniedNodeName", phrases: []string{"pod has node assigned", "Pod already has node assigned"}, outcome: NotCreated,
		meaning: "HAMi's webhook refused the pod for its nodeName, which would skip the scheduler that picks the cards.",
		remedy:  "Remove spec.nodeName, and choose the node with a nodeSelector on kubernetes.io/hostname.",
	},
	{
		code: "WebhookDeniedPrivileged", phrases: []string{" is privileged"}, only: denied, outcome: NotCreated,
		meaning: "The webhook refused the pod for a privileged container, which would see every card of its node.",
		remedy:  "Remove privileged: true, and grant only the capabilities that the container needs.",
	},
	{
		code: "WebhookDeniedQuota", phrases: []string{"exceeding resource quota"}, outcome: NotCreated,
		meaning: "HAMi's webhook refused the pod, since the namespace would pass its quota of card memory or cores.",
		remedy:  "Raise the ResourceQuota, end another pod of the namespace, or ask for less. Each card's memory and cores count.",
	},
	{
		code: "WebhookDenied", phrases: []string{denied, "denied request"}, outcome: NotCreated,
		meaning: "An admission webhook or policy refused the pod, so no scheduler has seen it.",
		remedy:  "Change what its message names, and create the pod again.",
	},
	{
		code: "WebhookFailed", phrases: []string{"Internal error occurred: failed calling"}, outcome: NotCreated,
		meaning: "The API server cannot reach the webhook, and refuses pods until it can.",
		remedy:  reachWebhook,
	},
	{
		code: "WebhookUnreachable", phrases: []string{"ailed calling webhook", "ailed calling admission webhook"},
		meaning: "The API server cannot reach the webhook. If it is HAMi's and fails open, new pods go to the default scheduler and get no cards.",
		remedy:  reachWebhook + " Then create those pods again.",
	},
	{
		code: "QuotaExceeded", phrases: []string{"exceeded quota"}, outcome: NotCreated,
		meaning: "The API server refused the pod, since the namespace would pass one of Kubernetes' own quotas.",
		remedy:  "Raise that ResourceQuota, end another pod of the namespace, or ask for less.",
	},
	{
		code: "QuotaNeedsAmounts", phrases: []string{"failed quota"}, outcome: NotCreated,
		meaning: "A ResourceQuota caps a resource for which the pod states no amount, so the API server refused it.",
		remedy:  "Give every container the requests and limits that the message names, or add a LimitRange with defaults.",
	},
	{
		code: "FailedCreate", events: []string{"FailedCreate"}, phrases: []string{"Error creating: ", "error when creating", `The Pod "`}, outcome: NotCreated,
		meaning: "The API server refused the pod, so no scheduler has seen it.",
		remedy:  "Change what the message names.",
	},
	{
		code: "SchedulingGated", events: []string{"SchedulingGated"}, phrases: []string{"scheduling gates"},
		meaning: "The pod has scheduling gates, so no scheduler has looked at it.",
		remedy:  "Ask whatever set the gates, such as a queue, or remove them from spec.schedulingGates.",
	},
	{
		code: "QueueUnusable", phrases: []string{" doesn't exist", " is inactive"}, only: "Queue ", outcome: Held,
		meaning: "The job's queue in Kueue is missing or inactive, so nothing will admit it.",
		remedy:  "Check the label kueue.x-k8s.io/queue-name against kubectl get localqueues, and the conditions of that queue and its ClusterQueue.",
	},
	{
		code: "QueueRefused", events: []string{"Inadmissible", "OverLimit", "NonPreemptibleOverQuota"}, outcome: Held,
		phrases: []string{"couldn't assign flavors", "insufficient unused quota", "queue resource quota insufficient", "is overused",
			"is over quota", "quota has reached", "didn't fit in the remaining quota"},
		meaning: "A queue has not admitted the job, for its own quota or setup. No card has been looked at.",
		remedy:  "Wait for the queue's other jobs, ask for less, or have its quota or setup changed.",
	},
	{
		code: "Suspended", events: []string{"Suspended"}, phrases: []string{"Job suspended"}, outcome: Held,
		meaning: "The job is suspended, and makes no pods until it is resumed.",
		remedy:  "If it is in a queue, run accelfit why on kubectl describe workload, which has the queue's verdict. Otherwise set spec.suspend to false.",
	},
	{
		code: "GangNotReady", events: []string{"PodGroupPending"}, phrases: []string{"pod group is not ready", "tasks in gang unschedulable"}, outcome: Held,
		meaning: "A batch scheduler starts this pod's group together, and has not admitted it or cannot place enough of it.",
		remedy:  "Run accelfit why on kubectl describe podgroup, which has that scheduler's reasons.",
	},
	{
		code: "GangWaiting", events: []string{"GangWaiting", "GangTimedOut"}, outcome: Held, ofGroup: true,
		phrases: []string{" members that it needs ", " waits: its PodGroup", " members ready: ", "cannot find enough sibling pods"},
		meaning: "The pod starts only with the rest of its PodGroup, and too few of them exist, fit together or became ready.",
		remedy:  "Create the rest or make room for them, or lower minMember. accelfit explain podgroup/NAME says how many fit.",
	},
	{
		code: "Preempting", events: []string{"Preempting"},
		meaning: "The scheduler has evicted pods of lower priority for this one, and holds their room for it.",
		remedy:  "None is needed. It starts once they have ended, which may take their grace period.",
	},
	{
		code: "ExtenderUnreachable", phrases: []string{`/filter"`, "/filter: ", "with extender at URL"}, only: "http", outcome: Refused,
		meaning: "kube-scheduler got no answer from its extender, so no card has been looked at.",
		remedy:  "Check that the extender's container runs, and that the scheduler's configuration has its address and certificate.",
	},
	{
		code: "NoCardsAsked", phrases: []string{"does not request any resource"},
		meaning: "HAMi found none of its resources in the pod, and left the choice of a node to Kubernetes.",
		remedy:  "None is needed, unless the pod should have cards. Then check its limits against the device configuration.",
	},
	{
		code: "BindingFailed", events: []string{"BindingFailed"}, phrases: []string{"binding rejected", "Binding rejected", "has been locked"}, outcome: NotBound,
		meaning: "A node was chosen, but the pod could not be bound to it. Most often another pod holds the node lock, which lets a node start one pod at a time.",
		remedy:  "In a burst of pods the scheduler retries by itself. If the lock stays, check the node's device plugin, which frees it, and remove the node's hami.io/mutex.lock annotation.",
	},
	{
		code: "UnexpectedAdmissionError", events: []string{"UnexpectedAdmissionError"}, phrases: []string{"UnexpectedAdmissionError", "Allocate failed"},
		outcome: NotStarted, final: true,
		meaning: "The pod reached its node, and the device plugin could not give it cards. Kubernetes does not retry such a pod.",
		remedy:  "Delete the pod. If it set nodeName or another schedulerName, it bypassed HAMi: use a nodeSelector. Otherwise read the device plugin's log on that node.",
	},
	{
		code: "KubeletRejected", events: []string{"NodeAffinity", "TopologyAffinityError", "SMTAlignmentError"}, outcome: NotStarted, final: true,
		phrases: []string{"Pod was rejected", "Node didn't have enough resource", "with Topology locality"},
		meaning: "The pod reached its node, and failed the kubelet's own checks there. Kubernetes does not retry such a pod.",
		remedy:  "Delete the pod. If it set nodeName, use a nodeSelector. If the node lacks a card's resource, check its device plugin.",
	},
	{
		code: "FailedMount", events: []string{"FailedMount", "FailedAttachVolume", "FailedMapVolume"}, phrases: []string{"MountVolume.", "AttachVolume.Attach failed"},
		only: "ail", outcome: NotStarted,
		meaning: "The kubelet cannot mount one of the pod's volumes. The cards are not the cause.",
		remedy:  "Check the claim, Secret, ConfigMap or host path that the message names.",
	},
	{
		code: "FailedCreatePodSandBox", events: []string{"FailedCreatePodSandBox", "NetworkNotReady"}, outcome: NotStarted,
		phrases: []string{"Failed to create pod sandbox", "CreatePodSandboxError"},
		meaning: "The node cannot set up the pod's sandbox: its network, or the runtime that its RuntimeClass names.",
		remedy:  "Check the node's network plugin, and that the container runtime has that handler.",
	},
	{
		code: "ImagePullFailed", outcome: NotStarted,
		phrases: []string{"Failed to pull image", "Back-off pulling image", "ErrImagePull", "ImagePullBackOff", "ErrImageNeverPull", "InvalidImageName"},
		meaning: "The node cannot fetch a container's image. The cards are not the cause, and stay reserved meanwhile.",
		remedy:  "Check the image's name and tag, and the pod's imagePullSecrets.",
	},
	{
		code: "DeviceInjectionFailed", phrases: []string{"CDI devices", "-container-cli"}, only: "OCI", outcome: NotStarted,
		meaning: "The cards were granted, but the container runtime cannot put them into the container.",
		remedy:  "On that node, check the driver and the maker's container toolkit, and that the runtime and the device plugin agree on using CDI.",
	},
	{
		code: "ContainerFailed", events: []string{"Failed", "FailedPostStartHook"}, outcome: NotStarted,
		phrases: []string{"OCI runtime create failed", "failed to create containerd task", "CreateContainerConfigError", "CreateContainerError", "RunContainerError"},
		meaning: "The kubelet cannot create or start one of the pod's containers.",
		remedy:  "Mend what the message names. The kubelet retries by itself.",
	},
	{
		code: "CrashLoopBackOff", phrases: []string{"restarting failed container", "CrashLoopBackOff"}, outcome: NotStarted,
		meaning: "A container keeps failing, and the kubelet waits longer before each restart.",
		remedy:  "If no other cause is shown, read its last output: kubectl logs --previous.",
	},
	{
		code: "Evicted", events: []string{"Evicted", "Preempted"}, phrases: []string{"The node was low on resource"},
		meaning: "The pod was taken off its node, which ran short of something or was needed for a pod of higher priority.",
		remedy:  "Raise its requests to what it uses, or give it a higher priority.",
	},
	unknownVerdict,
}

const reachWebhook = "Check that the webhook's pod is ready, that the control plane can reach its Service through any firewall or proxy, and after an x509 error its certificate."

// unknownVerdict takes what a scheduler says in words that no rule knows.
var unknownVerdict = &trouble{
	code: "Unschedulable", outcome: Refused,
	meaning: "A scheduler refused the pod in its own words, with none of HAMi's codes.",
	remedy:  "Act on its message, or read that scheduler's log. If HAMi should place the pod, check its schedulerName.",
}

// schedulerError takes what HAMi's scheduler says in words that no rule knows.
func schedulerError(event string) *trouble {
	return &trouble{code: reason.Code(event), meaning: "The scheduler reported an error, and no reason about cards.", remedy: "Read the scheduler's log from that moment."}
}

// troubleIn returns the first trouble that the remark matches, or nil.
func troubleIn(r remark) *trouble {
	exists := r.event == "BindingFailed" || slices.Contains(verdictEvents, r.event) // a webhook may refuse its binding too
	for _, t := range troubles {
		if exists && t.outcome == NotCreated {
			continue
		}
		if slices.Contains(t.events, r.event) || containsAny(r.message, t.phrases) && strings.Contains(r.message, t.only) {
			return t
		}
	}
	return nil
}

// Troubles explains the causes that are no reason code, for the catalogue.
func Troubles() (entries []reason.Entry) {
	for _, t := range troubles {
		entries = append(entries, reason.Entry{Code: t.code, Scope: EventScope, Meaning: t.meaning, Remedy: t.remedy})
	}
	return entries
}
