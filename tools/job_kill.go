package tools

import "context"

type jobKillArgs struct {
	JobID string `json:"job_id"`
}

func (s *shell) jobKill(_ context.Context, args jobKillArgs) (Result, error) {
	job, err := s.job(args.JobID)
	if err != nil {
		return Result{}, err
	}
	job.kill()
	result := job.report()
	result.IsError = false // the job ended as was asked
	return result, nil
}
