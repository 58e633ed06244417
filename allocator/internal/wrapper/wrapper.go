// Package wrapper finds the methods that a struct loses by embedding an interface.
package wrapper

import "reflect"

// Drops reports whether the value is no Optional, though one that it embeds through an interface is.
func Drops[Optional, Wrapped any](value Wrapped) bool {
	return drops(reflect.ValueOf(value), reflect.TypeFor[Optional]())
}

func drops(value reflect.Value, optional reflect.Type) bool {
	return value.IsValid() && !value.Type().Implements(optional) && embeds(value, optional)
}

func embeds(value reflect.Value, optional reflect.Type) bool {
	if value = reflect.Indirect(value); value.Kind() != reflect.Struct {
		return false
	}
	for i := range value.NumField() {
		inner := value.Field(i)
		if inner.Kind() == reflect.Interface {
			inner = inner.Elem()
		}
		if value.Type().Field(i).Anonymous && inner.IsValid() && (inner.Type().Implements(optional) || embeds(inner, optional)) {
			return true
		}
	}
	return false
}
