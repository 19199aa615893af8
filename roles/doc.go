// Package roles holds the conversations of a run: the one session loop, and the
// prompts and decisions of the Commander, the Executor and the Watchdog.
//
// The package is pure. All that it learns or does is a call on a kernel stream,
// and a [Session] is nothing but the fold of its stream's records, so one that
// is rebuilt after a crash is the same conversation.
package roles
