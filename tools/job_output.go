package tools

import (
	"context"
	"time"
)

type jobOutputArgs struct {
	JobID     string `json:"job_id"`
	Wait      bool   `json:"wait,omitempty"`
	TimeoutMs int    `json:"timeout_ms,omitempty"`
}

func (s *shell) jobOutput(ctx context.Context, args jobOutputArgs) (Result, error) {
	job, err := s.job(args.JobID)
	if err != nil {
		return Result{}, err
	}
	if args.Wait || args.TimeoutMs > 0 {
		select {
		case <-job.ended:
		case <-time.After(timeout(args.TimeoutMs, maxTimeout)):
		case <-ctx.Done():
			return Result{}, ctx.Err()
		}
	}
	return job.report(), nil
}
