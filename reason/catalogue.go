package reason

import "slices"

// Scope tells where a code appears.
type Scope string

// The scopes of the catalogue.
const (
	CardScope    Scope = "card"    // in a tally, with a fraction
	NodeScope    Scope = "node"    // in place of a tally
	LogScope     Scope = "log"     // at the head of a log line
	MessageScope Scope = "message" // a sentence of HAMi's, not a code
)

// Entry explains a code to an operator.
type Entry struct {
	Code    Code   `json:"code"`
	Scope   Scope  `json:"scope"`
	Meaning string `json:"meaning"`
	Remedy  string `json:"remedy"`
}

// Catalogue lists every code and message, the cards' first and in the order of the checks.
func Catalogue() []Entry { return slices.Clone(catalogue) }

// Lookup finds a code in the catalogue.
func Lookup(code Code) (Entry, bool) {
	at := slices.IndexFunc(catalogue, func(e Entry) bool { return e.Code == code })
	if at < 0 {
		return Entry{}, false
	}
	return catalogue[at], true
}

const maxOwnCode = 128

// CountsCards reports whether a tally can count cards under the code:
// it is a card's code of the catalogue, or a word of the caller's own of up to 128 bytes.
func (c Code) CountsCards() bool {
	entry, known := Lookup(c)
	return entry.Scope == CardScope || !known && c != None && len(c) <= maxOwnCode
}

func refusesNode(code Code) bool {
	entry, _ := Lookup(code)
	return entry.Scope == NodeScope || code == NodeUnregistered || code == DeviceTypeNotFound
}

// text escapes a caller's own word as it would a node's name.
func (c Code) text() string {
	if _, known := Lookup(c); known {
		return string(c)
	}
	return escape(string(c))
}

// parseCode reads the text of a code, and is None for what is not one word.
func parseCode(text string) Code {
	if word, err := unescape(text); err == nil && Code(word).text() == text {
		return Code(word)
	}
	return None
}

var catalogue = []Entry{
	{CardNotHealth, CardScope,
		"The card is reported unhealthy, or what runs on it cannot be read.",
		"Read the device plugin's log and the driver's on that node, then reset or replace the card."},
	{CardCordoned, CardScope,
		"An operator has closed the card to new work.",
		"When the maintenance is over, take its ID out of the node's hami.io/device-cordon annotation."},
	{CardTypeMismatch, CardScope,
		"The pod does not want this model, avoids it, or asks for a mode that the card is not in.",
		"Widen or drop nvidia.com/use-gputype, nvidia.com/nouse-gputype or nvidia.com/vgpu-mode."},
	{CardUUIDMismatch, CardScope,
		"The pod names other cards by ID, or avoids this one.",
		"Compare the pod's UUID annotations with the node's cards. A replaced card has a new ID."},
	{ModeNotFit, CardScope,
		"The card cannot be cut this way: Ascend soft slicing is off, or no Enflame profile matches.",
		"Ask for a size that the card offers, drop huawei.com/vnpu-mode, or turn soft slicing on for the node."},
	{CardTimeSlicingExhausted, CardScope,
		"Every slot of the card is taken, whatever memory is left.",
		"Wait for a pod to end, or raise the device plugin's split count."},
	{ExclusiveDeviceAllocateConflict, CardScope,
		"The pod wants the card to itself and it is in use, or its holder wants it to itself.",
		"Ask for fewer than 100 cores, drop the mutex policy, or wait for an idle card."},
	{ResourceQuotaNotFit, CardScope,
		"With this card the namespace would pass its quota of card memory or cores.",
		"Raise the ResourceQuota, end another pod of the namespace, or ask for less."},
	{CardInsufficientMemory, CardScope,
		"The card has less memory unreserved than the pod asks of each card.",
		"Ask for less memory, or wait for a pod to end. A pod that names no memory asks for all of it."},
	{CardInsufficientCore, CardScope,
		"The card has a smaller share of its cores unreserved than the pod asks for.",
		"Ask for fewer cores, or wait for a pod to end."},
	{CardComputeUnitsExhausted, CardScope,
		"The pod asks for no cores, but all of the card's are reserved, so it would starve.",
		"Wait for a pod to end, or lower the cores that the card's holders reserve."},
	{CardMigTopologyInfeasible, CardScope,
		"The MIG card has the memory, but no profile that covers the request has a free placement.",
		"Ask for the next profile down, or end the instances that split the free slices."},
	{CardNotFoundCustomFilterRule, CardScope,
		"A rule of the hardware refuses the card, such as Ascend's AI cores, AI CPUs, rings or pairs.",
		"Ask for a smaller template or fewer chips, or free a whole ring or module."},
	{CardAppClassMismatch, CardScope,
		"The MetaX card runs another class of work. Classed and unclassed pods never share, and offline cannot join online.",
		"Wait for an idle card, or give the pod the holders' metax-tech.com/sgpu-app-class."},
	{CardQosPolicyMismatch, CardScope,
		"The MetaX card is in use, and shares its cores by another policy.",
		"Wait for an idle card, or give the pod the holders' metax-tech.com/sgpu-qos-policy."},
	{AllocatedCardsInsufficientRequest, CardScope,
		"These cards passed every check, but the container needs more of them on one node.",
		"Ask for fewer cards, or mend what the node's other cards fail on."},
	{NumaNotFit, CardScope,
		"Enough cards passed, but no single NUMA node has enough of them.",
		"Drop nvidia.com/numa-bind, or ask for fewer cards."},
	{AlignmentNotFit, CardScope,
		"Enough devices of each kind passed, but not on the same NUMA nodes or PCIe switches, as the container asks.",
		"Align by NUMA node and not by switch, drop the alignment, or free a card and an adapter that lie together."},
	{NodeInsufficientDevice, NodeScope,
		"The node has fewer cards of the kind than one container asks for, free or not.",
		"Ask for fewer cards. The count is of cards, not of slots, and a container never spans nodes."},
	{NodeInsufficientCPU, NodeScope,
		"The node has too little CPU unreserved.",
		"Lower the pod's CPU request, or wait for a pod to end."},
	{NodeInsufficientMemory, NodeScope,
		"The node has too little host memory unreserved.",
		"Lower the pod's memory request, or wait for a pod to end."},
	{SearchLimitReached, NodeScope,
		"The search for an assignment of the pod's containers ran out of steps. The pod may still fit.",
		"List the largest containers first, or hold the pod to fewer nodes so that each is searched deeper."},
	{NodeUnfitPod, LogScope,
		"The node was refused. The reason beside it has the tally.",
		"Read the FilteringFailed events, or the scheduler's log at -v=4."},
	{NodeFitPod, LogScope,
		"The node can take the pod, with the score shown.",
		"None is needed."},
	{NodeUnregistered, MessageScope,
		"No device plugin has registered cards for the node.",
		"If the node has cards, check that the device plugin runs there and has written its annotation."},
	{DeviceTypeNotFound, MessageScope,
		"The scheduler has no backend for the kind of card that the pod asks for.",
		"Check the resource name, and that the vendor is in the device configuration."},
	{NoAvailableNode, MessageScope,
		"Every node that the scheduler was offered was refused.",
		"Read the pod's other FilteringFailed events. With none, read the scheduler's log, or run accelfit explain."},
	{NoNodeScore, MessageScope,
		"Every node was refused, by a HAMi too old to say why.",
		"Run accelfit explain on the cluster to get the reasons."},
}
