package roles

import (
	"crypto/sha256"
	"encoding/hex"
	"hash"
	"io"
	"slices"

	"github.com/orbit/orbit/internal/text"
	"github.com/orbit/orbit/kernel/llm"
)

// Compaction costs the provider's prefix cache, so it starts late and frees a
// lot. The figures are percentages of the context window.
const (
	compactAbove = 80
	compactTo    = 40
)

const (
	openingLength = 2   // the system prompt and the brief, which are never compacted
	worthEliding  = 200 // bytes
)

// A conversation is the messages of a session, kept within a context window.
// Sizes are in estimated tokens.
type conversation struct {
	messages []*llm.Message
	digest   hash.Hash
	window   int
	toolSize int
	size     int
	// scale is the provider's count of tokens as a percentage of the estimate.
	scale int
	// floor is the size that the last compaction could not get below.
	floor int
	// gapMarked says that the model has been told of turns that were dropped.
	gapMarked bool
}

func (c *conversation) begin(window int, tools []llm.Tool, system, prompt string) {
	c.window, c.scale = window, 100
	for _, tool := range tools {
		c.toolSize += llm.EstimateTokens(&llm.Message{Content: tool.Description + string(tool.Parameters)})
	}
	c.replace([]*llm.Message{{Role: llm.RoleSystem, Content: system}, {Role: llm.RoleUser, Content: prompt}})
}

func (c *conversation) replace(messages []*llm.Message) {
	c.messages, c.digest, c.size = nil, sha256.New(), c.toolSize
	c.add(messages...)
}

func (c *conversation) add(messages ...*llm.Message) {
	for _, message := range messages {
		c.messages = append(c.messages, message)
		c.size += llm.EstimateTokens(message)
		_, _ = io.WriteString(c.digest, message.Role)
		_, _ = io.WriteString(c.digest, message.Content)
	}
}

// fingerprint lets a replay notice that a request would have been different.
func (c *conversation) fingerprint() string { return hex.EncodeToString(c.digest.Sum(nil)[:8]) }

// calibrate learns from the provider's count of the last request. A count below
// the estimate is ignored, since some servers drop what does not fit.
func (c *conversation) calibrate(promptTokens int) {
	c.scale = min(max(100, 100*promptTokens/c.size), 400)
}

func (c *conversation) share(percent int) int { return c.window * percent / c.scale }

func (c *conversation) fit() {
	if c.size > c.share(compactAbove) && c.size > c.floor+c.share(5) {
		c.compact()
	}
}

// shrink answers a provider's refusal of the conversation as too long, and
// reports whether there is now less of it.
func (c *conversation) shrink(limit int) bool {
	before := c.size
	if c.window = min(c.window, c.size*c.scale/100); limit > 0 {
		c.window = min(c.window, limit)
	}
	c.compact()
	return c.size < before
}

// compact frees room in three stages, each only if the last was not enough. The
// opening and what the user or the Supervisor said always stay word for word.
func (c *conversation) compact() {
	messages, size, target := slices.Clone(c.messages), c.size, c.share(compactTo)
	latest := len(messages) - 1
	for latest >= openingLength && messages[latest].Role != llm.RoleAssistant {
		latest--
	}
	rewrite := func(i int, content string) {
		changed := *messages[i]
		changed.Content, changed.Images = content, nil
		size += llm.EstimateTokens(&changed) - llm.EstimateTokens(messages[i])
		messages[i] = &changed
	}

	// The oldest results go first: a tool can give them again.
	for i := openingLength; i < latest && size > target; i++ {
		if m := messages[i]; m.Role == llm.RoleTool && len(m.Content) > worthEliding || len(m.Images) > 0 {
			rewrite(i, notice("elided", nil))
		}
	}
	// Then the oldest turns, whole, so that no call loses its result.
	if size > (target+c.share(compactAbove))/2 {
		for i := openingLength; i < latest && (size > target || messages[i].Role == llm.RoleTool); i++ {
			if messages[i].Role != llm.RoleUser {
				size -= llm.EstimateTokens(messages[i])
				messages[i] = nil
			}
		}
		if gap := slices.Index(messages, nil); gap >= 0 && !c.gapMarked {
			c.gapMarked, messages[gap] = true, &llm.Message{Role: llm.RoleUser, Content: notice("dropped", nil)}
			size += llm.EstimateTokens(messages[gap])
		}
	}
	// Last, the newest results are halved until they fit.
	for keep := 32 << 10; size > c.share(compactAbove) && keep > worthEliding; keep /= 2 {
		for i := max(latest, openingLength); i < len(messages); i++ {
			if content := messages[i].Content; messages[i].Role == llm.RoleTool && len(content) > 2*keep {
				rewrite(i, text.Head(content, keep)+"\n"+text.Tail(content, keep))
			}
		}
	}
	c.replace(slices.DeleteFunc(messages, func(m *llm.Message) bool { return m == nil }))
	c.floor = c.size
}
