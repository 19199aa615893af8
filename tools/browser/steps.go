package browser

import (
	"cmp"
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"time"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/orbit/orbit/internal/text"
	"github.com/orbit/orbit/tools"
)

const (
	defaultWait = 5 * time.Second
	longestWait = 2 * time.Minute
	// loadTimeout is what a step has beyond its wait, for the page to load or answer.
	loadTimeout  = 30 * time.Second
	retryPause   = 250 * time.Millisecond
	maxKeys      = 1000
	snapshotSize = 20_000
)

//go:embed page.js
var pageScript string

type step struct {
	Action       string `json:"action" enum:"open click fill type select wait assertText assertUrl screenshot snapshot"`
	URL          string `json:"url,omitempty"`
	Selector     string `json:"selector,omitempty"`
	Text         string `json:"text,omitempty"`
	Value        string `json:"value,omitempty"`
	Milliseconds int    `json:"milliseconds,omitempty"`
}

func isWeb(address string) bool {
	parsed, err := url.Parse(address)
	return err == nil && (parsed.Scheme == "http" || parsed.Scheme == "https") && parsed.Host != ""
}

func (s step) validate() error {
	content := cmp.Or(s.Text, s.Value)
	switch {
	case s.Action == "open" && !isWeb(s.URL):
		return errors.New("needs a url that starts with http:// or https://; to see a local file, serve its folder in a background job")
	case s.Selector == "" && (s.Action == "click" || s.Action == "fill" || s.Action == "select"):
		return errors.New("needs a selector")
	case content == "" && (s.Action == "type" || s.Action == "assertText"):
		return errors.New("needs a text")
	case s.Action == "type" && len(content) > maxKeys:
		return fmt.Errorf("takes %d bytes at most; use fill", maxKeys)
	case s.Action == "assertUrl" && s.URL == "":
		return errors.New("needs a url")
	case s.Action == "wait" && s == step{Action: "wait"}:
		return errors.New("needs a selector, text, url or milliseconds")
	}
	return nil
}

func (s step) patience() time.Duration {
	return min(cmp.Or(time.Duration(s.Milliseconds)*time.Millisecond, defaultWait), longestWait)
}

// do performs a step and waits for what it sets off.
func (t *tab) do(ctx context.Context, s step) (tools.Result, error) {
	ctx, cancel := context.WithTimeout(ctx, s.patience()+loadTimeout)
	defer cancel()
	s.Text = cmp.Or(s.Text, s.Value)
	result, err := t.dispatch(ctx, s)
	if errors.Is(err, context.DeadlineExceeded) {
		t.stopLoading()
		return result, errors.New("the page did not load or answer in time")
	}
	return result, err
}

func (t *tab) dispatch(ctx context.Context, s step) (tools.Result, error) {
	switch s.Action {
	case "snapshot":
		found, err := ask(ctx, s)
		return tools.Result{Text: found.snapshot()}, err
	case "screenshot":
		if _, err := ask(ctx, s); err != nil {
			return tools.Result{}, err
		}
		image, err := chromedp.Run(ctx, chromedp.CaptureScreenshot())
		if err != nil {
			return tools.Result{}, err
		}
		return tools.ImageResult("of the page", image)
	case "wait", "assertText", "assertUrl":
		if s.Selector+s.Text+s.URL == "" {
			return tools.Result{Text: "ok"}, chromedp.Do(ctx, chromedp.Sleep(s.patience()))
		}
		_, err := ask(ctx, s)
		return tools.Result{Text: "ok"}, err
	}

	before, err := act(ctx, s)
	if err == nil {
		err = t.events.settle(ctx)
	}
	if err != nil {
		return tools.Result{}, err
	}
	after, err := ask(ctx, step{Action: "look"})
	if err != nil || after.URL == before {
		return tools.Result{Text: "ok"}, err
	}
	return tools.Result{Text: fmt.Sprintf("at %s (HTTP %d)", after.heading(), t.events.documentStatus())}, nil
}

