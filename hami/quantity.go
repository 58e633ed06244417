package hami

import (
	"fmt"
	"math"
	"math/big"
	"regexp"
	"strconv"
	"strings"
)

var quantityForm = regexp.MustCompile(`^([+-]?(?:\d{1,30}(?:\.\d{0,30})?|\.\d{1,30}))(?:[eE]([+-]?\d{1,2})|([numkMGTPE])|([KMGTPE])i)?$`)

// quantity reads a Kubernetes quantity times a scale, rounded up and held within an int64.
func quantity(text string, scale int64) (value int64, whole, ok bool) {
	if plain, err := strconv.ParseInt(text, 10, 32); err == nil {
		return plain * scale, true, true
	}
	parts := quantityForm.FindStringSubmatch(strings.TrimSpace(text))
	if parts == nil {
		return 0, false, false
	}
	exponent, binary := parts[2], 0
	switch {
	case parts[3] != "":
		exponent = strconv.Itoa(3 * (strings.Index("num kMGTPE", parts[3]) - 3))
	case parts[4] != "":
		exponent, binary = "0", 10*(strings.Index("KMGTPE", parts[4])+1)
	case exponent == "":
		exponent = "0"
	}
	exact, ok := new(big.Rat).SetString(parts[1] + "e" + exponent)
	if !ok {
		return 0, false, false
	}
	exact.Mul(exact, new(big.Rat).SetInt(new(big.Int).Lsh(big.NewInt(scale), uint(binary))))
	rounded := new(big.Int).Div(exact.Num(), exact.Denom())
	if !exact.IsInt() {
		rounded.Add(rounded, big.NewInt(1))
	}
	if !rounded.IsInt64() {
		return int64(rounded.Sign()) * math.MaxInt64, exact.IsInt(), true
	}
	return rounded.Int64(), exact.IsInt(), true
}

// wholeNumber reads a quantity that counts something.
func wholeNumber(field func() string, text string, least, most int64, unit string) (int64, *fault) {
	value, whole, ok := quantity(text, 1)
	if !ok || !whole || value < least || value > most {
		return 0, badValue(field(), text, fmt.Sprintf("a whole number of %s from %d to %d", unit, least, most))
	}
	return value, nil
}
