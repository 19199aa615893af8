package tools

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/orbit/orbit/internal/sandbox"
	"github.com/orbit/orbit/internal/text"
)

const maxRunningJobs = 32

// startJob gives a command that is started again its old id, so that a model
// stuck in a loop gets the same answer each time and is noticed.
func (s *shell) startJob(ctx context.Context, box *sandbox.Box, script, dir string) (Result, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.jobs) > 0 && s.jobs[0].box != box {
		s.jobs = nil // they died with their step
	}
	at, running := len(s.jobs), 0
	for i, job := range s.jobs {
		if job.script == script && job.dir == dir {
			at = i
		}
		if job.running() {
			running++
		}
	}
	if at < len(s.jobs) && s.jobs[at].running() {
		return Result{}, fmt.Errorf("this command is already running as job %d; use job_output, or job_kill before starting it again", at+1)
	}
	if running >= maxRunningJobs {
		return Result{}, fmt.Errorf("%d jobs are running already; stop one with job_kill", running)
	}
	job, err := s.start(ctx, box, script, dir)
	if err != nil {
		return Result{}, err
	}
	s.jobs = slices.Replace(s.jobs, at, min(at+1, len(s.jobs)), job)
	return Result{Text: fmt.Sprintf("Started in the background; job_id: %d", at+1)}, nil
}

func (s *shell) job(id string) (*command, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if n, err := strconv.Atoi(id); err == nil && n >= 1 && n <= len(s.jobs) {
		return s.jobs[n-1], nil
	}
	var known strings.Builder
	for i, job := range s.jobs {
		if job.running() {
			fmt.Fprintf(&known, "\njob %d is running: %s", i+1, text.Line(job.script, summaryWidth))
		}
	}
	return nil, fmt.Errorf("there is no job %q; jobs come from bash with run_in_background, and end with their step or an interruption%s", text.Line(id, nameWidth), known.String())
}

func (s *shell) close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	var dying sync.WaitGroup
	for _, job := range s.jobs {
		dying.Go(job.kill)
	}
	dying.Wait()
}
