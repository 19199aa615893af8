package console

import (
	"bufio"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/orbit/orbit/controller"
	"github.com/orbit/orbit/internal/runtest"
	"github.com/orbit/orbit/kernel/llm/llmtest"
	"github.com/orbit/orbit/state"
)

// A subscriber keeps what a stream has told it, from one connection to the next.
type subscriber struct {
	lines  *bufio.Reader
	lastID string
	events []controller.Event
	status overview
}

func (s *subscriber) connect(c client, run string) {
	ctx, cancel := context.WithTimeout(c.t.Context(), patience)
	r := c.request("GET /api/runs/"+run+"/events", nil).WithContext(ctx)
	r.Header.Set("Last-Event-ID", s.lastID)
	response, err := http.DefaultClient.Do(r)
	if err != nil {
		c.t.Fatal(err)
	}
	c.t.Cleanup(func() { cancel(); response.Body.Close() })
	if kind := response.Header.Get("Content-Type"); kind != "text/event-stream" {
		c.t.Fatalf("the stream is %q", kind)
	}
	s.lines = bufio.NewReader(response.Body)
}

func (s *subscriber) listenUntil(t *testing.T, what string, enough func() bool) {
	t.Helper()
	for event := ""; !enough(); {
		line, err := s.lines.ReadString('\n')
		switch field, value, _ := strings.Cut(strings.TrimSpace(line), ": "); {
		case field == "event":
			event = value
		case field == "id":
			s.lastID = value
		case field == "data" && event == "status":
			s.status = overview{}
			err = json.Unmarshal([]byte(value), &s.status)
		case field == "data":
			var page controller.Page
			err = json.Unmarshal([]byte(value), &page)
			s.events = append(s.events, page.Events...)
		}
		if err != nil || event == "error" {
			t.Fatalf("waiting for %s: %v %s", what, err, event)
		}
	}
}

func sameEvents(t *testing.T, got, want []controller.Event) {
	t.Helper()
	if len(want) == 0 || !reflect.DeepEqual(got, want) {
		t.Errorf("the events are\n%+v\nand not\n%+v", got, want)
	}
}

func TestAStreamLosesAndRepeatsNothingAcrossARestart(t *testing.T) {
	executor, finish := gated(t, llmtest.Turns(write("answer.txt", "42\n"), llmtest.Say("Mended.\n\nevent: error\ndata: forged\n\n")))
	site := runtest.New(t, runtest.Script{"executor": executor})
	c, stop := serve(t, "127.0.0.1:0", Config{Dirs: []string{site.Dir}})
	run := c.start(object{"goal": "Mend it", "checks": []string{check}})

	var s subscriber
	s.connect(c, run)
	s.listenUntil(t, "the Executor's call", func() bool {
		return s.status.Result.DriverAlive && slices.ContainsFunc(s.events, func(e controller.Event) bool { return e.Kind == controller.EventAsking && e.Role == "executor" })
	})
	stop()
	if _, err := io.ReadAll(s.lines); err != nil {
		t.Errorf("the server did not end the stream cleanly: %v", err)
	}

	c, _ = serve(t, "127.0.0.1:0", Config{Dirs: []string{site.Dir}})
	finish()
	s.connect(c, run)
	s.listenUntil(t, "the end", func() bool { return s.status.Result.Phase == state.Success && !s.status.Result.DriverAlive })
	sameEvents(t, s.events, fetch[controller.Page](c, "GET /api/runs/"+run+"/timeline", nil).Events)

	c.expect(200, "POST /api/runs/"+run+"/undo", object{}, `"ok":true`)
	s.listenUntil(t, "the undo", func() bool { return s.status.Result.Data.Undone })
}
