package tasks

// This file seats a member of another machine. A teammate at hand is baton's own program, which offers
// its model only what the role allows. This one is a stranger, so the desk holds it to that too.

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"baton/schema"
	"baton/teammate/config"
	"baton/teammate/prose"
	"baton/teammate/sandbox"
	"baton/teammate/seat"
	"baton/teammate/site"
	"baton/teammate/tool"
	"baton/teammate/workspace"
)

// Guest is the desk of a member of another machine.
type Guest struct {
	desk *Desk
	name string

	life    context.Context
	end     context.CancelFunc
	leave   func()
	leaving sync.Once

	calls    sync.RWMutex // those that change the job in hand go alone
	sending  sync.Mutex
	order    atomic.Pointer[seat.Order]
	hubFault atomic.Bool // the hub has met a fault of its own in this job
}

// Host is [Desk.Enlist] for a member of another machine, which says what confines its commands.
func Host(ctx context.Context, s *site.Site, self config.Teammate, confinement string, changes <-chan struct{}) (*Guest, error) {
	d := Managed(s, self.Name)
	d.clerk.Role = func() string { return self.Role }
	leave, err := d.Join(ctx)
	if err != nil {
		return nil, err
	}
	d.shift = &shift{self: self, changes: changes, sandbox: confinement}
	g := &Guest{desk: d, name: self.Name, leave: leave}
	g.life, g.end = context.WithCancel(context.Background())
	return g, nil
}

// Leave ends the member's calls, and gives its task back with the work that it last sent.
func (g *Guest) Leave(reason string) {
	g.leaving.Do(func() {
		g.end()
		g.calls.Lock()
		defer g.calls.Unlock()
		g.sending.Lock()
		defer g.sending.Unlock()
		g.desk.site.Warn(g.desk.keeper.Dismiss(g.life, g.name, reason))
		g.leave()
	})
}

func (g *Guest) gone() error {
	if g.life.Err() == nil {
		return nil
	}
	return schema.Refuse(schema.CodeStale, "join again", "%s has left", g.name)
}

// Serve makes one call of a method, for a member that says at which event it took its task in hand.
func (g *Guest) Serve(ctx context.Context, method string, claim int, call func(context.Context, seat.Desk) ([]byte, error)) ([]byte, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(g.life, cancel)()
	lock := g.calls.RLocker()
	if slices.Contains([]string{"Next", "Take", "Finish"}, method) {
		lock = &g.calls
	}
	lock.Lock()
	defer lock.Unlock()
	if err := g.gone(); err != nil {
		return nil, err
	}
	return call(ctx, visit{Desk: g.desk, guest: g, claim: claim})
}

// Order returns what the member's worktree is to hold.
func (g *Guest) Order() (seat.Order, bool) {
	if order := g.order.Load(); order != nil {
		return *order, true
	}
	return seat.Order{}, false
}

// Deposit keeps the member's work on the job of its latest order. unpack brings the objects.
func (g *Guest) Deposit(s *site.Site, job workspace.Job, files workspace.Files, unpack func() error) error {
	g.sending.Lock()
	defer g.sending.Unlock()
	if err := g.gone(); err != nil {
		return err
	}
	order, _ := g.Order()
	if job.Task == "" || job != order.Job {
		return schema.Refuse(schema.CodeStale, "it is not needed any more", "that is not the work that %s has in hand", g.name)
	}
	if err := unpack(); err != nil {
		return schema.Refuse(schema.CodeNoArtifact, "undo what it names", "the hub cannot take this work: %v", err)
	}
	return Keeper{s}.receive(g.life, g.name, order, files)
}

// A visit is the desk as one call finds it.
type visit struct {
	seat.Desk
	guest *Guest
	claim int
}

// inHand returns the task that the member took, unless the call is of an earlier one.
func (v visit) inHand() (*schema.Task, error) {
	job := v.guest.desk.shift.job
	if job == nil || job.Last != v.claim {
		return nil, schema.Refuse(schema.CodeStale, "take a task first", "%s has no task in hand by the claim %s", v.guest.name, schema.Ref(v.claim))
	}
	return job, nil
}

