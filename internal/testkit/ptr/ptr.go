// Package ptr takes the address of a value, as a test's quotas need.
package ptr

// To returns a pointer to a copy of the value.
func To[T any](value T) *T { return &value }
