package browser

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"

	"github.com/orbit/orbit/internal/text"
)

const (
	maxNotes = 20
	// A page has settled once it has asked for nothing for quietPeriod. One that
	// polls or streams never does, so its requests get requestPatience at most.
	quietPeriod     = 100 * time.Millisecond
	requestPatience = 2 * time.Second
)

// events follows what a page does by itself.
type events struct {
	mu       sync.Mutex
	notes    []string // for the model, each once
	overflow bool
	loading  bool
	status   int64 // of the latest document
	requests map[network.RequestID]bool
	active   time.Time
}

func newEvents() *events { return &events{requests: map[network.RequestID]bool{}} }

func (e *events) watch(ctx context.Context) error {
	messages := chromedp.Console(ctx)
	if err := chromedp.Listen(ctx, func(event any) { e.observe(ctx, event) }); err != nil {
		return err
	}
	go func() {
		for message, err := range messages {
			if err != nil {
				return
			}
			if isFault(message) {
				e.note("Console error: " + text.Line(message.Text, 300) + " " + text.Line(message.URL, 150))
			}
		}
	}()
	return nil
}

// isFault leaves out the icon that Chromium asks every site for.
func isFault(message chromedp.ConsoleMessage) bool {
	return (message.Type == chromedp.ConsoleError || message.IsException()) && !strings.HasSuffix(message.URL, "/favicon.ico")
}

func (e *events) observe(ctx context.Context, event any) {
	switch event := event.(type) {
	case *page.EventJavascriptDialogOpening:
		e.note(fmt.Sprintf("Accepted a dialog (%s): %s", event.Type, text.Line(event.Message, 300)))
		// The page is frozen until this is answered, and a listener must not wait.
		go func() {
			_, _ = chromedp.Call(ctx, page.HandleJavaScriptDialog, page.HandleJavaScriptDialogParams{Accept: true, PromptText: event.DefaultPrompt})
		}()
	case *page.EventWindowOpen:
		e.note("The page opened another window; to see it, open " + text.Line(event.URL, 300))
	default:
		e.track(cdp.FrameID(chromedp.FromContext(ctx).Target.TargetID), event)
	}
}

func (e *events) track(top cdp.FrameID, event any) {
	e.mu.Lock()
	defer e.mu.Unlock()
	switch event := event.(type) {
	case *page.EventFrameStartedLoading:
		e.loading = e.loading || event.FrameID == top
	case *page.EventDomContentEventFired:
		e.loading = false
	case *page.EventFrameStoppedLoading:
		e.loading = e.loading && event.FrameID != top
	case *network.EventRequestWillBeSent:
		e.requests[event.RequestID] = true
	case *network.EventResponseReceived:
		if event.Type == network.ResourceTypeDocument && event.FrameID == top {
			e.status = event.Response.Status
		}
	case *network.EventLoadingFinished:
		delete(e.requests, event.RequestID)
	case *network.EventLoadingFailed:
		delete(e.requests, event.RequestID)
	default:
		return
	}
	e.active = time.Now()
}

func (e *events) note(line string) {
	e.mu.Lock()
	defer e.mu.Unlock()
	switch {
	case slices.Contains(e.notes, line):
	case len(e.notes) == maxNotes:
		e.overflow = true
	default:
		e.notes = append(e.notes, line)
	}
}

// drain returns the notes since it was last called.
func (e *events) drain() []string {
	e.mu.Lock()
	defer e.mu.Unlock()
	notes := e.notes
	if e.overflow {
		notes = append(notes, fmt.Sprintf("[Only the first %d messages are shown.]", maxNotes))
	}
	e.notes, e.overflow = nil, false
	return notes
}

func (e *events) documentStatus() int64 {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.status
}

// settle waits for what an action set off: a new document, and the requests
// that fill it.
func (e *events) settle(ctx context.Context) error {
	since := time.Now()
	return poll(ctx, func() (bool, error) {
		e.mu.Lock()
		defer e.mu.Unlock()
		if e.loading {
			since = time.Now()
			return false, nil
		}
		if time.Since(since) > requestPatience {
			clear(e.requests) // so that a stream delays one step, not each
			return true, nil
		}
		return len(e.requests) == 0 && min(time.Since(since), time.Since(e.active)) >= quietPeriod, nil
	})
}

// poll asks until done says yes or fails, or ctx ends.
func poll(ctx context.Context, done func() (bool, error)) error {
	for {
		if yes, err := done(); yes || err != nil {
			return err
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(25 * time.Millisecond):
		}
	}
}
