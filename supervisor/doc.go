// Package supervisor holds the control flow of a run.
//
// The rules are pure: [Apply] takes a state and an [Event] to the next state,
// and [Next] says what that state calls for. [Drive] is the loop around them.
// It performs each action through the kernel gateway and touches nothing
// itself, so the same loop runs, resumes and replays.
package supervisor
