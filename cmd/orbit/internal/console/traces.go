package console

import (
	"cmp"
	"net/http"
	"time"

	"github.com/orbit/orbit/controller"
	"github.com/orbit/orbit/internal/text"
)

const (
	usualPage, largestPage = 150, 1000
	// maxEventText bounds each text of an event. Its record has all of it.
	maxEventText = 16 << 10
)

// traced opens the run's journal. The controller also takes a file's name for a
// trace, so what a request says reaches it only by way of this.
func traced(serve func(call, *controller.Timeline) (any, error)) endpoint {
	return func(c call) (any, error) {
		trace, err := c.openTrace("run")
		if err != nil {
			return nil, err
		}
		defer c.closeTrace(trace)
		return serve(c, trace)
	}
}

func (c call) openTrace(parameter string) (*controller.Timeline, error) {
	return c.workspace.Timeline(c.PathValue(parameter), c.server.lastRead.Load())
}

func (c call) closeTrace(trace *controller.Timeline) {
	_ = trace.Close() // it was only read
	c.server.lastRead.Store(trace)
}

func timeline(c call, trace *controller.Timeline) (any, error) {
	query := c.URL.Query()
	before, beforeErr := number("before", query.Get("before"), 0)
	wanted, wantedErr := number("count", query.Get("count"), usualPage)
	if err := cmp.Or(beforeErr, wantedErr); err != nil {
		return nil, err
	}
	page, err := trace.Before(before, min(wanted, largestPage), query.Get("step"))
	shorten(page.Events)
	return page, err
}

func shorten(events []controller.Event) {
	for i := range events {
		e := &events[i]
		e.Title, e.Text, e.Reasoning = text.Head(e.Title, maxEventText), text.Head(e.Text, maxEventText), text.Head(e.Reasoning, maxEventText)
		for j := range e.Calls {
			e.Calls[j].Arguments = text.Head(e.Calls[j].Arguments, maxEventText)
		}
	}
}

func record(c call, trace *controller.Timeline) (any, error) {
	seq, err := number("a record's number", c.PathValue("seq"), 0)
	if err != nil {
		return nil, err
	}
	return trace.At(seq)
}

func download(c call, trace *controller.Timeline) (any, error) {
	c.response.Header().Set("Content-Type", "application/jsonl")
	c.response.Header().Set("Content-Disposition", `attachment; filename="journal.jsonl"`)
	http.ServeContent(c.response, c.Request, "", time.Time{}, trace.Content())
	return nil, nil
}

func replay(c call, trace *controller.Timeline) (any, error) {
	return c.workspace.Replay(c.Context(), trace.Path())
}

func audit(c call, trace *controller.Timeline) (any, error) {
	return c.workspace.Audit(trace.Path(), "")
}

func compare(c call, trace *controller.Timeline) (any, error) {
	other, err := c.openTrace("other")
	if err != nil {
		return nil, err
	}
	defer other.Close()
	return c.workspace.Diff(trace.Path(), other.Path())
}
