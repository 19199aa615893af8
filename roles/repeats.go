package roles

import (
	"crypto/sha256"
	"encoding/json"

	"github.com/orbit/orbit/kernel/llm"
)

const (
	longestCycle       = 4 // turns
	repeatsToWarn      = 4 // rounds
	repeatsToInterrupt = 8
)

type signature = [sha256.Size]byte

// repeats notices a cycle of turns whose calls and results are the same. A
// cycle may still be progress, so from the round before the warning it is
// suspect after each round, until the tree has been looked at.
type repeats struct {
	turn    signature
	recent  [longestCycle]signature // the latest turn first
	matches [longestCycle]int       // turns in a row that equalled the one 1, 2, ... before
	rounds  int
	suspect bool
	tree    string
}

func (r *repeats) note(call llm.ToolCall, result string) {
	var args map[string]any
	_ = json.Unmarshal([]byte(call.Arguments), &args) // always an object
	delete(args, "description")                       // free text, which changes nothing
	canonical, _ := json.Marshal(args)
	r.turn = sha256.Sum256(append(append(append(r.turn[:], call.Name...), canonical...), result...))
}

func (r *repeats) endTurn() {
	r.rounds, r.suspect = 0, false
	for i := range r.recent {
		if r.matches[i]++; r.recent[i] != r.turn {
			r.matches[i] = 0
		}
		period := i + 1
		if rounds := 1 + r.matches[i]/period; rounds > r.rounds && rounds >= repeatsToWarn-1 {
			r.rounds, r.suspect = rounds, r.matches[i]%period == 0
		}
	}
	if r.rounds == 0 {
		r.tree = ""
	}
	copy(r.recent[1:], r.recent[:])
	r.recent[0], r.turn = r.turn, signature{}
}

// settle takes the tree after a suspect round, and returns how many rounds have
// gone by without progress.
func (r *repeats) settle(tree string) int {
	if r.tree != "" && r.tree != tree {
		*r = repeats{}
		return 0
	}
	r.suspect, r.tree = false, tree
	return r.rounds
}
