package controller

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/orbit/orbit/controller/internal/stall"
	"github.com/orbit/orbit/controller/internal/statehome"
	"github.com/orbit/orbit/guards"
	"github.com/orbit/orbit/internal/workspace"
	"github.com/orbit/orbit/kernel"
	"github.com/orbit/orbit/settings"
	"github.com/orbit/orbit/state"
	"github.com/orbit/orbit/supervisor"
	"github.com/orbit/orbit/tools"
)

// A drive is one process's turn at a run, from its window record to its seal.
type drive struct {
	*holder
	order
	config  *settings.Settings
	id      string
	brief   state.Brief // a copy that any goroutine may read
	window  window
	masker  *guards.Masker
	file    *journalFile
	tree    *workspace.Workspace
	tools   *tools.Set
	closers []func() error
	started func(Result)

	mu       sync.Mutex // guards the rest, and calls of OnEvent
	summary  summary
	limits   state.Limits
	admitted int // model calls, counted before their intents are written
	narrator narrator
	stalls   map[string]*stall.Clock
	races    map[string]*race
}

// drive returns an error only if nothing has happened to the run.
func (h *holder) drive(ctx context.Context, config *settings.Settings, o order, started func(Result)) (Result, error) {
	d := &drive{holder: h, order: o, id: o.state.RunID, config: config, started: started}
	defer d.close()
	key, err := h.home.AuditKey(true)
	if err != nil {
		return Result{}, refuse(CodeStorage, "the audit key: %v", err)
	}
	journal, past, err := d.prepare(ctx)
	if err != nil {
		return Result{}, err
	}
	tier, _ := kernel.TierNamed(config.Governance) // the settings have checked the name
	if err := tier.AdmitJournal(past, key); err != nil {
		return Result{}, h.damaged(o.state.RunID, err)
	}
	gateway := kernel.New(kernel.Config{Journal: journal, Channels: d.channels(), Mask: d.masker.Mask, Tier: tier})
	d.window.Fingerprint.Tier = gateway.Fingerprint().Tier
	gateway.Restore(past)
	journal.Observe(d.observe)

	driving, stop := d.interruptible(ctx)
	defer stop()
	if err = journal.Begin(d.window); err == nil {
		err = supervisor.Drive(driving, gateway, o.state, d.window.Input)
	}
	if err == nil {
		err = journal.Seal(key)
	}
	return d.conclude(err)
}

// prepare opens the journal and all that the channels need, and fills in the window.
func (d *drive) prepare(ctx context.Context) (*kernel.Journal, []*kernel.Record, error) {
	d.masker = d.newMasker(d.config)
	d.window = window{
		Orbit: Version(), Fingerprint: kernel.Fingerprint{Kernel: kernel.Edition, Prompts: promptsDigest()},
		Input: d.input, NoSandbox: d.noSandbox, Settings: boundsOf(d.config), Warnings: slices.Clone(d.config.Warnings),
	}
	input, granted := &d.window.Input, *cmp.Or(d.current.grants, new(statehome.Grants))
	// A drive that only closes the run asks no model, so other prompts do not matter to it.
	upgraded := d.current.summary.Edition != d.window.edition() && !input.Stop && input.Undone == nil
	fresh := d.isNew || !d.current.journaled || upgraded
	if d.isNew {
		granted = statehome.Grants{AllowGit: d.state.AllowGit, GitHubAllowed: d.state.GitHubAllowed, OwnChecks: true}
	} else if fresh {
		d.adopt(granted)
	}
	d.brief = d.state.Brief
	err := d.equip(ctx, granted)
	if err == nil && (d.isNew || !d.current.journaled) && !input.Stop {
		var warnings []string
		input.Instructions, warnings, err = d.readInstructions()
		input.Instructions, d.window.Warnings = d.masker.Mask(input.Instructions), append(d.window.Warnings, warnings...)
	}
	if err != nil {
		return nil, nil, err
	}
	journal, past, err := d.openJournal(fresh, granted)
	if err != nil {
		return nil, nil, err
	}
	if input.Drive = len(kernel.Windows(past)) + 1; fresh {
		d.window.Start = d.state
		return journal, past, nil
	}
	first, err := readWindow(past[0])
	if err != nil {
		return nil, nil, d.damaged(d.id, err)
	}
	input.Instructions, d.summary = first.Input.Instructions, d.current.summary
	d.admitted = d.summary.Meter.total().Calls
	d.narrator.warned = d.summary.lastingWarnings()
	d.narrator.state, err = d.summary.lastState()
	return journal, past, err
}

// observe follows the journal: it keeps the summary and state.json level with
// it, and tells the listener.
func (d *drive) observe(record *kernel.Record, at kernel.Position) error {
	const cacheEvery = 400 // records
	d.mu.Lock()
	defer d.mu.Unlock()
	d.summary.add(record)
	if d.summary.Position = at; record.Seq == 1 {
		d.admitted = d.summary.Meter.total().Calls
	}
	if record.Type == kernel.Outcome {
		if err := d.mendCx(); err != nil {
			return err
		}
	}
	if isSave(record) {
		saved, err := d.summary.lastState()
		if err == nil {
			d.limits, err = saved.Limits, state.Write(d.cx, saved)
		}
		if err != nil {
			return err
		}
		if d.started != nil {
			d.started(current{state: saved, summary: d.summary, alive: true}.result())
			d.started = nil
		}
	}
	if d.clearNotes(record); record.Type == kernel.Seal || record.Seq%cacheEvery == 0 {
		d.summary.cache(d.cx, d.id)
	}
	if race := d.races[record.Stream]; race != nil {
		race.note(record)
	}
	if d.options.OnEvent != nil {
		for _, event := range d.narrator.tell(record, &d.summary) {
			d.options.OnEvent(event)
		}
	}
	return nil
}

// announce tells the listener of something that leaves no record.
func (d *drive) announce(event Event) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if event.At = time.Now().UnixMilli(); d.options.OnEvent != nil {
		d.options.OnEvent(event)
	}
}

// conclude reports the run as the journal has it.
func (d *drive) conclude(failure error) (Result, error) {
	last, err := d.summary.lastState()
	if last == nil {
		if d.isNew {
			d.forget(d.id) // or failed starts would push real runs out of the history
		}
		return Result{}, refuse(CodeStorage, "%v; the project's folder must be writable, and have room", errors.Join(failure, err))
	}
	result := current{state: last, summary: d.summary}.result()
	if failure != nil {
		result.OK, result.ExitCode = false, ExitFailed
		result.Message = CodeStorage + ": " + strings.TrimPrefix(failure.Error(), CodeStorage+": ")
		result.Next = "Nothing recorded is lost. Mend the cause, such as a full disk, and then: orbit resume"
	}
	d.warnOfUnreadNotes(&result)
	return result, nil
}

func (d *drive) close() {
	for _, closer := range slices.Backward(d.closers) {
		_ = closer() // the result is already recorded
	}
}

// amend is a drive that only changes the state, and asks no model.
func (h *holder) amend(ctx context.Context, config *settings.Settings, input supervisor.Input) (Result, error) {
	result, err := h.drive(ctx, config, order{state: h.current.state, input: input}, nil)
	if err == nil && result.ExitCode == ExitFailed {
		err = refuse(CodeStorage, "%s", strings.TrimPrefix(result.Message, CodeStorage+": "))
	}
	return result, err
}