// act changes the page, through real input events where a person would. It
// returns the address at which it did so.
func act(ctx context.Context, s step) (address string, err error) {
	if s.Action == "open" {
		return "", open(ctx, s)
	}
	found, err := ask(ctx, s)
	switch {
	case err != nil:
	case s.Action == "click":
		err = chromedp.Do(ctx, chromedp.MouseEvent(input.DispatchMouseEventTypeMouseMoved, found.X, found.Y), chromedp.MouseClickXY(found.X, found.Y))
	case s.Action == "type":
		err = chromedp.Do(ctx, chromedp.KeyEvent(strings.ReplaceAll(s.Text, "\n", kb.Enter)))
	case found.Selected && s.Text == "":
		err = chromedp.Do(ctx, chromedp.KeyEvent(kb.Delete))
	case found.Selected:
		_, err = chromedp.Call(ctx, input.InsertText, input.InsertTextParams{Text: s.Text})
	}
	return found.URL, err
}

// open waits for a server that is not listening yet, as one just started in the
// background often is not.
func open(ctx context.Context, s step) error {
	deadline := time.Now().Add(s.patience())
	return poll(ctx, func() (bool, error) {
		opened, err := chromedp.Call(ctx, page.Navigate, page.NavigateParams{URL: s.URL})
		switch {
		case err != nil || opened.ErrorText == "":
			return true, err
		case opened.ErrorText == "net::ERR_CONNECTION_REFUSED" && time.Now().Before(deadline):
			return false, chromedp.Do(ctx, chromedp.Sleep(retryPause))
		}
		return true, fmt.Errorf("the page did not load: %s", opened.ErrorText)
	})
}

// An answer is what page.js returns.
type answer struct {
	URL, Title string
	// Problem says why the step cannot be done; waiting may help unless Final is set.
	Problem string
	Final   bool
	// X and Y are where to click. Selected says that a field's content is
	// selected, ready to be typed over.
	X, Y     float64
	Selected bool
	// Text and Controls make a snapshot.
	Text     string
	Controls []string
}

// ask runs the page's part of a step until it succeeds or the step's wait is over.
func ask(ctx context.Context, s step) (answer, error) {
	argument, err := json.Marshal(s) // JSON is JavaScript, so a model's text stays text
	if err != nil {
		return answer{}, err
	}
	var got answer
	deadline := time.Now().Add(s.patience())
	err = poll(ctx, func() (bool, error) {
		raw, err := chromedp.Run(ctx, chromedp.Evaluate[[]byte](fmt.Sprintf("(%s)(%s)", pageScript, argument)))
		if got = (answer{}); err == nil {
			err = json.Unmarshal(raw, &got)
		}
		if err == nil && got.Problem != "" {
			err = errors.New(got.Problem)
		}
		// Evaluating also fails for a moment while one document replaces another.
		if err == nil || got.Final || time.Now().After(deadline) {
			return true, err
		}
		return false, nil
	})
	return got, err
}

func (a answer) heading() string {
	return fmt.Sprintf("%s %q", text.Line(a.URL, 500), text.Line(a.Title, 200))
}

func (a answer) snapshot() string {
	parts := []string{a.heading(), text.Head(cmp.Or(a.Text, "(no text)"), snapshotSize)}
	controls := strings.Join(a.Controls, "\n")
	if controls != "" {
		parts = append(parts, "Controls, as selector | description:", text.Head(controls, snapshotSize/2))
	}
	if len(a.Text) > snapshotSize || len(controls) > snapshotSize/2 {
		parts = append(parts, "[Give snapshot a selector to see one part of the page.]")
	}
	return strings.Join(parts, "\n")
}

// stopLoading gives up a navigation, during which the page answers nothing.
func (t *tab) stopLoading() {
	ctx, cancel := context.WithTimeout(t.ctx, defaultWait)
	defer cancel()
	_ = chromedp.Do(ctx, chromedp.Stop()) // if this fails, so does responds
}

func (t *tab) responds() bool {
	ctx, cancel := context.WithTimeout(t.ctx, defaultWait)
	defer cancel()
	_, err := chromedp.Run(ctx, chromedp.Evaluate[int]("1"))
	return err == nil
}
