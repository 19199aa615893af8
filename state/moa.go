package state

// MoAPolicy is how a run uses a Mixture of Agents. It is absent when MoA is off.
type MoAPolicy struct {
	Enabled        bool             `json:"enabled"`
	CandidateCount int              `json:"candidate_count"`
	PeerCritique   bool             `json:"peer_critique"`
	MaxMoASteps    int              `json:"max_moa_steps"`
	Candidates     []Route          `json:"candidates"`
	Judge          Route            `json:"judge"`
	Prices         map[string]Price `json:"prices,omitempty"`
}

// MoAAllowance is how many more steps may be marked MOA.
func (s *State) MoAAllowance() int {
	if s.MoAPolicy == nil {
		return 0
	}
	allowance := s.MoAPolicy.MaxMoASteps
	for _, step := range s.Plan.Steps {
		if step.Mixed() {
			allowance--
		}
	}
	return max(0, allowance)
}

// MoAPhase is the next thing that a MoA step has to do.
type MoAPhase string

// The phases of a MoA step.
const (
	Fanout    MoAPhase = "FANOUT"
	Judging   MoAPhase = "JUDGE"
	Selected  MoAPhase = "SELECTED"
	Promoting MoAPhase = "PROMOTING"
	Promoted  MoAPhase = "PROMOTED"
	MoAFailed MoAPhase = "FAILED"
)

// MoAStep is the current or latest MoA step.
type MoAStep struct {
	StepID               string      `json:"step_id"`
	Phase                MoAPhase    `json:"phase"`
	Adopted              bool        `json:"adopted,omitempty"` // its proposals are only in .cx/moa
	Candidates           []Candidate `json:"candidates"`
	SuccessfulCandidates int         `json:"successful_candidates"`
	FailedCandidates     int         `json:"failed_candidates"`
	JudgeSummary         string      `json:"judge_summary,omitempty"`
	WinningCandidate     int         `json:"winning_candidate,omitempty"`
	WinnerModel          string      `json:"winner_model,omitempty"`
	JudgeUsage           *Usage      `json:"judge_usage,omitempty"`
	TotalUsage           *Usage      `json:"total_usage,omitempty"`
	PromotionReceipt     *Receipt    `json:"promotion_receipt,omitempty"`
	LastError            string      `json:"last_error,omitempty"`
}

// A Candidate is one model's proposal, and how it fared in its trial.
type Candidate struct {
	Index    int           `json:"index"` // from 1
	Provider string        `json:"provider"`
	Model    string        `json:"model"`
	OK       bool          `json:"ok"`
	Summary  string        `json:"summary"`
	Files    []string      `json:"files"`
	Diff     string        `json:"diff,omitempty"`
	Checks   []CheckResult `json:"checks,omitempty"`
	Usage    *Usage        `json:"usage,omitempty"`
	Error    string        `json:"error,omitempty"`
}

// A Receipt proves what a promotion wrote.
type Receipt struct {
	Files      []PromotedFile `json:"files"`
	PromotedAt string         `json:"promoted_at"`
}

// A PromotedFile has empty hashes if it was deleted.
type PromotedFile struct {
	Path            string `json:"path"`
	CandidateSHA256 string `json:"candidate_sha256"`
	PromotedSHA256  string `json:"promoted_sha256"`
}
