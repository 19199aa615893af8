package controller

import (
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/orbit/orbit/internal/text"
	"github.com/orbit/orbit/internal/workspace"
	"github.com/orbit/orbit/kernel"
	"github.com/orbit/orbit/kernel/llm"
	"github.com/orbit/orbit/roles"
	"github.com/orbit/orbit/state"
	"github.com/orbit/orbit/supervisor"
)

const (
	summaryVersion = 3
	putBack        = "put back " // starts a warning
	// maxReplyWarnings keeps a provider's from crowding out Orbit's own.
	maxReplyWarnings = 16
)

// A summary is the fold of a journal up to a position. Its file is only a
// cache, which spares `status` the reading of a long journal.
type summary struct {
	Version   int             `json:"version"`
	Position  kernel.Position `json:"position"`
	Drive     int             `json:"drive"`
	Sealed    bool            `json:"sealed,omitempty"`
	StartedAt int64           `json:"started_at"`
	Edition   string          `json:"edition"` // that the journal began with
	State     json.RawMessage `json:"state,omitempty"`
	StateAt   int64           `json:"state_at,omitempty"`
	Meter     meter           `json:"meter"`
	Warnings  []string        `json:"warnings,omitempty"`
	// Served and Windows hold, by route, what last answered and any smaller
	// context window that a provider has reported.
	Served  map[string]server `json:"served,omitempty"`
	Windows map[string]int    `json:"windows,omitempty"`
}

// A server is what a provider says has answered.
type server struct {
	Model       string `json:"model"`
	Fingerprint string `json:"fingerprint,omitempty"`
	Drive       int    `json:"drive"`
}

func (s *summary) add(record *kernel.Record) {
	switch s.Sealed = record.Type == kernel.Seal; {
	case record.Type == kernel.Window:
		if w, err := readWindow(record); err == nil {
			s.Drive, s.Warnings = w.Input.Drive, s.lastingWarnings()
			s.warn(w.Warnings...)
			if record.Seq == 1 {
				s.StartedAt, s.Meter, s.Edition = record.At, w.Spent, w.edition()
			}
		}
	case isSave(record):
		s.State, s.StateAt = record.Args, record.At
	case record.Channel == roles.Channel && record.Method == roles.MethodModel:
		s.addModelCall(record)
	case record.Channel == workspace.ChannelName && record.Type == kernel.Outcome:
		s.warn(decoded[workspace.Begun](record.Result).Warnings...)
		s.warn(putBackWarning(decoded[workspace.Changes](record.Result)))
	}
}

func putBackWarning(changes workspace.Changes) string {
	if len(changes.PutBack) == 0 {
		return ""
	}
	warning := putBack + text.Line(strings.Join(changes.PutBack, ", "), 300)
	if changes.Displaced != "" { // a deleted file leaves nothing to keep
		warning += "; what was there is kept in " + changes.Displaced
	}
	return warning
}

func isSave(record *kernel.Record) bool {
	return record.Channel == supervisor.Channel && record.Method == supervisor.MethodSave && record.Error == nil
}

func (s *summary) addModelCall(record *kernel.Record) {
	var args roles.ModelArgs
	var result struct { // the part of a roles.ModelResult that matters here
		Model, Fingerprint, Warning string
		Spent                       state.Usage
		Estimated                   bool
	}
	_ = json.Unmarshal(record.Args, &args) // a record that does not decode adds nothing
	route := args.Route.String()
	switch {
	case record.Type == kernel.Intent:
		s.Meter.count(args.Role)
	case record.Error != nil:
		var fault llm.Fault
		if json.Unmarshal(record.Error.Data, &fault) == nil && fault.ContextLimit > 0 {
			s.Windows = put(s.Windows, route, fault.ContextLimit)
		}
	case json.Unmarshal(record.Result, &result) == nil:
		s.Meter.spend(args.Role, result.Spent, result.Estimated)
		if len(s.Warnings) < maxReplyWarnings {
			s.warn(result.Warning)
			s.compareServer(route, server{result.Model, result.Fingerprint, s.Drive})
		}
	}
}

// compareServer warns when a frozen route comes to mean another model. Some
// providers' fingerprints vary from call to call, so they count only across a resume.
func (s *summary) compareServer(route string, now server) {
	if now.Model == "" {
		return
	}
	switch before, seen := s.Served[route]; {
	case !seen:
	case before.Model != now.Model:
		s.warn(route + " was served by " + before.Model + ", and is now served by " + now.Model)
	case before.Drive != now.Drive && before.Fingerprint != now.Fingerprint && before.Fingerprint != "" && now.Fingerprint != "":
		s.warn(route + " may be another version since the run was resumed: its fingerprint was " + before.Fingerprint + ", and is now " + now.Fingerprint)
	}
	s.Served = put(s.Served, route, now)
}

// lastingWarnings outlive their drive, since they say where displaced files are.
func (s *summary) lastingWarnings() []string {
	return slices.DeleteFunc(slices.Clone(s.Warnings), func(warning string) bool { return !strings.HasPrefix(warning, putBack) })
}

func put[V any](m map[string]V, key string, value V) map[string]V {
	if m == nil {
		m = map[string]V{}
	}
	m[key] = value
	return m
}

func (s *summary) warn(warnings ...string) {
	const most = 100
	for _, warning := range warnings {
		if warning != "" && len(s.Warnings) < most && !slices.Contains(s.Warnings, warning) {
			s.Warnings = append(s.Warnings, warning)
		}
	}
}

// lastState is nil if the journal has none yet.
func (s *summary) lastState() (*state.State, error) {
	if s.State == nil {
		return nil, nil
	}
	return stateAt(s.State, s.StateAt)
}

func stateAt(saved json.RawMessage, at int64) (*state.State, error) {
	s, err := state.Parse(saved)
	if err == nil {
		s.UpdatedAt = timestamp(at)
	}
	return s, err
}

func timestamp(millis int64) string { return state.Timestamp(time.UnixMilli(millis)) }
