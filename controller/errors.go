package controller

import (
	"errors"
	"fmt"
)

// Codes of refusals. Those of a run are in packages supervisor and roles, and
// those of settings and state files in theirs.
const (
	CodeUsage            = "ORBIT_USAGE"
	CodeWorkspaceMissing = "ORBIT_WORKSPACE_NOT_FOUND"
	CodeGoalRequired     = "ORBIT_GOAL_REQUIRED"
	CodeRunNotFound      = "ORBIT_RUN_NOT_FOUND"
	CodeActiveRun        = "ORBIT_ACTIVE_RUN_EXISTS"
	CodeDriverConflict   = "ORBIT_MUTATION_DRIVER_CONFLICT"
	CodeAwaitingUser     = "ORBIT_AWAITING_USER"
	CodeOtherSession     = "ORBIT_NEEDS_USER_OTHER_SESSION"
	CodeOwnerUnknown     = "ORBIT_NEEDS_USER_OWNER_UNKNOWN"
	CodeLoopBudget       = "ORBIT_LOOP_BUDGET_INVALID"
	CodeJournal          = "ORBIT_JOURNAL_INVALID"
	CodeStorage          = "ORBIT_STORAGE_FAILED"
	CodeUndoConflict     = "ORBIT_UNDO_CONFLICT"
)

// An Error is a refusal. Its message names the cause and the remedy.
type Error struct{ Code, Message string }

func (e *Error) Error() string { return e.Code + ": " + e.Message }

func refuse(code, format string, args ...any) error {
	return &Error{code, fmt.Sprintf(format, args...)}
}

func errNoRun() error {
	return refuse(CodeRunNotFound, "this folder has no run; start one with: orbit run GOAL")
}

func isCode(err error, code string) bool {
	refusal, ok := errors.AsType[*Error](err)
	return ok && refusal.Code == code
}
