// Package kernel is one door for every effect of an agent.
//
// A program makes each call to the outside world on a [Stream] of a [Gateway].
// The gateway runs the call on a [Channel], masks the result and appends a
// hash-chained [Record] to a [Journal]. Given those records back, the same
// gateway serves them instead of running anything, which is how a program
// resumes after a crash and how it is replayed.
//
// A call fails in one of two ways. An [*Error] is an outcome like any other:
// it is recorded, and comes back on replay. Any other error means that the
// gateway cannot go on (the journal failed, the recording ended, or the
// program drifted from it), and the caller should unwind.
//
// A call that names a [Plugin] is also governed: it must fit that plugin's
// [Pact], and the limits of the gateway's [Tier]. The [Decision] is recorded
// with it. [Audit], [Diff], [Reconcile] and [Prune] work on journals alone.
package kernel
