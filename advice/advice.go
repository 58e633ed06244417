package advice

import "github.com/accelfit/accelfit/allocator"

// Result is what [Find] has to say of one request.
type Result struct {
	Verdict Verdict
	// Findings are what the request names and cannot have. There are none if it fits.
	Findings []Finding
	// Advice has up to ten alternatives, the least disturbing first. Any one is enough.
	Advice []Advice
	// Incomplete is set when a search stopped early, so that better advice may exist.
	Incomplete bool
}

// Verdict says whether waiting can help. Its value is a word for logs and JSON.
type Verdict string

// The verdicts.
const (
	Fits    Verdict = "fits"    // as it is
	NotNow  Verdict = "not-now" // it would fit if other workloads ended
	Never   Verdict = "never"   // not even with every workload gone, as cards, cordons and quotas stand
	Unknown Verdict = "unknown" // it does not fit now, and the search for more stopped early
)

// Advice is one way to make the request fit. All its parts are needed together.
type Advice struct {
	Changes []Change
	Cluster []ClusterChange
	Victims []Victim
	// Allocation is what the engine planned once the advice was followed.
	// Its Node is where the workload goes, and its Request has the Changes applied.
	Allocation allocator.Allocation
}

// Change is one edit of the request.
type Change struct {
	Field Field
	// Kind is the kind of card. It is empty for HostCPU, HostMemory, Alignment and Exclusive.
	Kind string
	// Container and Demand are the positions of the demand whose Memory, MemoryPercent, Cores, Count or Profile changes.
	// A constraint is dropped from every demand of the kind.
	Container, Demand int
	// From and To are an amount before and after, in the field's unit. A From of 0 MiB is a whole card.
	From, To int64
	// Profile is the one to ask for. The demand's memory is cleared with it.
	Profile string
	// Dropped has what is taken out of a list, or the profile that is given up.
	Dropped []string
}

// Field is the part of a request that a [Change] edits.
type Field string

// The amounts that can be lowered.
const (
	Memory        Field = "memory" // in MiB
	MemoryPercent Field = "memory percentage"
	Cores         Field = "cores"
	Count         Field = "card count"
	Profile       Field = "profile"
	HostCPU       Field = "host CPU"    // in thousandths of a CPU
	HostMemory    Field = "host memory" // in bytes, lowered to whole MiB
)

// The constraints that can be dropped. A list of what to avoid loses only the entries that are in the way.
const (
	Models      Field = "wanted models"
	AvoidModels Field = "avoided models"
	IDs         Field = "wanted IDs"
	AvoidIDs    Field = "avoided IDs"
	Modes       Field = "wanted modes"
	AnyProfile  Field = "wanted profile" // the backend chooses one by the amounts asked
	SameNUMA    Field = "NUMA binding"
	Alignment   Field = "alignment"     // of every container
	Exclusive   Field = "exclusive use" // of every demand, and the mutex policy gives way to spread
)

// ClusterChange is one step for an operator: on a card of the advice's node, or on the quota of the request's namespace.
type ClusterChange struct {
	Action Action
	Kind   string
	// DeviceID is empty for a quota.
	DeviceID string
	// From and To are the slots or the cap, before and after.
	From, To int64
}

// Action is what a [ClusterChange] does.
type Action string

// The actions.
const (
	Uncordon         Action = "uncordon"
	Repair           Action = "repair"
	RaiseSlots       Action = "raise the split count"
	RaiseMemoryQuota Action = "raise the memory quota"
	RaiseCoreQuota   Action = "raise the core quota"
)

// Victim is a workload that is in the way. A member of a gang on a node that the request cannot see has no Node or Grants.
type Victim struct {
	allocator.Allocation
	// MoveTo is another node on which it fits. Either all of an advice's victims have one, or none has.
	// It is never the advice's node or a victim's: keep those closed to the victims until they have moved.
	MoveTo allocator.Key
}

// Finding is something that the request names, and that is not there for it.
type Finding struct {
	Cause Cause
	Kind  string
	// Value is the ID, the model or the profile.
	Value string
}

// Cause is what a [Finding] found. Each speaks only of the nodes that the workload can see.
type Cause string

// The causes.
const (
	NoNodes    Cause = "no-nodes"    // no node is allowed
	NoCards    Cause = "no-cards"    // no allowed node has a card of the kind
	NoModel    Cause = "no-model"    // no allowed node has a wanted model
	NoProfile  Cause = "no-profile"  // no allowed node has a card that offers the profile
	KindsApart Cause = "kinds-apart" // allowed nodes have each kind, and none has them all
	StaleID    Cause = "stale-id"    // no node has a wanted ID
	ExcludedID Cause = "excluded-id" // the card exists, and the demand both wants and avoids it
	BarredID   Cause = "barred-id"   // a wanted card is on a node that is not allowed
)

// Moves reports whether the victims can all run elsewhere.
func (a Advice) Moves() bool { return len(a.Victims) > 0 && a.Victims[0].MoveTo.Name != "" }
