package hostlink

import (
	"math/rand/v2"
	"reflect"
	"slices"
	"strconv"
	"testing"

	"github.com/orbit/orbit/kernel/llm"
)

// More conversations than slots grow, are compacted in place, and begin with one another's messages.
func TestTheHostAlwaysRebuildsTheRequest(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	shared := &llm.Message{Content: "shared"}
	conversations := make([]llm.Request, mirrorSlots+4)
	for i := range conversations {
		conversations[i] = llm.Request{Model: strconv.Itoa(i % 3), Tools: []llm.Tool{{Name: strconv.Itoa(i % 4)}}, Messages: []*llm.Message{shared}}
	}
	conversations[1].Model, conversations[1].Tools = conversations[0].Model, conversations[0].Tools

	var m mirror
	slots := map[int]llm.Request{}
	for turn := range 3000 {
		request, message := &conversations[random.IntN(len(conversations))], &llm.Message{Content: strconv.Itoa(turn)}
		switch random.IntN(10) {
		case 0:
			request.Messages[random.IntN(len(request.Messages))] = message
		case 1: // a retry
		default:
			request.Messages = append(request.Messages, message)
		}
		got := follow(slots, m.advance("lent", *request))
		if !slices.Equal(got.Messages, request.Messages) || !reflect.DeepEqual(got.Tools, request.Tools) || len(slots) > mirrorSlots {
			t.Fatalf("at turn %d the host has %+v in one of %d slots, want %+v", turn, got, len(slots), request)
		}
	}
}
