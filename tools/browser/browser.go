// Package browser gives models the agent_browser tool, which drives the user's
// Chromium. The browser starts at a step's first call, inside the step's
// sandbox, and so ends with the step and with Orbit.
package browser

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/orbit/orbit/guards"
	"github.com/orbit/orbit/internal/text"
	"github.com/orbit/orbit/tools"
)

const (
	maxSteps   = 50
	jobTimeout = 10 * time.Minute
	// maxReport leaves room for the last step's outcome and the console.
	maxReport = 50_000
)

// ErrUnavailable says that there is no browser to drive.
var ErrUnavailable = errors.New("no browser is available")

//go:embed agent_browser.md
var description string

// Config says which browser to run, and where.
type Config struct {
	// Root is the workspace's folder; no program in it is taken for the browser.
	Root string
	// Program is a path or a name on PATH. If it is "", the usual ones are tried.
	Program   string
	Workspace tools.Workspace
}

// New returns the tools of capability browser, for [tools.Set.Add], or an error
// that wraps [ErrUnavailable]. It starts nothing.
func New(config Config) ([]tools.Tool, error) {
	program, err := Find(config.Program, config.Root)
	if err != nil {
		return nil, err
	}
	b := &browser{program: program, workspace: config.Workspace}
	tool := tools.Tool{Name: "agent_browser", Description: description, Capability: tools.CapabilityBrowser, Writes: true}
	return []tools.Tool{tools.Define(tool, b.run)}, nil
}

// Find returns the path of the browser that [New] would use.
func Find(program, workspace string) (string, error) {
	if runtime.GOOS == "windows" {
		return "", fmt.Errorf("%w: Orbit cannot drive one on Windows; run it under WSL", ErrUnavailable)
	}
	if program != "" {
		path, err := guards.FindProgram(program, workspace)
		if err != nil {
			return "", fmt.Errorf("%w: browser.path: %w", ErrUnavailable, err)
		}
		return path, nil
	}
	for _, name := range []string{
		"chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome-headless-shell", "microsoft-edge",
		"/Applications/Chromium.app/Contents/MacOS/Chromium", "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
	} {
		if path, err := guards.FindProgram(name, workspace); err == nil {
			return path, nil
		}
	}
	return "", fmt.Errorf("%w: install Chromium or Chrome, or set browser.path in Orbit's settings", ErrUnavailable)
}

type browser struct {
	program   string
	workspace tools.Workspace

	mu  sync.Mutex
	tab *tab // the latest step's, or nil
}

type arguments struct {
	Job struct {
		Steps []step `json:"steps"`
	} `json:"job"`
}

func (b *browser) run(ctx context.Context, args arguments) (tools.Result, error) {
	steps := args.Job.Steps
	if len(steps) == 0 || len(steps) > maxSteps {
		return tools.Result{}, fmt.Errorf("a job has 1 to %d steps", maxSteps)
	}
	for i, step := range steps {
		if err := step.validate(); err != nil {
			return tools.Result{}, fmt.Errorf("nothing ran: step %d (%s) %w", i+1, step.Action, err)
		}
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if err := b.ensureTab(ctx, steps[0]); err != nil {
		return tools.Result{}, err
	}

	// chromedp finds the tab in the context, so the call's end is passed on to one that holds it.
	job, cancel := context.WithTimeout(b.tab.ctx, jobTimeout)
	defer cancel()
	defer context.AfterFunc(ctx, cancel)()
	result := b.tab.runJob(job, steps)
	if ctx.Err() != nil {
		return tools.Result{}, ctx.Err()
	}
	if result.IsError && !b.tab.responds() {
		b.tab.close()
		result.Text += "\nThe page hung or crashed, and was closed. Start again with open."
	}
	return result, nil
}

func (b *browser) ensureTab(ctx context.Context, first step) error {
	box, err := b.workspace.Shell()
	if err != nil {
		return err
	}
	if b.tab != nil && b.tab.box == box && b.tab.ctx.Err() == nil {
		return nil
	}
	if b.tab != nil {
		b.tab.close()
	}
	if first.Action != "open" {
		return errors.New("no page is open; start the job with open")
	}
	b.tab, err = launch(ctx, box, b.program)
	return err
}

func (t *tab) runJob(ctx context.Context, steps []step) tools.Result {
	var result tools.Result
	var lines []string
	for i, step := range steps {
		outcome, err := t.do(ctx, step)
		if err != nil {
			outcome, result.IsError = tools.Result{Text: "FAILED: " + text.Head(err.Error(), 2000)}, true
			if i+1 < len(steps) {
				outcome.Text += "\nThe later steps did not run."
			}
		}
		if outcome.Image != "" {
			if result.Image != "" {
				outcome.Text += " Only the job's last screenshot is shown."
			}
			result.Image = outcome.Image
		}
		lines = append(lines, fmt.Sprintf("%d. %s: %s", i+1, step.Action, outcome.Text))
		if err != nil {
			break
		}
	}
	result.Text = strings.Join(slices.Insert(t.events.drain(), 0, text.Tail(strings.Join(lines, "\n"), maxReport)), "\n")
	return result
}
