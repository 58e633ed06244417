package allocator

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"golang.org/x/exp/constraints"

	"github.com/accelfit/accelfit/reason"
)

var (
	// ErrInvalid is matched by every error about a malformed request, node, allocation, quota or option.
	ErrInvalid = errors.New("invalid")
	// ErrStale is matched when [Engine.Commit] is given a plan that no longer fits.
	ErrStale = errors.New("the plan no longer fits")
	// ErrSearchLimit is matched when a search ran out of steps, so that an answer may exist all the same.
	ErrSearchLimit = errors.New("the search ran out of steps")
)

// FieldError reports a malformed value. It matches [ErrInvalid].
type FieldError struct {
	Object string // "request default/train"
	Field  string // "containers[0].demands[0].cores"
	Got    string // "150"
	Want   string // "0 to 100"
}

// Error gives "request default/train: containers[0].demands[0].cores is 150, want 0 to 100".
func (e *FieldError) Error() string {
	text := e.Field + " is " + e.Got + ", want " + e.Want
	if e.Object == "" {
		return text
	}
	return e.Object + ": " + text
}

// Unwrap returns [ErrInvalid].
func (e *FieldError) Unwrap() error { return ErrInvalid }

func (e *FieldError) under(format string, index int) *FieldError {
	e.Field = fmt.Sprintf(format, index) + "." + e.Field
	return e
}

// of is in for an object with a key, whose name it does not spell out unless there is a fault.
func (e *FieldError) of(noun string, key Key) error {
	if e == nil {
		return nil
	}
	return e.in(noun + " " + key.String())
}

// in names the object, and turns a nil *FieldError into a nil error.
func (e *FieldError) in(object string) error {
	if e == nil {
		return nil
	}
	e.Object = object
	return e
}

// outOfRange is small enough to be inlined, since each decision calls it some twenty times.
func outOfRange[N constraints.Signed | Role](field string, got, least, most N) *FieldError {
	if least <= got && got <= most {
		return nil
	}
	return rangeError(field, int64(got), int64(least), int64(most))
}

func rangeError(field string, got, least, most int64) *FieldError {
	if least == most {
		return &FieldError{Field: field, Got: fmt.Sprint(got), Want: fmt.Sprint(least)}
	}
	return &FieldError{Field: field, Got: fmt.Sprint(got), Want: fmt.Sprintf("%d to %d", least, most)}
}

func badText(field, got, want string) *FieldError {
	return &FieldError{Field: field, Got: fmt.Sprintf("%.80q", got), Want: want}
}

// StaleError reports a plan that no longer fits. It matches [ErrStale].
type StaleError struct {
	Workload, Node Key
	// DeviceID is the card at fault. It is empty if the node as a whole is.
	DeviceID string
	// Code is the check that now fails. It is "node unregistered" if the node is gone,
	// CardUuidMismatch if the card is, and CardNotFoundCustomFilterRule if the card does not offer that grant.
	Code reason.Code

	words string // in place of the code, where they say more
}

// Error gives "allocation default/train on node a: the plan no longer fits: card a-0: CardInsufficientMemory".
func (e *StaleError) Error() string {
	cause := cmp.Or(e.words, string(e.Code))
	if e.DeviceID != "" {
		cause = "card " + e.DeviceID + ": " + cause
	}
	return fmt.Sprintf("allocation %s on node %s: %s: %s", e.Workload, e.Node.Short(), ErrStale, cause)
}

// Unwrap returns [ErrStale].
func (e *StaleError) Unwrap() error { return ErrStale }

// UnfitError reports a request that fits nowhere. It matches [ErrSearchLimit] if [Report.Incomplete] is set.
//
// Its report keeps every node in memory as it was. To keep the error of a waiting workload, keep [UnfitError.Compact].
type UnfitError struct{ Report Report }

// Error counts the nodes and gives the commonest codes. It works out every node's tally to do so.
func (e *UnfitError) Error() string { return e.Compact().Error() }

// Is reports whether the target is [ErrSearchLimit] and a search stopped early.
func (e *UnfitError) Is(target error) bool { return e.Report.Incomplete && target == ErrSearchLimit }

// Compact works out every node's tally, and returns their sum in a few hundred bytes.
func (e *UnfitError) Compact() *CompactError { return e.Report.compact() }

// CompactError is an [UnfitError] without its report. It has the same text, and matches [ErrSearchLimit] alike.
type CompactError struct {
	Workload Key
	// Nodes counts those that were in view, and Codes those among them whose tally has each code.
	Nodes      int
	Codes      map[reason.Code]int
	Incomplete bool
}

// Error gives "request default/train: no available node, 3 nodes do not meet: CardInsufficientMemory on 2, CardNotHealth on 1".
func (e *CompactError) Error() string {
	text, separator := "request "+e.Workload.String()+": "+reason.NoneAvailable(e.Nodes), ": "
	for _, code := range slices.SortedFunc(maps.Keys(e.Codes), func(a, b reason.Code) int {
		return cmp.Or(cmp.Compare(e.Codes[b], e.Codes[a]), cmp.Compare(a, b))
	}) {
		text, separator = fmt.Sprintf("%s%s%s on %d", text, separator, code, e.Codes[code]), ", "
	}
	return text
}

// Is reports whether the target is [ErrSearchLimit] and a search stopped early.
func (e *CompactError) Is(target error) bool { return e.Incomplete && target == ErrSearchLimit }
