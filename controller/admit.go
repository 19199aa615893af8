package controller

import (
	"os"
	"strings"
	"uuid"

	"github.com/orbit/orbit/internal/text"
	"github.com/orbit/orbit/internal/workspace"
	"github.com/orbit/orbit/roles"
	"github.com/orbit/orbit/settings"
	"github.com/orbit/orbit/state"
	"github.com/orbit/orbit/supervisor"
)

// An order is a request that has been checked against the workspace's run.
type order struct {
	state       *state.State
	isNew       bool
	idle        bool // the run can only be reported as it stands
	input       supervisor.Input
	noSandbox   bool
	connections map[state.Route]*Connection
}

// admit decides what a request means for the current run, which may be nil. It
// writes nothing.
func (c *Controller) admit(r Request, config *settings.Settings, current *state.State) (o order, err error) {
	o = order{state: current, noSandbox: r.NoSandbox}
	o.input.Resumed.Limits = r.Limits
	if r.Loops != nil {
		o.input.Resumed.Loops = *r.Loops
	}
	open := current != nil && !current.Phase.Closed()
	switch {
	case current == nil && r.Resume:
		return o, errNoRun()
	case current != nil && r.RunID != "" && r.RunID != current.RunID && (open || r.Resume || r.Text == ""):
		return o, refuse(CodeRunNotFound, "this folder's run is %s, not %s", current.RunID, r.RunID)
	case current == nil && r.Text == "":
		return o, refuse(CodeGoalRequired, "say what should be done, as in: orbit run \"make the failing tests pass\"")
	case !open && !r.Resume && r.Text != "":
		err = c.admitNew(&o, r, config)
	default:
		err = c.admitAgain(&o, r)
	}
	if err == nil {
		err = c.admitReply(o, config)
	}
	if err != nil || o.idle {
		return o, err
	}
	for _, route := range o.state.AllRoutes() {
		if _, priced := o.state.Price(route); r.Limits.MaxCostUSD > 0 && !priced {
			return o, refuse(settings.CodeInvalid, "a cost cap needs prices, and this run has none for %s. Prices are frozen when a run starts, from a setting "+
				"such as  prices: {%q: {input: 2, output: 8}}  in US dollars a million tokens. A cap on tokens needs none", route, route.String())
		}
	}
	o.connections, err = c.connect(config, o.state.AllRoutes()...)
	return o, err
}

func (c *Controller) admitNew(o *order, r Request, config *settings.Settings) error {
	if err := workspace.CheckRoot(c.root, c.home.Store); err != nil {
		return refuse(CodeWorkspaceMissing, "%v", err)
	}
	brief, err := c.brief(r, config)
	if err != nil {
		return err
	}
	id := r.RunID
	if id == "" || c.taken(id) {
		id = uuid.NewV4().String()
	}
	previous := o.state
	o.state, o.isNew = supervisor.NewRun(id, brief, o.input.Resumed.Loops, r.Limits), true
	if previous != nil {
		o.state.Revision = previous.Revision
	}
	return nil
}

func (c *Controller) admitAgain(o *order, r Request) error {
	s, resumed := o.state, &o.input.Resumed
	paused := s.Phase == state.NeedsUser
	awaitsApproval := paused && s.Pause != nil && s.Pause.Kind == state.Approval
	// Approving a plan is an answer like any other, and only a resume gives it.
	answers := r.Text != "" && r.Text != s.Goal || awaitsApproval && r.Resume
	switch session := c.host().SessionID; {
	case !answers:
		if flag := r.differs(s.Brief); flag != "" && !r.Resume && !s.Phase.Closed() {
			return refuse(CodeActiveRun, "the open run has this goal but other %s; go on as it is with \"orbit resume\", or end it with \"orbit stop\" and start again", flag)
		}
	case !r.Resume && (!paused || !r.MayReply):
		return refuse(CodeActiveRun, "this folder has an open run, %q; go on with \"orbit resume\", or end it with \"orbit stop\"", text.Line(s.Goal, 80))
	case r.Text == "" && s.OwnerSessionID == "":
	case session != "" && paused && s.OwnerSessionID == "":
		return refuse(CodeOwnerUnknown, "no session owns this run; answer it in a terminal with: orbit resume REPLY")
	case session != "" && s.OwnerSessionID != session:
		return refuse(CodeOtherSession, "another session started this run; answer it there, or in a terminal with: orbit resume REPLY")
	case r.Text != s.Goal:
		resumed.Reply = r.Text
	}
	reopens := s.Phase == state.Exhausted && resumed.Loops > s.Loop.Used
	switch {
	case reopens && s.Undone:
		return refuse(CodeRunNotFound, "the run was undone, so its finished steps are no longer in the files; start another with: orbit run GOAL")
	case resumed.Loops > 0 && resumed.Loops <= s.Loop.Used && s.Phase == state.Exhausted, resumed.Loops > 0 && resumed.Loops < s.Loop.Used:
		return refuse(CodeLoopBudget, "%d loops are used already, and --loops is the new total", s.Loop.Used)
	case s.Phase.Closed():
		o.idle = !reopens
	case awaitsApproval:
		o.idle = !answers
	case paused && s.Pause.NeedsReply():
		o.idle = *resumed == supervisor.Resumed{}
	}
	return nil
}

// admitReply refuses a reply that nobody would read, or that nobody should.
func (c *Controller) admitReply(o order, config *settings.Settings) error {
	switch reply := o.input.Resumed.Reply; {
	case reply == "":
	case o.idle && reopenable(o.state):
		return refuse(CodeLoopBudget, "all %d loops are used, so nobody would read a reply; give it with a higher total, as in: orbit resume --loops %d \"REPLY\"",
			o.state.Loop.Used, o.state.Loop.Used+1)
	case o.idle:
		return refuse(CodeRunNotFound, "the run is over (%s), so nobody would read a reply; start another with: orbit run GOAL", o.state.Phase)
	case strings.HasPrefix(o.state.Problem(), roles.CodeAuth) && c.newMasker(config).Mask(reply) != reply:
		return refuse(CodeUsage, "the reply holds a key, and would be stored and sent to the models; put the key in the provider's variable, and resume with no reply")
	}
	return nil
}

// reopenable reports whether more loops would let a closed run go on.
func reopenable(s *state.State) bool {
	return s.Phase == state.Exhausted && s.Loop.Used < state.MaxLoops && !s.Undone
}

// taken is true also of a run that .cx has lost, which may still have checkpoints.
func (c *Controller) taken(id string) bool {
	entry, unreadable := c.home.Entry(id)
	_, err := os.Lstat(c.cxPath(runDir(id)))
	return entry != nil || unreadable != nil || err == nil
}
