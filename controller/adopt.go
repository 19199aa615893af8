package controller

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/orbit/orbit/controller/internal/statehome"
	"github.com/orbit/orbit/internal/durable"
	"github.com/orbit/orbit/kernel"
	"github.com/orbit/orbit/roles"
	"github.com/orbit/orbit/state"
	"github.com/orbit/orbit/supervisor"
	"github.com/orbit/orbit/tools"
)

const earlierCalls = 40 // the most that an Executor which starts over is told of

// adopt takes over a run whose journal cannot be continued: it is missing, or
// was written elsewhere or with other prompts. The run gets only the grants that
// this machine knows of.
func (d *drive) adopt(granted statehome.Grants) {
	s := d.state
	s.AllowGit, s.GitHubAllowed, s.Foreign = granted.AllowGit, granted.GitHubAllowed, !granted.OwnChecks
	why := "this run has no journal from this machine"
	if d.current.journaled {
		why = "Orbit's prompts have changed since this run began"
	} else if s.Foreign {
		s.ForeignChecks = plannedChecks(s)
	}
	d.window.Input.Adopt = true
	d.window.Warnings = append(d.window.Warnings, why+", so it was adopted from its saved state, and a step in progress starts over")

	// Those set aside count too, since a crash may have cut an adoption short.
	for _, entry := range entries(d.cx, runDir(s.RunID)) {
		if strings.HasPrefix(entry.Name(), "journal") {
			d.inherit(runDir(s.RunID, entry.Name()), d.current.journaled && entry.Name() == journalName)
		}
	}
}

// plannedChecks would run with no model or user having seen them.
func plannedChecks(s *state.State) []string {
	checks := slices.Clone(s.Plan.Checks)
	for _, step := range s.Plan.Steps {
		checks = append(checks, step.Checks...)
	}
	if s.Correction != nil {
		checks = append(checks, s.Correction.Step.Checks...)
	}
	return checks
}

// inherit reads an old journal as far as it is whole. Any is believed for what it
// spent and ran, since that can only make Orbit more careful. Only this machine's
// own is believed for what the user said.
func (d *drive) inherit(name string, own bool) {
	file, err := openRegular(d.cx, name, os.O_RDONLY)
	if err != nil {
		return
	}
	defer file.Close()
	var (
		old    summary
		worked supervisor.Worked
	)
	s, reader := d.state, kernel.NewReader(file, kernel.Position{})
	for record, err := reader.Next(); err == nil; record, err = reader.Next() {
		switch old.add(record); {
		case own && record.Seq == 1:
			d.window.Input.Instructions = decoded[window](record.Args).Input.Instructions
		case s.Child == nil || record.Stream != s.Child.ID:
		case record.Channel == tools.ChannelName && record.Type == kernel.Intent:
			worked.Actions = append(worked.Actions[max(0, len(worked.Actions)-earlierCalls+1):], toolTitle(record))
		case own && record.Channel == roles.Channel && record.Method == roles.MethodNotes:
			worked.Notes = append(worked.Notes, decoded[[]roles.Note](record.Result)...)
		}
	}
	if len(worked.Actions) > 0 {
		s.Child.Earlier = worked.Actions
	}
	for _, note := range worked.Notes {
		s.AddNote(note.Text)
	}
	for role, spend := range old.Meter {
		if spend.plausible() && spend.Calls >= d.window.Spent[role].Calls {
			d.window.Spent = put(d.window.Spent, role, spend)
		}
	}
}

// claim makes a run known, with no journal. What its folder held is first set
// aside, so that none of it can pass for this machine's record or the user's word.
func (h *holder) claim(s *state.State, granted statehome.Grants) error {
	id := s.RunID
	if _, err := h.cx.Lstat(runDir(id)); !errors.Is(err, fs.ErrNotExist) {
		err = h.keep(runDir(id, journalName), id, "journal-until-%d.jsonl")
		if err = errors.Join(err, h.cx.RemoveAll(runDir(id, summaryName))); h.current.grants == nil {
			err = errors.Join(err, h.cx.RemoveAll(runDir(id, inboxName)))
		}
		if err == nil {
			err = durable.SyncDir(h.cx, runDir(id))
		}
		if err != nil {
			return err
		}
	}
	return h.home.Register(s, granted)
}

// keep moves a file, if there is one, into a run's folder, under a name that holds the time.
func (h *holder) keep(file, id, format string) error {
	err := h.cx.Rename(file, runDir(id, fmt.Sprintf(format, time.Now().UnixMicro())))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}
