package allocator

import (
	"errors"
	"fmt"
	"strconv"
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

// of names the object, and turns a nil *FieldError into a nil error.
func (e *FieldError) of(noun string, key Key) error {
	if e == nil {
		return nil
	}
	e.Object = noun + " " + key.String()
	return e
}

func outOfRange(field string, got, least, most int64) *FieldError {
	if least <= got && got <= most {
		return nil
	}
	return &FieldError{Field: field, Got: strconv.FormatInt(got, 10), Want: fmt.Sprintf("%d to %d", least, most)}
}

func badText(field, got, want string) *FieldError {
	return &FieldError{Field: field, Got: fmt.Sprintf("%.80q", got), Want: want}
}

// fromBackend makes a FieldError of whatever a backend returned.
func fromBackend(err error, field string) *FieldError {
	var fault *FieldError
	if errors.As(err, &fault) {
		copied := *fault
		return &copied
	}
	return &FieldError{Field: field, Got: "refused (" + err.Error() + ")", Want: "what the backend accepts"}
}

// UnfitError reports a request that fits nowhere. It matches [ErrSearchLimit] if [Report.Incomplete] is set.
type UnfitError struct{ Report Report }

// Error counts the nodes and gives the commonest codes. It works out every node's tally to do so.
func (e *UnfitError) Error() string { return e.Report.describeRefusal() }

// Is reports whether the target is [ErrSearchLimit] and a search stopped early.
func (e *UnfitError) Is(target error) bool { return e.Report.Incomplete && target == ErrSearchLimit }
