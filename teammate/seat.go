package teammate

import (
	"context"

	"baton/ledger"
	"baton/schema"
	"baton/teammate/cluster/remote"
	"baton/teammate/plan/flow"
	"baton/teammate/seat"
	"baton/teammate/setup"
	"baton/teammate/supervisor"
	"baton/teammate/tasks"
)

// Seat is what one member can do on one ledger. Its calls take and return
// plain values, and a [*schema.Refusal] is an ordinary answer.
type Seat struct {
	Ledger *ledger.Ledger
	Name   string

	desk  seat.Desk   // for what any member can do, anywhere
	local *tasks.Desk // the same desk, for what takes the ledger's own machine; nil on another
}

// Open returns the seat of the member name on the ledger in file. With no file
// it finds one; with no name it is the person's. Inside a teammate's command or
// worktree there is only that teammate's.
func Open(ctx context.Context, file, name string) (*Seat, error) {
	d, err := tasks.Open(ctx, file, name)
	if err != nil {
		return nil, err
	}
	return &Seat{Ledger: d.Site().Ledger, Name: d.Name(), desk: remote.Face(d), local: d}, nil
}

// Add adds a task at the end of the file, which it creates if there is none.
func (s *Seat) Add(ctx context.Context, spec schema.Spec) (*schema.Task, error) {
	return s.desk.Add(ctx, spec)
}

// Claim takes a task, to do or to review.
func (s *Seat) Claim(ctx context.Context, want Want) (Assignment, error) {
	return s.desk.Claim(ctx, want)
}

// Submit sends a task to review, if it breaks no rule and its checks pass.
func (s *Seat) Submit(ctx context.Context, id string, sub Submission) (*schema.Task, error) {
	return s.desk.Submit(ctx, id, sub)
}

// Approve approves a task's submission, with one piece of evidence for each
// criterion. If that was the last approval needed, the task lands.
func (s *Seat) Approve(ctx context.Context, id string, evidence []string) (*schema.Task, error) {
	return s.desk.Approve(ctx, id, evidence)
}

// Reject sends a task back with a list of issues.
func (s *Seat) Reject(ctx context.Context, id string, issues []string) (*schema.Task, error) {
	return s.desk.Reject(ctx, id, issues)
}

// Handoff passes a task, with the work so far, to another member.
func (s *Seat) Handoff(ctx context.Context, id, to, note string) (*schema.Task, error) {
	return s.desk.Handoff(ctx, id, to, note)
}

// Release gives a task up, and keeps the work done so far.
func (s *Seat) Release(ctx context.Context, id, reason string) (*schema.Task, error) {
	return s.desk.Release(ctx, id, reason)
}

// Block stops a task until the person answers, and keeps the work done so far.
func (s *Seat) Block(ctx context.Context, id, reason string) (*schema.Task, error) {
	return s.desk.Block(ctx, id, reason)
}

// Answer unblocks a task. The answer becomes one of its notes.
func (s *Seat) Answer(ctx context.Context, id, text string) (*schema.Task, error) {
	return s.desk.Answer(ctx, id, text)
}

// Cancel ends a task undone, and keeps the work done so far.
func (s *Seat) Cancel(ctx context.Context, id, reason string) (*schema.Task, error) {
	return s.desk.Cancel(ctx, id, reason)
}

// Reopen makes a task that has ended pending again. What it landed stays.
func (s *Seat) Reopen(ctx context.Context, id, reason string) (*schema.Task, error) {
	return s.desk.Reopen(ctx, id, reason)
}

// DiffPage returns one page, from 1, of a task's change, and notes that the member has seen it.
func (s *Seat) DiffPage(t *schema.Task, n int) (string, error) {
	return s.desk.DiffPage(context.Background(), t.ID, n)
}

// Send delivers a letter, and returns one message for each recipient.
func (s *Seat) Send(ctx context.Context, letter Letter) ([]schema.Message, error) {
	return s.desk.Send(ctx, letter)
}

// Inbox returns the unread mail, and the person's edits to the member's tasks.
// They stay unread until [Seat.Ack].
func (s *Seat) Inbox() ([]schema.Message, error) {
	return s.desk.Inbox(context.Background())
}

// Ack marks messages that [Seat.Inbox] returned as read.
func (s *Seat) Ack(messages []schema.Message) error {
	return s.desk.Ack(context.Background(), messages)
}

// Changes signals when the journal or the member's mail may have changed, until ctx ends.
func (s *Seat) Changes(ctx context.Context) <-chan struct{} {
	if s.local == nil {
		return everySecond(ctx)
	}
	return s.local.Changes(ctx)
}

