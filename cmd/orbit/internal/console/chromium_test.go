package console

import (
	"context"
	"encoding/json"
	"fmt"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/orbit/orbit/internal/testenv"
)

// A tab is a page in a real Chromium, used with the mouse and the keyboard.
type tab struct {
	client
	ctx context.Context
}

// openTab starts a browser that can resolve no name. An exception, or anything
// that the page's policy refuses, fails the test.
func openTab(c client) tab {
	t, home := c.t, must(os.MkdirTemp("", "chromium"))
	allocator, release := chromedp.NewExecAllocator(context.Background(), append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(testenv.Need(t, "chromium")), chromedp.NoSandbox, chromedp.DisableGPU, chromedp.WindowSize(1360, 900),
		chromedp.Env("HOME="+home), chromedp.WSURLReadTimeout(patience), chromedp.Flag("accept-lang", "en"), chromedp.Flag("no-proxy-server", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"), chromedp.Flag("force-prefers-reduced-motion", true))...)
	ctx, closeTab := chromedp.NewContext(allocator)
	if err := chromedp.Do(ctx); err != nil {
		t.Fatal(err)
	}
	messages, heard := chromedp.Console(ctx), make(chan struct{})
	go func() {
		defer close(heard)
		for message, err := range messages {
			if err != nil {
				return
			}
			// Chromium logs each refusal of the API, and some tests ask for one.
			if message.IsException() || message.Type == chromedp.ConsoleError && !strings.Contains(message.URL, "/api/") {
				t.Errorf("the page reported: %s (%s)", message.Text, message.URL)
			}
		}
	}()
	t.Cleanup(func() {
		closeTab()
		release()
		<-heard
		_ = os.RemoveAll(home) // a helper process may still be writing to it
	})
	return tab{c, ctx}
}

func signedIn(c client) tab {
	p := openTab(c)
	p.do(chromedp.Navigate(c.base + "/?token=" + token))
	p.see("h1", "Runs")
	return p
}

func (p tab) do(steps ...chromedp.Action[chromedp.Void]) {
	p.t.Helper()
	ctx, cancel := context.WithTimeout(p.ctx, patience)
	defer cancel()
	if err := chromedp.Do(ctx, steps...); err != nil {
		p.t.Fatal(err)
	}
}

func evaluate[T any](p tab, format string, args ...any) T {
	p.t.Helper()
	for i := range args {
		args[i] = must(json.Marshal(args[i]))
	}
	value, err := chromedp.Run(p.ctx, chromedp.Evaluate[T](fmt.Sprintf(format, args...), chromedp.EvalAwaitPromise))
	if err != nil {
		p.t.Fatal(err)
	}
	return value
}

// until waits for an expression to hold.
func (p tab) until(format string, args ...any) {
	p.t.Helper()
	for deadline := time.Now().Add(patience); !evaluate[bool](p, "!!("+format+")", append([]any{}, args...)...); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			p.t.Fatalf("gave up waiting for %s with %q. The page says:\n%s", format, args, evaluate[string](p, "document.body.innerText"))
		}
	}
}

const visible = `[...document.querySelectorAll(%s)].find((e) => e.checkVisibility() && e.textContent.includes(%s))`

// see waits for a visible element that holds some words.
func (p tab) see(selector, words string) {
	p.t.Helper()
	p.until(visible, selector, words)
}

func (p tab) gone(selector string) {
	p.t.Helper()
	p.until("!"+visible, selector, "")
}

// click presses the mouse on such an element, and again if a live update moved it from under the pointer.
func (p tab) click(selector, words string) {
	p.t.Helper()
	eventually(p.t, "a click on "+selector+" "+words, func() bool {
		p.see(selector, words)
		at := evaluate[[]float64](p, `((e) => {
			e?.scrollIntoView({ block: "center" });
			const box = e?.getBoundingClientRect();
			window.clicked = false;
			e?.addEventListener("click", () => window.clicked = true);
			return box ? [box.x + box.width / 2, box.y + box.height / 2] : [0, 0];
		})(`+visible+`)`, selector, words)
		p.do(chromedp.MouseClickXY(at[0], at[1]))
		return evaluate[bool](p, "window.clicked")
	})
}

// enter types over what a field holds.
func (p tab) enter(name, words string) {
	p.t.Helper()
	p.click("[name="+name+"]", "")
	evaluate[bool](p, "document.activeElement.select(), true")
	p.do(chromedp.KeyEvent(words))
}

// visit goes to the place that pairs of names and values describe.
func (p tab) visit(place ...string) {
	query := url.Values{}
	for i := 0; i < len(place); i += 2 {
		query.Set(place[i], place[i+1])
	}
	evaluate[bool](p, `new Promise((done) => {
		addEventListener("hashchange", () => done(true), { once: true });
		location.hash = %s + "&visit=" + Date.now();
	})`, query.Encode())
}
