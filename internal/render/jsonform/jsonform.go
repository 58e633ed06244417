// Package jsonform gives answers the shapes that docs/command.md describes. Programs read these keys, so they never change.
package jsonform

// Failure is the output of a command that gave no answer.
type Failure struct {
	Error string `json:"error"`
}

// Amounts is a part of a card.
type Amounts struct {
	Slots     int64 `json:"slots"`
	MemoryMiB int64 `json:"memoryMiB"`
	Cores     int64 `json:"cores"`
}

// list makes an empty list [], and not null.
func list[T any](items []T) []T { return append([]T{}, items...) }

// each converts every item, and like list is never null.
func each[From, To any](items []From, convert func(From) To) []To {
	converted := make([]To, len(items))
	for i, item := range items {
		converted[i] = convert(item)
	}
	return converted
}
