package hami

import (
	"fmt"

	"github.com/accelfit/accelfit/internal/amount"
)

var quantity = amount.Parse

// wholeNumber reads a quantity that counts something.
func wholeNumber(field func() string, text string, least, most int64, unit string) (int64, *fault) {
	value, whole, ok := quantity(text, 1)
	if !ok || !whole || value < least || value > most {
		return 0, badValue(field(), text, fmt.Sprintf("a whole number of %s from %d to %d", unit, least, most))
	}
	return value, nil
}
