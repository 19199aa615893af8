package hostlink

import (
	"context"
	"encoding/json"
	"io"
	"strings"
	"testing"

	"github.com/orbit/orbit/controller"
	"github.com/orbit/orbit/internal/runtest"
	"github.com/orbit/orbit/kernel/llm"
	"github.com/orbit/orbit/state"
)

type object = map[string]any

// A host plays the plugin's part, and lends the site's model as the provider "lent".
type host struct {
	*runtest.Site
	t       testing.TB
	session session
	// intercept, if set, sees each request for a reply, and may send something else instead.
	intercept func(id int, request llm.Request) any

	progress  string
	turnBytes []int // of each request for a reply
}

// hangUp, from intercept, closes the link.
type hangUp struct{}

func newHost(t testing.TB, script runtest.Script) *host {
	return &host{Site: runtest.New(t, script), t: t, session: session{
		ID: "one", Permission: workspaceWrite, Model: state.Route{Provider: "lent", Model: "small", ReasoningEffort: "low"},
	}}
}

type reply struct {
	Type, Method, Text string
	ID                 int
	OK                 bool
	Params, Value      json.RawMessage
}

// call serves one call, and expects each of want in the result's text.
func (h *host) call(c call, want ...string) reply {
	h.t.Helper()
	in, toOrbit := io.Pipe()
	fromOrbit, out := io.Pipe()
	defer toOrbit.Close()
	go func() { out.CloseWithError(Serve(h.t.Context(), controller.Options{}, in, out)) }()
	send := func(value any) { _ = json.NewEncoder(toOrbit).Encode(value) }
	c.Protocol, c.Dir, c.Session = Protocol, h.Dir, h.session
	send(c)

	slots := map[int]llm.Request{}
	for lines := json.NewDecoder(fromOrbit); ; {
		var m reply
		if err := lines.Decode(&m); err != nil {
			h.t.Fatal(err)
		}
		switch m.Type {
		case "progress":
			h.progress += m.Text
		case "ask":
			if answer := h.answer(m, slots); answer == (hangUp{}) {
				toOrbit.Close()
			} else {
				send(answer)
			}
		case "result":
			holds(h.t, m.Text, want...)
			return m
		}
	}
}

func (h *host) answer(m reply, slots map[int]llm.Request) any {
	var params continuation
	if err := json.Unmarshal(m.Params, &params); err != nil {
		h.t.Fatal(err)
	}
	switch {
	case m.Method == "search":
		return answerWith(m.ID, []object{{"title": "Forty-two", "url": "https://example.com/42"}})
	case m.Method == "describe" && params.Provider == "lent":
		return answerWith(m.ID, catalogueEntry{Models: []string{"small", "big"}, Efforts: []string{"low", "high"}, ContextWindow: 1_000_000})
	case m.Method == "describe":
		return answerWith(m.ID, nil)
	}
	h.turnBytes = append(h.turnBytes, len(m.Params))
	request := follow(slots, params)
	if h.intercept != nil {
		if instead := h.intercept(m.ID, request); instead != nil {
			return instead
		}
	}
	got, err := h.Model.Client().Complete(context.Background(), request)
	if err != nil {
		h.t.Fatal(err)
	}
	return answerWith(m.ID, completion{Message: got.Message, Usage: got.Usage})
}

func answerWith(id int, value any) *object {
	return &object{"type": "answer", "id": id, "value": value}
}

// follow is the host's half of the mirror.
func follow(slots map[int]llm.Request, next continuation) llm.Request {
	request := slots[next.Slot]
	if next.Keep == 0 {
		request = llm.Request{Tools: next.Tools}
	}
	request.Model, request.Effort = next.Model, next.Effort
	request.Messages = append(request.Messages[:next.Keep], next.Messages...)
	slots[next.Slot] = request
	return request
}

func (h *host) chat(name, text string, want ...string) reply {
	h.t.Helper()
	return h.call(call{Method: "chat", Name: name, Text: text}, want...)
}

func (h *host) tool(input string, want ...string) reply {
	h.t.Helper()
	return h.call(call{Method: "controller", Input: json.RawMessage(input)}, want...)
}

// run returns the workspace's run, once it has replayed without the host.
func (h *host) run() *state.State {
	h.t.Helper()
	c, err := controller.New(controller.Options{Dir: h.Dir})
	if err != nil {
		h.t.Fatal(err)
	}
	if replay, err := c.Replay(h.t.Context(), ""); err != nil || !replay.OK {
		h.t.Fatalf("replay = %+v, %v", replay, err)
	}
	return c.Status().Data
}

func holds(t testing.TB, text string, want ...string) {
	t.Helper()
	for _, words := range want {
		if !strings.Contains(text, words) {
			t.Fatalf("%q is not in:\n%s", words, text)
		}
	}
}
