// Package testseed makes property tests repeatable.
package testseed

import (
	"flag"
	"os"
	"testing"
)

// Main runs a package's tests with rapid's seed fixed. Call it from TestMain.
// To try other cases, pass -rapid.seed, where 0 is a random seed.
func Main(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}
