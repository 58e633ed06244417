package dump

import (
	"reflect"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestWithSharesNothingThatReadingOrLoadingWritesTo(t *testing.T) {
	d := &Dump{positions: map[identity]int{}, Others: map[string]int{}}
	fields := reflect.ValueOf(d).Elem()
	for i := range fields.NumField() { // so that a field added to Dump cannot be forgotten
		if f := fields.Field(i); f.Kind() == reflect.Slice && f.CanSet() {
			f.Set(reflect.MakeSlice(f.Type(), 1, 2))
		} else if f.Kind() == reflect.Map && f.CanSet() {
			f.Set(reflect.MakeMap(f.Type()))
		}
	}
	d.Pods[0].More = make([]Pod, 1)
	copied, err := d.With("more", strings.NewReader("{kind: Pod, metadata: {name: p}}"))
	require.NoError(t, err)
	assert.Len(t, d.Pods, 1)
	assert.Len(t, copied.Pods, 2)
	assert.NotSame(t, &d.Pods[0].More[0], &copied.Pods[0].More[0])
	for i := range fields.NumField() {
		if f := fields.Field(i); (f.Kind() == reflect.Slice || f.Kind() == reflect.Map) && !f.IsNil() {
			assert.NotEqual(t, f.Pointer(), reflect.ValueOf(copied).Elem().Field(i).Pointer(), fields.Type().Field(i).Name)
		}
	}
}
