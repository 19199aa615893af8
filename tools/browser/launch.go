package browser

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	cdpbrowser "github.com/chromedp/cdproto/browser"
	"github.com/chromedp/cdproto/target"
	"github.com/chromedp/chromedp"

	"github.com/orbit/orbit/internal/sandbox"
	"github.com/orbit/orbit/internal/text"
)

const (
	launchTimeout = time.Minute
	width, height = 1280, 800
)

// launcher runs the browser with a new home and profile in the sandbox's own
// temporary folder, which only a process inside can make.
const launcher = `home=$(mktemp -d) || exit
trap 'rm -rf "$home"' EXIT
trap : TERM
HOME=$home XDG_CONFIG_HOME=$home XDG_CACHE_HOME=$home XDG_DATA_HOME=$home "$@" --user-data-dir="$home/profile"`

func flags(level sandbox.Level) []string {
	list := []string{
		"--headless", "--remote-debugging-pipe", // a pipe: no port for other programs to find
		"--no-first-run", "--no-default-browser-check", "--disable-extensions", "--disable-default-apps", "--disable-sync",
		"--disable-gpu", "--disable-dev-shm-usage", "--disable-breakpad", "--password-store=basic", "--use-mock-keychain",
		"--disable-background-timer-throttling", "--disable-renderer-backgrounding", "--disable-backgrounding-occluded-windows",
		"--disable-background-networking", "--disable-component-update", "--disable-domain-reliability", "--no-pings",
		"--disable-features=AutofillServerCommunication,DnsOverHttpsUpgrade,MediaRouter,OptimizationHints,Translate,NetworkTimeServiceQuerying",
		// No list of switches stops all of Chromium's own traffic, so that goes to a
		// proxy whose name never resolves. Pages live in a context with its own route.
		"--proxy-server=nowhere.invalid", "--host-resolver-rules=MAP nowhere.invalid ~NOTFOUND",
	}
	// Chromium's sandbox refuses root, and cannot be set up inside Orbit's.
	if os.Geteuid() == 0 || level != sandbox.None {
		list = append(list, "--no-sandbox")
	}
	return list
}

// pageRoute sends pages' requests through the user's proxy, if there is one.
func pageRoute(params *target.CreateBrowserContextParams) {
	proxy := cmp.Or(os.Getenv("HTTPS_PROXY"), os.Getenv("https_proxy"))
	params.ProxyServer = cmp.Or(strings.TrimSuffix(proxy, "/"), "direct://")
	params.ProxyBypassList = cmp.Or(os.Getenv("NO_PROXY"), os.Getenv("no_proxy"))
}

// A tab is the one page of a running browser.
type tab struct {
	ctx    context.Context // holds the page for chromedp, and ends with the browser
	box    *sandbox.Box
	events *events
	// close ends the browser and waits for it. It may be called again.
	close func()
}

func launch(ctx context.Context, box *sandbox.Box, program string) (*tab, error) {
	output := sandbox.NewOutput(4000)
	process, pipe, err := start(box, program, output)
	if err != nil {
		return nil, fmt.Errorf("the browser did not start: %w", err)
	}
	life, end := context.WithCancel(context.Background())
	exited := make(chan struct{})
	go func() {
		defer close(exited)
		_, _ = process.Wait(life) // how it ended does not matter, only that it did
		end()
		pipe.Close()
	}()
	t := &tab{box: box, events: newEvents(), close: func() { end(); <-exited }}

	starting, cancel := context.WithTimeout(ctx, launchTimeout)
	defer cancel()
	defer context.AfterFunc(starting, end)()
	if err := t.attach(life, pipe); err != nil {
		t.close()
		return nil, fmt.Errorf("the browser did not start; check browser.path. It printed:\n%s\n%s",
			text.Tail(cmp.Or(output.String(), err.Error()), 1000), box.Explain(output.String()))
	}
	return t, nil
}

// start runs the browser, which reads commands on descriptor 3 and answers on 4.
func start(box *sandbox.Box, program string, output *sandbox.Output) (*sandbox.Process, *chromedp.PipeConn, error) {
	theirCommands, commands, err := os.Pipe()
	if err != nil {
		return nil, nil, err
	}
	defer theirCommands.Close()
	answers, theirAnswers, err := os.Pipe()
	if err != nil {
		return nil, nil, errors.Join(err, commands.Close())
	}
	defer theirAnswers.Close()
	pipe := chromedp.NewPipeConn(answers, commands)
	process, err := box.Start(sandbox.Command{
		Argv:   append([]string{"/bin/sh", "-c", launcher, "sh", program}, flags(box.Level())...),
		Stdout: output, ExtraFiles: []*os.File{theirCommands, theirAnswers},
	})
	if err != nil {
		return nil, nil, errors.Join(err, pipe.Close())
	}
	return process, pipe, nil
}

// attach opens the page. Every context here is cancelled with life.
func (t *tab) attach(life context.Context, pipe *chromedp.PipeConn) error {
	quiet := func(string, ...any) {}
	allocator, _ := chromedp.NewAllocatorContext(life, running{pipe})
	root, _ := chromedp.NewContext(allocator, chromedp.WithLogf(quiet), chromedp.WithErrorf(quiet))
	if _, err := chromedp.Targets(root); err != nil { // connects
		return err
	}
	t.ctx, _ = chromedp.NewContext(root, chromedp.WithNewBrowserContext(pageRoute))
	if err := t.events.watch(t.ctx); err != nil {
		return err
	}
	_, err := chromedp.CallBrowser(t.ctx, cdpbrowser.SetDownloadBehavior, cdpbrowser.SetDownloadBehaviorParams{
		Behavior: cdpbrowser.SetDownloadBehaviorBehaviorDeny, BrowserContextID: chromedp.FromContext(t.ctx).BrowserContextID,
	})
	return errors.Join(err, chromedp.Do(t.ctx, chromedp.EmulateViewport(width, height)))
}

// running hands chromedp a browser that the sandbox has already started.
type running struct{ pipe *chromedp.PipeConn }

func (r running) Allocate(ctx context.Context, options ...chromedp.BrowserOption) (*chromedp.Browser, error) {
	return chromedp.NewBrowserTransport(ctx, r.pipe, options...)
}

func (running) Wait() {}
