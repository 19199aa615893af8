package test

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"

	"github.com/chromedp/chromedp"

	"github.com/orbit/orbit/internal/testenv"
)

// A page is DSH's web client in Chromium. `go test -artifacts` keeps its screenshots.
type page struct {
	*server
	ctx context.Context
}

func (w *server) open() *page {
	w.t.Helper()
	options := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(testenv.Need(w.t, "chromium")), chromedp.NoSandbox, chromedp.DisableGPU, chromedp.WSURLReadTimeout(patience),
		chromedp.Flag("force-prefers-reduced-motion", true),
		chromedp.Flag("no-proxy-server", true), chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"))
	browser, quit := chromedp.NewExecAllocator(context.Background(), options...)
	ctx, closeTab := chromedp.NewContext(browser)
	p := &page{w, ctx}
	w.t.Cleanup(func() {
		if w.t.Failed() {
			p.shoot("failure")
		}
		closeTab()
		quit()
	})
	w.must(chromedp.Do(ctx, chromedp.EmulateViewport(1200, 760), chromedp.Navigate(w.url)))
	return p
}

func (p *page) do(actions ...chromedp.Action[chromedp.Void]) {
	p.t.Helper()
	p.must(chromedp.Do(p.ctx, actions...))
}

// find waits until a visible element that matches the selector holds the text, and returns its centre.
func (p *page) find(selector, text string) (x, y float64) {
	p.t.Helper()
	arguments, _ := json.Marshal([]string{selector, text})
	script := fmt.Sprintf(`(([selector, text]) => {
		for (const element of document.querySelectorAll(selector)) {
			const { left, top, width, height } = element.getBoundingClientRect();
			const centre = [left + width / 2, top + height / 2];
			if (element.textContent.includes(text) && element.contains(document.elementFromPoint(...centre))) return centre;
		}
		return [];
	})(%s)`, arguments)
	var centre []float64
	p.until(fmt.Sprintf("%s with %q", selector, text), func() bool {
		centre, _ = chromedp.Run(p.ctx, chromedp.Evaluate[[]float64](script)) // it fails while a page loads
		return len(centre) == 2
	})
	return centre[0], centre[1]
}

func (p *page) click(selector, text string) {
	p.t.Helper()
	p.do(chromedp.MouseClickXY(p.find(selector, text)))
}

// choose clicks through the rows of Orbit's menu.
func (p *page) choose(rows ...string) {
	p.t.Helper()
	for _, row := range rows {
		p.click(".orbit-menu button", row)
	}
}

func (p *page) shoot(name string) {
	if flag.Lookup("test.artifacts").Value.String() != "true" {
		return // nobody would see it
	}
	image, err := chromedp.Run(p.ctx, chromedp.CaptureScreenshot())
	if err == nil {
		err = os.WriteFile(filepath.Join(p.t.ArtifactDir(), name+".png"), image, 0o644)
	}
	if err != nil {
		p.t.Errorf("screenshot %s: %v", name, err)
	}
}
