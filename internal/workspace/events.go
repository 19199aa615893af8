package workspace

import (
	"encoding/json"
	"errors"
	"net/url"
)

// An event is one line of the ledger. One field is set.
type event struct {
	Begin   *step     `json:"begin,omitempty"`
	Start   *span     `json:"start,omitempty"`
	End     *span     `json:"end,omitempty"`
	Revert  *reversal `json:"revert,omitempty"`
	Settled bool      `json:"settled,omitempty"` // a checkpoint has used the spans that ended
}

type step struct {
	BeginArgs
	// After is the last checkpoint before the step first began.
	After int `json:"after"`
}

// A span is a time in which changes are a step's: to Paths, or to any path.
type span struct {
	ID    int      `json:"id"`
	Step  string   `json:"step,omitempty"`
	Paths []string `json:"paths,omitempty"`
	From  int64    `json:"from,omitempty"`
	To    int64    `json:"to,omitempty"` // 0 while it is open
}

// A reversal says that changes were taken back: to each path, those recorded
// from its checkpoint up to Through.
type reversal struct {
	Paths   checkpointsByPath `json:"paths"`
	Through int               `json:"through"`
	// Step is set if they were put back for its breach of scope.
	Step      string `json:"step,omitempty"`
	Displaced string `json:"displaced,omitempty"`
}

// checkpointsByPath is stored with its paths escaped, since JSON would replace
// bytes that are not UTF-8.
type checkpointsByPath map[string]int

func (c checkpointsByPath) MarshalJSON() ([]byte, error) {
	escaped := make(map[string]int, len(c))
	for name, number := range c {
		escaped[url.PathEscape(name)] = number
	}
	return json.Marshal(escaped)
}

func (c *checkpointsByPath) UnmarshalJSON(data []byte) error {
	var escaped map[string]int
	err := json.Unmarshal(data, &escaped)
	*c = checkpointsByPath{}
	for key, number := range escaped {
		name, failure := url.PathUnescape(key)
		(*c)[name], err = number, errors.Join(err, failure)
	}
	return err
}
