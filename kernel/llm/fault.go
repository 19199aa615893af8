package llm

import (
	"fmt"
	"strings"
	"time"
)

// A FaultKind says what went wrong, and so what can be done about it.
type FaultKind string

// The kinds of Fault.
const (
	FaultTimeout         FaultKind = "timeout"
	FaultNetwork         FaultKind = "network"
	FaultRateLimit       FaultKind = "rate_limit"
	FaultServer          FaultKind = "server"
	FaultAuth            FaultKind = "auth"
	FaultQuota           FaultKind = "quota"
	FaultBadRequest      FaultKind = "bad_request"
	FaultNotFound        FaultKind = "not_found"
	FaultEmpty           FaultKind = "empty"   // a stream with no reply in it
	FaultInvalid         FaultKind = "invalid" // a stream that cannot be read
	FaultContextOverflow FaultKind = "context_overflow"
	FaultModeration      FaultKind = "moderation"
)

// A Fault is a request that gave no reply.
type Fault struct {
	Kind    FaultKind `json:"kind"`
	Status  int       `json:"status,omitempty"`
	Message string    `json:"message"`
	// RetryAfter is the wait that the provider asked for, if it did.
	RetryAfter time.Duration `json:"retry_after,omitempty"`
	// ContextLimit is the window, in tokens, that an overflow reported.
	ContextLimit int `json:"context_limit,omitempty"`
}

func (f *Fault) Error() string {
	label := strings.ReplaceAll(string(f.Kind), "_", " ")
	if f.Status != 0 {
		label += fmt.Sprintf(", HTTP %d", f.Status)
	}
	if f.RetryAfter > 0 {
		label += fmt.Sprintf(", retry after %v", f.RetryAfter)
	}
	return fmt.Sprintf("model request failed (%s): %s", label, f.Message)
}

// Passing reports whether the same request may succeed later by itself.
func (f *Fault) Passing() bool {
	switch f.Kind {
	case FaultTimeout, FaultNetwork, FaultRateLimit, FaultServer, FaultEmpty, FaultInvalid:
		return true
	default:
		return false
	}
}
