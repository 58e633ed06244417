package allocator

import (
	"reflect"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestEqualReadsEveryField(t *testing.T) {
	assertReadsEveryField(t, (*Demand).equal)
	assertReadsEveryField(t, (*Container).identical)
}

func assertReadsEveryField[T any](t *testing.T, equal func(a, b *T) bool) {
	t.Helper()
	for _, field := range reflect.VisibleFields(reflect.TypeFor[T]()) {
		var zero, changed T
		switch value := reflect.ValueOf(&changed).Elem().FieldByIndex(field.Index); value.Kind() {
		case reflect.String:
			value.SetString("x")
		case reflect.Bool:
			value.SetBool(true)
		case reflect.Slice:
			value.Set(reflect.MakeSlice(field.Type, 1, 1))
		default:
			value.Set(reflect.ValueOf(1).Convert(field.Type))
		}
		assert.False(t, equal(&zero, &changed), field.Name)
		assert.True(t, equal(&changed, &changed), field.Name)
	}
}
