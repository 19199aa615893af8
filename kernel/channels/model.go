package channels

import (
	"context"
	"fmt"
	"time"

	"github.com/orbit/orbit/kernel"
	"github.com/orbit/orbit/kernel/llm"
)

// modelTimeout leaves room for a slow reply and its retries.
const modelTimeout = 10 * time.Minute

// Model gives access to the named model, one prompt at a time:
//
//	chatRound(prompt) the reply's text
//
// For a server, pass llm.Retrying(llm.New(endpoint)).
func Model(model llm.Model, name string) kernel.Channel {
	chat := func(ctx context.Context, request kernel.Request) (any, error) {
		var prompt string
		if err := request.Positional(1, &prompt); err != nil {
			return nil, err
		}
		reply, err := model.Complete(ctx, llm.Request{Model: name, Messages: []*llm.Message{{Role: llm.RoleUser, Content: prompt}}})
		if err == nil && reply.Defect != "" {
			err = fmt.Errorf("the model's reply is unusable (%s): ask again", reply.Defect)
		}
		return reply.Message.Content, err
	}
	return kernel.Channel{Name: ModelName, Methods: map[string]kernel.Method{
		"chatRound": {Run: chat, Effect: kernel.Counted, Timeout: modelTimeout},
	}}
}

// Mock is a model that needs no server. It echoes the last message after "[mock] ".
type Mock struct{}

// Complete implements [llm.Model].
func (Mock) Complete(_ context.Context, request llm.Request) (llm.Reply, error) {
	reply := llm.Message{Role: llm.RoleAssistant, Content: "[mock] "}
	if n := len(request.Messages); n > 0 {
		reply.Content += request.Messages[n-1].Content
	}
	return llm.Reply{Message: reply}, nil
}
