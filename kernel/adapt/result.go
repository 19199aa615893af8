package adapt

import (
	"encoding/base64"
	"encoding/json"
	"strings"

	"github.com/orbit/orbit/internal/text"
	"github.com/orbit/orbit/kernel"
)

const (
	maxText   = 64_000
	maxResult = 8 << 20
	// maxMessage leaves room for a result that comes both as text and as a value.
	maxMessage = 32 << 20
)

// A Result is what a tool returned.
type Result struct {
	// Text is the result as a model should read it: never empty, and cut to 64,000 bytes.
	Text string
	// Value is the whole result as JSON: a string, if the tool gave only text.
	Value json.RawMessage
	// Images are data: URLs.
	Images []string
}

// valueResult is the result of a tool that returns JSON.
func valueResult(value json.RawMessage) Result {
	result := Result{Value: value}
	if len(value) > 0 && value[0] == '"' {
		_ = json.Unmarshal(value, &result.Text) // it is valid JSON
	} else if string(value) != "null" {
		result.Text = string(value)
	}
	return result
}

// bounded completes a peer's result and holds it to the limits.
func (r Result) bounded() (Result, error) {
	size := max(len(r.Text), len(r.Value))
	for _, image := range r.Images {
		size += len(image)
	}
	if size > maxResult {
		return Result{}, tooLarge()
	}
	if r.Value == nil {
		r.Value, _ = json.Marshal(r.Text) // a string always encodes
	}
	if r.Text = shorten(r.Text); r.Text == "" {
		r.Text = "(no output)"
	}
	return r, nil
}

// shorten cuts between words where it can, since half a secret escapes masking.
func shorten(s string) string {
	if len(s) <= maxText {
		return s
	}
	head := text.Head(s, maxText)
	mark := strings.LastIndexByte(head, '\n')
	if end := strings.LastIndexAny(head[:mark], "\n\t ,\""); end > maxText/2 {
		return head[:end] + head[mark:]
	}
	return head
}

func tooLarge() error {
	return kernel.Errorf(CodeTooLarge, "the tool ran, but its result is over %d MiB; ask it for less", maxResult>>20)
}

func toolFailed(message string) error {
	return &kernel.Error{Code: CodeToolFailed, Message: shorten(message)}
}

// addImage attaches an image of a type that models accept, and reports whether it did.
func (r *Result) addImage(mediaType string, data []byte) bool {
	switch mediaType {
	case "image/png", "image/jpeg", "image/gif", "image/webp":
		r.Images = append(r.Images, "data:"+mediaType+";base64,"+base64.StdEncoding.EncodeToString(data))
		return true
	}
	return false
}
