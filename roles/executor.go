package roles

import "github.com/orbit/orbit/kernel"

// OpenExecutor returns the session that carries out the current step.
func OpenExecutor(stream *kernel.Stream, run Run, stallMs int64) (*Session, error) {
	return Open(stream, Spec{
		StallMs: stallMs, Replies: run.Replies,
		Role: Executor, Route: run.Routes.Executor, Capabilities: run.Allowed(run.Current().Capabilities),
		System: prompts.Render("prompts/executor.md", nil),
		Prompt: run.Briefing() + "\n\n" + prompts.Render("prompts/step.md", run),
	})
}
