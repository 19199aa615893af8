// Package property runs property tests from a fixed seed, so that a failure
// repeats. The flag -rapid.seed=0 explores instead.
package property

import (
	"flag"
	"testing"

	"pgregory.net/rapid"
)

func init() { _ = flag.Set("rapid.seed", "1") } // before the command line is parsed

// Check is [rapid.Check].
func Check(t *testing.T, holds func(*rapid.T)) {
	t.Helper()
	rapid.Check(t, holds)
}
