package llm

import "time"

// An Endpoint says where a provider is and how to speak to it.
type Endpoint struct {
	// BaseURL gets /chat/completions appended unless it already ends so.
	BaseURL string
	APIKey  string
	// Dialect names a built-in profile; "" is the generic one.
	Dialect string
	// MaxTokens limits a reply's length; 0 leaves it to the provider.
	MaxTokens int
	// MaxTokensField and ThinkingFormat override those of the dialect.
	MaxTokensField string
	ThinkingFormat string
	// ExtraBody is merged into each request's top level. A nil value
	// removes a field.
	ExtraBody map[string]any
	// Headers are added to each request.
	Headers map[string]string
	// IdleTimeout bounds the wait for the next byte (default five minutes).
	// Keep-alives alone may go on for three times as long.
	IdleTimeout time.Duration
}
