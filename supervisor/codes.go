package supervisor

// Codes that start a run's last error.
const (
	CodeAborted         = "ORBIT_ABORTED" // a signal ended the drive
	CodeStopped         = "ORBIT_STOPPED"
	CodeApproval        = "ORBIT_PLAN_APPROVAL_REQUIRED"
	CodeWorkspace       = "ORBIT_WORKSPACE_ERROR"
	CodeGuardEscalation = "ORBIT_GUARD_ESCALATION"
	CodeLoopsExhausted  = "LOOP_BUDGET_EXHAUSTED"
	CodeLoopsReserved   = "LOOP_BUDGET_RESERVED_FOR_LATER_STEPS"
	CodeCorrectionLimit = "CORRECTION_LIMIT_REACHED"
	CodeNoBrowser       = "BROWSER_CAPABILITY_UNAVAILABLE"

	codeExecutorTimeout      = "EXECUTOR_TIMEOUT"
	codeExecutorInterrupted  = "EXECUTOR_INTERRUPTED"
	codeCommanderHardTimeout = "COMMANDER_HARD_TIMEOUT"
	codeCommanderInterrupted = "COMMANDER_TIMEOUT_INTERRUPTED"
	codeCommanderTooSlow     = "COMMANDER_TIMEOUT_NEEDS_USER"
)
