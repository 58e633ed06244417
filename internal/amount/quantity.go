// Package amount reads Kubernetes' quantities, and adds up a pod's as Kubernetes does.
package amount

import (
	"math"
	"math/big"
	"regexp"
	"strconv"
	"strings"
)

// most keeps the sum of a thousand amounts within an int64. It is 4 PiB.
const most = 1 << 52

// Of reads an amount of a resource in the unit that Kubernetes counts it in. One that cannot be read is 0.
func Of(resource, text string) int64 {
	if text == "" {
		return 0
	}
	value, _, _ := Parse(text, scaleOf(resource))
	return min(max(value, 0), most)
}

// Valid reports whether the text is a quantity.
func Valid(resource, text string) bool {
	_, _, ok := Parse(text, scaleOf(resource))
	return ok
}

func scaleOf(resource string) int64 {
	if resource == "cpu" {
		return 1000
	}
	return 1
}

// Format is the inverse of [Of].
func Format(resource string, value int64) string {
	unit, suffix := scaleOf(resource), ""
	if value%unit != 0 {
		unit, suffix = 1, "m"
	}
	if resource != "cpu" && !strings.Contains(resource, "/") && resource != "pods" {
		for _, next := range []string{"Ki", "Mi", "Gi", "Ti"} {
			if value == 0 || value%(unit<<10) != 0 {
				break
			}
			unit, suffix = unit<<10, next
		}
	}
	return strconv.FormatInt(value/unit, 10) + suffix
}

var quantityForm = regexp.MustCompile(`^([+-]?(?:\d{1,30}(?:\.\d{0,30})?|\.\d{1,30}))(?:[eE]([+-]?\d{1,2})|([numkMGTPE])|([KMGTPE])i)?$`)

// Parse reads a Kubernetes quantity times a scale, rounded up and held within an int64.
func Parse(text string, scale int64) (value int64, whole, ok bool) {
	if value, ok := parseCommon(text, scale); ok {
		return value, true, true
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

// parseCommon spares the forms that a dump has by the hundred thousand a pass through big numbers.
func parseCommon(text string, scale int64) (int64, bool) {
	digits := strings.TrimRight(text, "mMGi")
	number, err := strconv.ParseInt(digits, 10, 32)
	switch suffix := text[len(digits):]; {
	case err != nil:
		return 0, false
	case suffix == "":
		return number * scale, true
	case suffix == "m" && scale == 1000:
		return number, true
	case suffix == "Mi" && scale == 1:
		return number << 20, true
	default:
		return number << 30, suffix == "Gi" && scale == 1
	}
}
