package roles

import (
	"embed"
	"io/fs"
	"strings"

	"github.com/orbit/orbit/internal/prompt"
	"github.com/orbit/orbit/state"
)

//go:embed prompts
var promptFiles embed.FS

var prompts = prompt.NewSet(promptFiles, "prompts/parts.md")

// Prompts are the texts that the roles are given, for a run's fingerprint.
func Prompts() fs.FS { return promptFiles }

// notice renders one of the short messages that enter a conversation midway.
func notice(name string, data any) string { return prompts.Part("prompts/notices.md", name, data) }

// What the Supervisor may have to tell a child that it continues.
const (
	TellResume       = "resume"        // data: why it was interrupted
	TellReply        = "reply"         // data: the user's words
	TellBlocked      = "blocked"       // the first denial
	TellBlockedAgain = "blocked_again" // data: the Watchdog's instruction, if any
)

// Tell words a message from the Supervisor to the Executor.
func Tell(kind, data string) string { return notice(kind, strings.TrimSpace(data)) }

// A Run is what every role is told of the run.
type Run struct {
	*state.State
	Instructions string            // the project's AGENTS.md
	Capabilities []string          // those that a step can be given
	Adapters     map[string]string // a line on what each of those that is an adapter offers
}

// Briefing is the goal, constraints, instructions and replies, word for word.
// It opens every conversation, which also keeps the provider's cache warm.
func (r Run) Briefing() string { return prompts.Part("prompts/parts.md", "briefing", r) }
