package state

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// fields is State without its methods.
type fields State

var knownKeys = sync.OnceValue(func() (keys []string) {
	for _, field := range reflect.VisibleFields(reflect.TypeFor[State]()) {
		if key, _, _ := strings.Cut(field.Tag.Get("json"), ","); key != "" {
			keys = append(keys, key)
		}
	}
	return keys
})

// MarshalJSON writes back any keys that another program added.
func (s *State) MarshalJSON() ([]byte, error) {
	var buffer bytes.Buffer
	encoder := json.NewEncoder(&buffer)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode((*fields)(s)); err != nil {
		return nil, err
	}
	buffer.Truncate(buffer.Len() - len("}\n"))
	for _, key := range slices.Sorted(maps.Keys(s.unknown)) {
		buffer.WriteByte(',')
		if err := encoder.Encode(key); err != nil {
			return nil, err
		}
		buffer.WriteByte(':')
		buffer.Write(s.unknown[key])
	}
	return append(buffer.Bytes(), '}'), nil
}

// UnmarshalJSON keeps the keys that it does not know.
func (s *State) UnmarshalJSON(data []byte) error {
	if err := json.Unmarshal(data, (*fields)(s)); err != nil {
		return err
	}
	err := json.Unmarshal(data, &s.unknown)
	// Keys are matched as encoding/json matches them. One that it takes for a
	// field would otherwise be written back, and override that field for good.
	maps.DeleteFunc(s.unknown, func(key string, _ json.RawMessage) bool {
		return slices.ContainsFunc(knownKeys(), func(known string) bool { return strings.EqualFold(known, key) })
	})
	return err
}

// Codes of the errors that reading a state can give.
const (
	CodeInvalid     = "ORBIT_STATE_INVALID"
	CodeUnsupported = "ORBIT_STATE_SCHEMA_UNSUPPORTED"
)

// An Error says why a state cannot be used.
type Error struct{ Code, Reason string }

func (e *Error) Error() string { return e.Code + ": " + e.Reason }

// Parse reads and validates a state of schema 2 or 3. It fails with an [*Error].
func Parse(data []byte) (*State, error) {
	s := new(State)
	err := json.Unmarshal(data, s)
	if s.SchemaVersion > SchemaVersion {
		return nil, &Error{CodeUnsupported, fmt.Sprintf("it has schema %d, and this Orbit reads 2 and %d", s.SchemaVersion, SchemaVersion)}
	}
	if err == nil {
		err = s.validate()
	}
	if err != nil {
		return nil, &Error{CodeInvalid, explain(err, data)}
	}
	s.derive()
	return s, nil
}

// explain words an error for somebody who will mend the file.
func explain(err error, data []byte) string {
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return fmt.Sprintf("line %d: %v", 1+bytes.Count(data[:syntax.Offset], []byte("\n")), syntax)
	}
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return fmt.Sprintf("%s cannot be a JSON %s", cmp.Or(wrong.Field, "the state"), wrong.Value)
	}
	return err.Error()
}

var (
	runIDPattern  = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^\w[\w.-]*$`) })
	stepIDPattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^P\d{1,9}(-\d{1,9})?$`) })
)

// ValidRunID reports whether id can name a run, and so a folder.
func ValidRunID(id string) bool { return len(id) <= 120 && runIDPattern().MatchString(id) }

// ValidStepID reports whether id has the form P1 or P1-2.
func ValidStepID(id string) bool { return stepIDPattern().MatchString(id) }

func (s *State) validate() error {
	switch {
	case s.SchemaVersion < 2:
		return fmt.Errorf("schema_version is %d, not 2 or %d", s.SchemaVersion, SchemaVersion)
	case !ValidRunID(s.RunID):
		return fmt.Errorf("run_id %q is not made of letters, digits and _ . -", s.RunID)
	case s.Revision < 0 || s.Revision > maxRevision:
		return fmt.Errorf("state_revision is %d, which cannot go on rising", s.Revision)
	case statuses[s.Phase] == "":
		return fmt.Errorf("the phase %q is unknown", s.Phase)
	case s.Loop.Used < 0 || s.Loop.Max < 1 || s.Loop.Max > MaxLoops:
		return fmt.Errorf("loop has used %d of %d, and the most is %d", s.Loop.Used, s.Loop.Max, MaxLoops)
	case s.Pause != nil && !s.Pause.Phase.Running():
		return fmt.Errorf("a pause cannot go on in the phase %q", s.Pause.Phase)
	case s.MoAPolicy != nil && len(s.MoAPolicy.Candidates) > 4:
		return fmt.Errorf("moa_policy has %d candidates, and the most is 4", len(s.MoAPolicy.Candidates))
	case s.MoAPolicy == nil && (slices.ContainsFunc(s.Plan.Steps, Step.Mixed) || s.Correction != nil && s.Correction.Step.Mixed()):
		return errors.New("a step is MOA, but there is no moa_policy")
	}
	seen := map[string]bool{}
	for _, step := range s.Plan.Steps {
		if !ValidStepID(step.ID) || seen[step.ID] {
			return fmt.Errorf("the step id %q is repeated, or not like P1 or P1-2", step.ID)
		}
		seen[step.ID] = true
	}
	return nil
}

// MaxLoops is the largest loop budget.
const MaxLoops = 10

const maxRevision = math.MaxInt / 2
