// Package reason is the vocabulary of a refusal: HAMi's reason codes, the n/m
// tallies, events and log lines made of them, and parsers for all three.
//
// Whatever this package writes, it reads back to the same value.
package reason

// Code says why a card or a node was refused. Its value is the text that HAMi prints.
type Code string

// None is the absence of a reason: the check passed.
const None Code = ""

// The codes that count cards, in the order of the checks. [Lookup] explains each.
const (
	CardNotHealth                     Code = "CardNotHealth"
	CardCordoned                      Code = "CardCordoned"
	CardTypeMismatch                  Code = "CardTypeMismatch"
	CardUUIDMismatch                  Code = "CardUuidMismatch"
	ModeNotFit                        Code = "ModeNotFit"
	CardTimeSlicingExhausted          Code = "CardTimeSlicingExhausted"
	ExclusiveDeviceAllocateConflict   Code = "ExclusiveDeviceAllocateConflict"
	ResourceQuotaNotFit               Code = "ResourceQuotaNotFit"
	CardInsufficientMemory            Code = "CardInsufficientMemory"
	CardInsufficientCore              Code = "CardInsufficientCore"
	CardComputeUnitsExhausted         Code = "CardComputeUnitsExhausted"
	CardMigTopologyInfeasible         Code = "CardMigTopologyInfeasible"
	CardNotFoundCustomFilterRule      Code = "CardNotFoundCustomFilterRule"
	CardAppClassMismatch              Code = "CardAppClassMismatch"
	CardQosPolicyMismatch             Code = "CardQosPolicyMismatch"
	AllocatedCardsInsufficientRequest Code = "AllocatedCardsInsufficientRequest"
	NumaNotFit                        Code = "NumaNotFit"
	AlignmentNotFit                   Code = "AlignmentNotFit" // HAMi has none for this
)

// The codes that refuse a whole node, and so have no fraction. HAMi has only the first.
const (
	NodeInsufficientDevice Code = "NodeInsufficientDevice"
	NodeInsufficientCPU    Code = "NodeInsufficientCPU"
	NodeInsufficientMemory Code = "NodeInsufficientMemory"
	SearchLimitReached     Code = "SearchLimitReached"
)

// The codes that open a log line about a node.
const (
	NodeUnfitPod Code = "NodeUnfitPod"
	NodeFitPod   Code = "NodeFitPod"
)

// The messages that HAMi prints in place of a code. The first two stand for a
// node's tally, and the last two close the events of a pod that fits nowhere.
const (
	NodeUnregistered   Code = "node unregistered"
	DeviceTypeNotFound Code = "Device type not found"
	NoAvailableNode    Code = "no available node, N nodes do not meet"
	NoNodeScore        Code = "no available node, all node scores do not meet"
)