// fence refuses a move of any task but the one in hand, under the very claim that it was taken with.
func (v visit) fence(verb schema.Kind, id string) error {
	d := v.guest.desk
	job, err := v.inHand()
	if err != nil {
		return d.clerk.Refuse(v.guest.life, verb, "", err)
	}
	now, err := d.site.Task(id)
	if err != nil {
		return err
	}
	if now.ID != job.ID || !d.holds(now) || now.State != job.State || now.Claimed != job.Claimed {
		return d.clerk.Refuse(v.guest.life, verb, now.ID, schema.Refuse(schema.CodeNotOwner, "leave it alone", "%s does not hold %s", d.Name(), now.ID))
	}
	return nil
}

// can refuses what takes a tool that the member's role lacks.
func (v visit) can(verb schema.Kind, name string) error {
	d := v.guest.desk
	role, err := d.Role()
	if err != nil || role.Can(name) {
		return err
	}
	return d.clerk.Refuse(v.guest.life, verb, "", schema.Refuse(schema.CodeNoTool, "leave it to another role", "a %s has no tool %q", role.Name, name))
}

// noteFault remembers a fault of the hub's, for which alone the member may pause the team.
func (v visit) noteFault(err error) error {
	if schema.Code(err) == schema.CodePaused {
		v.guest.hubFault.Store(true)
	}
	return err
}

func (v visit) notFromAfar(what string) error {
	return schema.Refuse(schema.BadInput, "take the task that the hub offers, and do it in its worktree", "%s cannot %s", v.guest.name, what)
}

func (v visit) Claim(context.Context, seat.Want) (seat.Assignment, error) {
	return seat.Assignment{}, v.notFromAfar("choose a task")
}

func (v visit) Files(context.Context) ([]string, error) {
	return nil, v.notFromAfar("list the hub's files")
}

func (v visit) Take(ctx context.Context, duty seat.Duty, model string) (seat.Assignment, error) {
	if duty == seat.DutyReview {
		if err := v.can(schema.Claim, tool.Approve); err != nil {
			return seat.Assignment{}, err
		}
	}
	v.guest.hubFault.Store(false)
	return v.Desk.Take(ctx, duty, schema.Line(model, 200))
}

// Charter leaves out the hub's paths, hosts, keys and holes in the sandbox. The machine has its own.
func (v visit) Charter(ctx context.Context) (seat.Charter, error) {
	all, err := v.Desk.Charter(ctx)
	all.Model.Hosts = nil
	return seat.Charter{
		Role:   all.Role,
		Guide:  all.Guide,
		Skills: all.Skills,
		Model:  all.Model,
		Limits: all.Limits,
		Shell:  sandbox.Shell{Policy: sandbox.Policy{Offline: all.Shell.Offline}, Time: all.Shell.Time, Output: all.Shell.Output},
	}, err
}

func (v visit) Begin(ctx context.Context) (seat.Bench, error) {
	job, err := v.inHand()
	if err != nil {
		return seat.Bench{}, err
	}
	if err := v.leaveToHub(ctx, job); err != nil {
		return seat.Bench{}, err
	}
	bench, err := v.Desk.Begin(ctx)
	if err != nil {
		return seat.Bench{}, v.noteFault(err)
	}
	bench.Order.Bounds = v.guest.desk.keeper.bounds(job)
	bench.Order.Job.Time = time.Now().Unix()
	v.guest.order.Store(bench.Order)
	return bench, nil
}

// leaveToHub gives back a task that only the hub can do: one that was handed to the member, or whose branch has moved since the claim.
func (v visit) leaveToHub(ctx context.Context, job *schema.Task) error {
	s := v.guest.desk.site
	b, err := s.Ledger.Board()
	if err != nil {
		return err
	}
	why := PlacementOn(ctx, s, b).HubOnly(ctx, job)
	if why == "" {
		return nil
	}
	if err := v.Retire(ctx, "it stays on the hub, since "+why); err != nil {
		return err
	}
	return schema.Refuse(schema.CodeNotOwner, "take another task", "%s stays on the hub, since %s", job.ID, why)
}

func (v visit) Browse(ctx context.Context) (seat.Bench, error) {
	bench, err := v.Desk.Browse(ctx)
	v.guest.order.Store(bench.Order)
	return bench, err
}

func (v visit) Submit(ctx context.Context, id string, sub seat.Submission) (*schema.Task, error) {
	if sub.Commit != "" || len(sub.Files) > 0 {
		return nil, v.notFromAfar("hand in the hub's files or commits")
	}
	if err := v.fence(schema.Submit, id); err != nil {
		return nil, err
	}
	t, err := v.Desk.Submit(ctx, id, sub)
	return t, v.noteFault(err)
}

