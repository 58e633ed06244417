package plan

import (
	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/internal/diagnosis/capacity"
)

// Result is a plan, or what stands in its way. It is plain data.
type Result struct {
	// Headline answers the question in a sentence or two.
	Headline string
	Met      bool
	// Incomplete is set when it is not proven that no plan is better.
	Incomplete       bool
	Cordon, Uncordon []allocator.Key
	Moves            []Move
	Stuck            []Stuck
	// Starts are the waiting pods that get a node on the way, the one that room is made for among them.
	Starts []Start
	// Add counts the nodes to add.
	Add int
	// Commands are the lines of a shell script that follows the plan. It may be pasted whole, since it pauses between steps and ends at a failure.
	Commands []string
	// Notes say what was not checked.
	Notes, Warnings []string
	// Before and After have the cards of the nodes that the plan touches, if [Options.Cards] is set. Only After has those that are added.
	Before, After []capacity.Node
}

// Move is a pod that is evicted, and where its replacement goes. Those of one Step are a gang, and are evicted together.
type Move struct {
	Pod, From, To allocator.Key
	Step          int
	// UID is the pod's, if the input states it.
	UID string
}

// Stuck is a pod that cannot move or start. Node is zero if it has none, and Why is a clause.
type Stuck struct {
	Pod, Node allocator.Key
	Why       string
}

// Start is a waiting pod, or one replica of a workload, and its node.
type Start struct{ Pod, Node allocator.Key }
