package roles

import (
	"fmt"
	"slices"
	"testing"

	"github.com/orbit/orbit/kernel/llm"
)

// play makes the calls of a cycle, and returns the turns at which a session would warn and interrupt.
func play(turns int, cycle ...string) (warned, interrupted int) {
	var r repeats
	for turn := 1; turn <= turns && interrupted == 0; turn++ {
		r.note(llm.ToolCall{Name: "bash", Arguments: cycle[(turn-1)%len(cycle)]}, "the same")
		if r.endTurn(); !r.suspect {
			continue
		}
		switch rounds := r.settle("tree"); {
		case rounds >= repeatsToInterrupt:
			interrupted = turn
		case rounds == repeatsToWarn && warned == 0:
			warned = turn
		}
	}
	return warned, interrupted
}

// Cycles such as A A A B hold shorter ones, which must not hide them.
func TestEveryCycleOfUpToFourTurnsIsCaughtInTime(t *testing.T) {
	cycles := [][]string{nil}
	for length := 1; length <= longestCycle; length++ {
		var longer [][]string
		for _, cycle := range cycles {
			for n := range longestCycle {
				longer = append(longer, append(slices.Clone(cycle), fmt.Sprintf(`{"command": "%d"}`, n)))
			}
		}
		cycles = longer
		for _, cycle := range cycles {
			if warned, interrupted := play(100, cycle...); warned < 4 || warned > 4*length || interrupted < 8 || interrupted > 8*length {
				t.Errorf("%v: warned at turn %d, interrupted at %d", cycle, warned, interrupted)
			}
		}
	}
}

func TestKeyOrderAndDescriptionsDoNotHideARepeat(t *testing.T) {
	var cycle []string
	for n := range 4 {
		cycle = append(cycle, fmt.Sprintf(`{"command":"ls","workdir":".","description":"%d"}`, n), `{"workdir": ".", "command": "ls"}`)
	}
	if warned, interrupted := play(100, cycle...); warned != 4 || interrupted != 8 {
		t.Errorf("warned at turn %d, interrupted at %d", warned, interrupted)
	}
}

func TestTheSameTestAfterEachNewEditIsNoRepeat(t *testing.T) {
	var calls []string
	for n := range 50 {
		calls = append(calls, fmt.Sprintf(`{"command": "edit %d"}`, n), `{"command": "test"}`)
	}
	if warned, interrupted := play(len(calls), calls...); warned+interrupted > 0 {
		t.Errorf("warned at turn %d, interrupted at %d", warned, interrupted)
	}
}
