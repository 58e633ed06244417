package backendtest

import (
	"fmt"
	"reflect"
	"strings"

	"github.com/accelfit/accelfit/allocator"
)

// result holds both of a method's return values.
type result[V, R any] struct {
	Value   V
	Refusal R
}

func pair[V, R any](value V, refusal R) result[V, R] { return result[V, R]{value, refusal} }

func equal[T any](a, b T) bool { return reflect.DeepEqual(a, b) }

func covers(have, want allocator.Resources) bool {
	return have.Slots >= want.Slots && have.MemoryMiB >= want.MemoryMiB && have.Cores >= want.Cores
}

// describeDemand leaves out the fields that are zero.
func describeDemand(d allocator.Demand) string {
	var parts []string
	for _, field := range reflect.VisibleFields(reflect.TypeOf(d)) {
		if value := reflect.ValueOf(d).FieldByIndex(field.Index); !value.IsZero() {
			parts = append(parts, fmt.Sprintf("%s:%v", field.Name, value))
		}
	}
	return "demand {" + strings.Join(parts, " ") + "}"
}

func isDemandField(name string) bool {
	_, found := reflect.TypeFor[allocator.Demand]().FieldByNameFunc(func(field string) bool { return strings.EqualFold(field, name) })
	return found && name[0] >= 'a'
}

// describeClass prints the spec by itself, so that one behind a pointer shows its content.
func describeClass(c allocator.Class) string {
	return fmt.Sprintf("class {%s %q %q %+v %+v}", c.Kind, c.Mode, c.Model, c.Capacity, c.Spec)
}

func describeCards(cards ...allocator.Card) string {
	parts := make([]string, len(cards))
	for i, c := range cards {
		parts[i] = fmt.Sprintf("card %s (index %d, used %+v)", c.ID, c.Index, c.Used)
	}
	return strings.Join(parts, ", ")
}