// Join takes the member's liveness lock, until leave is called or the process
// dies. From then on the seat is taken to be a model's: it cannot submit past
// the person's steering, or approve what it was not shown.
func (s *Seat) Join(ctx context.Context) (leave func(), err error) {
	return s.local.Join(ctx)
}

// Role returns the member's role. A guest's has every tool of a coder and of a reviewer.
func (s *Seat) Role() (schema.Role, error) {
	if s.local == nil {
		charter, err := s.desk.Charter(context.Background())
		return charter.Role, err
	}
	return s.local.Role()
}

// Guide returns what a member should know before any task: its role, the team,
// the rules, the skills and its own notes.
func (s *Seat) Guide() (string, error) {
	if s.local == nil {
		charter, err := s.desk.Charter(context.Background())
		return charter.Guide, err
	}
	return s.local.Guide()
}

// Diff returns the change that a task last submitted, or else the work kept for it. The person's
// approval is of what they were last shown.
func (s *Seat) Diff(ctx context.Context, t *schema.Task) (string, error) {
	return s.local.Show(ctx, t)
}

// Report returns what a task's author said when submitting it, in full.
func (s *Seat) Report(t *schema.Task) string {
	return s.local.Site().Report(t)
}

// Members says what each member is doing.
func (s *Seat) Members(b *schema.Board) []Presence {
	return s.local.Site().Roll.Members(b)
}

// Status returns the ledger and its team at a glance. It changes nothing.
func (s *Seat) Status(ctx context.Context) (Status, error) {
	return tasks.StatusOf(ctx, s.local.Site())
}

// Verify checks the whole record: the journal against the rules, the objects,
// the mailboxes, the file and the landed commits. With no journal of its own
// it checks those fetched from other clones.
func (s *Seat) Verify(ctx context.Context) (*ledger.Audit, error) {
	return tasks.Verify(ctx, s.local.Site(), false)
}

// Run runs the team until nothing can move, a limit is reached, or ctx ends. It
// leaves no process behind, and keeps all work.
func (s *Seat) Run(ctx context.Context, o Options) (Summary, error) {
	return supervisor.Run(ctx, s.local, o)
}

// Running reports whether a team is running on the ledger.
func (s *Seat) Running() bool {
	return s.local.Site().Running()
}

// Stop ends the running team, and reports whether there was one. It also tidies
// up after a run that was killed.
func (s *Seat) Stop(ctx context.Context) (bool, error) {
	return supervisor.Stop(ctx, s.local)
}

// Plan has the lead answer o.Goal, ask about it, or plan it. Its tasks are held
// until [Seat.ReleasePlan]. With script, it writes a flow instead.
func (s *Seat) Plan(ctx context.Context, o Options, script bool) (Plan, error) {
	return supervisor.Plan(ctx, s.local, o, script)
}

// ReleasePlan lets the planned tasks that are held be claimed: those with the
// given ids, or else all. It returns their ids.
func (s *Seat) ReleasePlan(ctx context.Context, only ...string) (ids []string, err error) {
	return s.local.ReleasePlan(ctx, only...)
}

// FlowSource returns the source of a flow.
func (s *Seat) FlowSource(name string) (string, error) {
	return flow.Source(s.Ledger.Root, name)
}

// DryRun says what [Seat.Run] would do, and does none of it.
func (s *Seat) DryRun(ctx context.Context, o Options) (Outline, error) {
	return setup.DryRun(ctx, s.local, o)
}

// Init writes a starter ledger and team.yaml, or a lost ledger again from the
// journal. It overwrites nothing, and says what it did.
func (s *Seat) Init(ctx context.Context) (did []string, err error) {
	return setup.Init(ctx, s.Ledger)
}

// InitAgent adds baton to an agent's MCP servers and to AGENTS.md, keeping what is there.
func (s *Seat) InitAgent(name string) (did []string, err error) {
	return setup.InitAgent(s.Ledger.Root, name)
}

// Lint lists every problem in the ledger and the settings, and says how the file's order was read.
func (s *Seat) Lint(ctx context.Context) (findings []ledger.Finding, order string, err error) {
	return setup.Lint(ctx, s.local.Site())
}

// Doctor checks all that a team depends on. Each finding comes with its remedy.
func (s *Seat) Doctor(ctx context.Context) []Diagnosis {
	return setup.Doctor(ctx, s.local.Site())
}