func (v visit) Approve(ctx context.Context, id string, evidence []string) (*schema.Task, error) {
	if err := v.fence(schema.Approve, id); err != nil {
		return nil, err
	}
	return v.Desk.Approve(ctx, id, evidence)
}

func (v visit) Reject(ctx context.Context, id string, issues []string) (*schema.Task, error) {
	if err := v.fence(schema.Reject, id); err != nil {
		return nil, err
	}
	return v.Desk.Reject(ctx, id, issues)
}

func (v visit) Handoff(ctx context.Context, id, to, note string) (*schema.Task, error) {
	if err := v.fence(schema.Handoff, id); err != nil {
		return nil, err
	}
	if err := v.can(schema.Handoff, tool.Handoff); err != nil {
		return nil, err
	}
	return v.Desk.Handoff(ctx, id, to, note)
}

func (v visit) Release(ctx context.Context, id, reason string) (*schema.Task, error) {
	if err := v.fence(schema.Release, id); err != nil {
		return nil, err
	}
	return v.Desk.Release(ctx, id, reason)
}

func (v visit) Block(ctx context.Context, id, reason string) (*schema.Task, error) {
	if err := v.fence(schema.Block, id); err != nil {
		return nil, err
	}
	return v.Desk.Block(ctx, id, reason)
}

func (v visit) Retire(ctx context.Context, reason string) error {
	job, err := v.inHand()
	if err != nil {
		return err
	}
	if err := v.fence(schema.Release, job.ID); err != nil {
		return err
	}
	return v.Desk.Retire(ctx, reason)
}

// Pause holds the team up only for a fault of the hub's. A machine's own is no reason for the others to stop.
func (v visit) Pause(ctx context.Context, why string) error {
	if v.guest.hubFault.Load() {
		return v.Desk.Pause(ctx, why)
	}
	return v.Retire(ctx, "its machine cannot go on: "+prose.Clip(why, 2000))
}

func (v visit) AwaitLoss(ctx context.Context) error {
	if _, err := v.inHand(); err != nil {
		return err
	}
	return v.Desk.AwaitLoss(ctx)
}

func (v visit) ReviewBrief(ctx context.Context, bare bool) (seat.Review, error) {
	if _, err := v.inHand(); err != nil {
		return seat.Review{}, err
	}
	return v.Desk.ReviewBrief(ctx, bare)
}

func (v visit) Finish(ctx context.Context) error {
	if _, err := v.inHand(); err != nil {
		return err
	}
	return v.Desk.Finish(ctx)
}

// Add takes only what the tool add_task can say.
func (v visit) Add(ctx context.Context, spec schema.Spec) (*schema.Task, error) {
	if err := v.can(schema.Add, tool.AddTask); err != nil {
		return nil, err
	}
	return v.Desk.Add(ctx, schema.Spec{
		Title: spec.Title, Body: spec.Body, Accept: spec.Accept, Files: spec.Files, Checks: spec.Checks,
		After: spec.After, Role: spec.Role, Exec: spec.Exec, Review: spec.Review,
	})
}

func (v visit) Send(ctx context.Context, letter seat.Letter) ([]schema.Message, error) {
	if err := v.can(schema.Mail, tool.Send); err != nil {
		return nil, err
	}
	return v.Desk.Send(ctx, letter)
}

// Ack takes only the ids, and only of the member's own mail.
func (v visit) Ack(ctx context.Context, messages []schema.Message) error {
	if len(messages) == 0 {
		return nil
	}
	unread, err := v.Inbox(ctx)
	if err != nil {
		return err
	}
	return v.Desk.Ack(ctx, slices.DeleteFunc(unread, func(own schema.Message) bool {
		return !slices.ContainsFunc(messages, func(m schema.Message) bool { return m.ID == own.ID })
	}))
}

// RecordTurn refuses a turn that would give some of the budget back.
func (v visit) RecordTurn(ctx context.Context, turn seat.Turn) error {
	u := turn.Usage
	if min(turn.Tokens, u.Input, u.Cached, u.CacheWrite, u.Output) < 0 || u.Dollars < 0 {
		return schema.Refuse(schema.BadInput, "say what it used", "a turn cannot use less than nothing")
	}
	return v.Desk.RecordTurn(ctx, turn)
}

func (v visit) Announce(ctx context.Context, state seat.Activity) error {
	if !slices.Contains([]seat.Activity{seat.Working, seat.Asking, seat.Down}, state) {
		return v.notFromAfar("say that of itself")
	}
	return v.Desk.Announce(ctx, state)
}
