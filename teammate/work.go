package teammate

// This file is a teammate's loop: find something to do, do it, and wait.

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"baton/ledger"
	"baton/ledger/disk"
	"baton/schema"
	"baton/teammate/internal/config"
	"baton/teammate/internal/model"
	"baton/teammate/internal/sandbox"
)

// The variables by which a launcher speaks to its teammates.
const (
	ordersVariable = "BATON_TEAMMATE"
	runVariable    = "BATON_RUN" // marks every process of a run
)

// orders is what a launcher tells a teammate.
type orders struct {
	config.Teammate
	Lone bool
}

// Serve offers a seat as MCP tools on a connection, until that closes.
type Serve func(ctx context.Context, s *Seat, conn io.ReadWriteCloser) error

type worker struct {
	*Seat
	self    config.Teammate
	serve   Serve
	changes <-chan struct{}
	client  *model.Client
	heard   []schema.Message // read while idle, and kept for the next task
	deaf    time.Time        // until then, mail waits for a task
	seen    int
}

// Work makes the seat a teammate, until ctx ends. Whatever it then holds is
// released, with its work kept.
func Work(ctx context.Context, s *Seat, serve Serve) error {
	o := orders{Teammate: config.Teammate{Role: cmp.Or(s.role(), schema.Coder)}}
	if data, ok := os.LookupEnv(ordersVariable); ok {
		if err := json.Unmarshal([]byte(data), &o); err != nil {
			return err
		}
	}
	s.role, s.worker, s.lone = func() string { return o.Role }, true, o.Lone
	leave, err := s.Join()
	if err != nil {
		return err
	}
	defer leave()
	// Polls are all that an idle team costs, so a teammate's are rarer.
	w := &worker{Seat: s, self: o.Teammate, serve: serve, changes: s.Ledger.Watch(ctx, 3*disk.Poll, s.box().Path())}
	for ctx.Err() == nil {
		wait, err := w.step(ctx)
		if errors.Is(err, model.ErrOutage) {
			w.announce(down, w.seen)
			w.client = nil
			sleep(ctx, 30*time.Second, nil)
		} else if err != nil && ctx.Err() == nil {
			return err
		} else if wait > 0 {
			sleep(ctx, wait, w.changes)
		}
	}
	return nil
}

func sleep(ctx context.Context, d time.Duration, wake <-chan struct{}) {
	select {
	case <-ctx.Done():
	case <-wake:
	case <-time.After(d):
	}
}

// step does one thing, or says how long to wait for one.
func (w *worker) step(ctx context.Context) (time.Duration, error) {
	b, err := w.Ledger.Board()
	if err != nil {
		return 0, err
	}
	spent := w.team.Limits.Run.Tokens > 0 && b.Spent >= w.team.Limits.Run.Tokens
	want, wait, ok := w.pick(b)
	if ok && !spent {
		w.seen = b.Seq
		w.announce(working, b.Seq)
		return 0, w.take(ctx, want)
	}
	if unread, err := w.box().Unread(); err != nil {
		return 0, err
	} else if len(unread) > 0 && !spent && w.self.Agent == "" && time.Now().After(w.deaf) {
		w.announce(working, b.Seq)
		return 0, w.readMail(ctx)
	}
	if wait > 0 {
		w.announce(working, b.Seq) // the run must not end before that task has settled
		return wait, nil
	}
	if w.seen != b.Seq || w.beatOf(w.Name).State != idle {
		w.seen = b.Seq
		w.announce(idle, b.Seq)
	}
	return time.Hour, nil
}

// pick says what to claim: what it was handed, else a review, else work.
func (w *worker) pick(b *schema.Board) (_ Want, wait time.Duration, ok bool) {
	if slices.ContainsFunc(b.Tasks, func(t *schema.Task) bool { return t.Held() && t.Owner == w.Name }) {
		return Want{}, 0, true
	}
	for _, review := range []bool{true, false} {
		t, settling := w.next(b, review)
		if review && t != nil && !w.team.Library().Roles[w.role()].Can("approve") {
			continue
		}
		if wait = cmp.Or(wait, settling); t != nil {
			return Want{Review: review}, 0, true
		}
	}
	return Want{}, wait, false
}

// begin forgets the last job.
func (w *worker) begin(id string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.trail.task, w.causes, w.depth = id, nil, 0
	clear(w.shown)
}

var errTaken = errors.New("the task was taken away")

// take claims a task and sees the claim to its end, whatever that is.
func (w *worker) take(ctx context.Context, want Want) error {
	lib, err := w.library()
	if err != nil {
		return err
	}
	w.begin("")
	w.meta = w.describe(lib)
	a, err := w.Claim(ctx, want)
	if schema.Code(err) == schema.NothingReady { // another was quicker
		return nil
	} else if err != nil {
		return err
	}
	claim, stop := w.whileHeld(ctx, a.Task)
	err = w.attempt(claim, lib, a)
	taken := errors.Is(context.Cause(claim), errTaken)
	stop()
	if ctx.Err() != nil {
		return nil //nolint:nilerr // leaving releases the claim
	}
	if err != nil && !taken {
		if err = w.giveUp(ctx, a.Task, err); err != nil {
			return err
		}
	}
	if err := w.salvage(w.Name); err != nil {
		return err
	}
	// Landings go one at a time. Rather than queue, it leaves this one to the launcher.
	if a.State == schema.Review && !disk.Held(w.landingLock()) || !w.Running() {
		w.warn(w.land(ctx, a.ID))
	}
	return nil
}

// describe says, for the record, what a claim is made with.
func (w *worker) describe(lib *config.Library) map[string]string {
	meta := map[string]string{"model": cmp.Or(w.self.Agent, w.settings(lib).Name), "sandbox": sandbox.Name}
	if w.client != nil {
		meta["model"] = w.client.Name
	}
	for _, rule := range lib.Rules {
		meta["rules"] = strings.TrimPrefix(meta["rules"]+", "+rule.Name, ", ")
	}
	if w.unconfined() != nil {
		meta["sandbox"] = "off"
	}
	return meta
}

// whileHeld returns a context that ends within a moment of the claim on t.
func (w *worker) whileHeld(ctx context.Context, t *schema.Task) (context.Context, func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	done := make(chan struct{})
	go func() {
		defer close(done)
		for ctx.Err() == nil {
			if now, err := w.task(t.ID); err == nil && (now.Owner != t.Owner || now.State != t.State || now.Claimed != t.Claimed) {
				cancel(errTaken)
			}
			sleep(ctx, 200*time.Millisecond, nil) // in a busy team, most events are other people's
			sleep(ctx, time.Hour, w.changes)
		}
	}()
	return ctx, func() {
		cancel(nil)
		<-done
	}
}

// A setback ends an attempt, and leaves the task for another.
type setback string

func (s setback) Error() string { return string(s) }

var errBudget = errors.New("the run's tokens are spent")

// attempt works on a claimed task. With no error, it has moved the task on.
func (w *worker) attempt(ctx context.Context, lib *config.Library, a Assignment) (err error) {
	if most := w.team.Limits.Task.Attempts; a.State == schema.InProgress && a.Attempts > most {
		return w.reached(a.ID, "%d attempts were not enough (limits.task.attempts). Last: %s", most, strings.TrimSuffix(cmp.Or(a.Reason, strings.Join(a.Issues, "; ")), "."))
	} else if a.State == schema.Review && a.Misses >= most {
		return w.reached(a.ID, "%d reviews ended with no verdict (limits.task.attempts). Last: %s", most, a.Reason)
	}
	if a.Worktree, err = w.furnish(ctx, &a); err != nil {
		return err
	}
	j := &job{worker: w, lib: lib, part: lib.Roles[w.role()], a: a, mode: authoring}
	if a.State == schema.Review {
		j.mode = reviewing
	}
	switch {
	case a.Exec != "" && j.mode == authoring:
		return j.exec(ctx)
	case w.self.Agent != "":
		return j.delegate(ctx)
	}
	return j.converse(ctx)
}

// reached records that a limit was reached, and returns the refusal.
func (s *Seat) reached(id, format string, args ...any) error {
	return s.Ledger.Update(func(tx *ledger.Tx) error { return s.limit(tx, id, format, args...) })
}

// giveUp ends a claim whose attempt failed. An outage costs the task nothing, a
// setback costs an attempt, and anything else is for the person.
func (w *worker) giveUp(ctx context.Context, t *schema.Task, why error) (err error) {
	e := w.request(schema.Release, t.ID, why.Error())
	if _, retry := errors.AsType[setback](why); retry || errors.Is(why, model.ErrOutage) || errors.Is(why, errBudget) {
		e.Free = !retry
		_, err = w.interrupt(ctx, e)
	} else {
		_, err = w.Block(ctx, t.ID, why.Error())
	}
	if schema.Code(err) != "" { // it was taken away meanwhile
		err = nil
	}
	if errors.Is(why, model.ErrOutage) {
		return cmp.Or(err, why)
	}
	return err
}

// exec does a task that is a command.
func (j *job) exec(ctx context.Context) error {
	if err := j.denied(j.lib, j.a.ID, j.a.Exec); err != nil {
		return err
	}
	result, err := j.shell(ctx, j.policy(j.a.Worktree, j.part.Offline), j.a.Worktree, j.a.Exec, "")
	if err != nil {
		return err
	} else if result.Fault != "" {
		return setback(fmt.Sprintf("`%s` failed (%s): %s", j.a.Exec, result.Fault, tail(result.Output, 1000)))
	}
	return j.submitFor(ctx, fmt.Sprintf("Ran `%s`.\n%s", j.a.Exec, tail(result.Output, 8000)))
}

// submitFor submits for something that cannot be told of a refusal, or of steering.
func (j *job) submitFor(ctx context.Context, summary string) error {
	now, err := j.task(j.a.ID)
	if err != nil {
		return err
	}
	if len(now.Steering) > 0 {
		e := j.request(schema.Release, j.a.ID, "the person changed it meanwhile, so it starts again")
		e.Free = true
		_, err = j.interrupt(ctx, e)
		return err
	}
	_, err = j.Submit(ctx, j.a.ID, Submission{Summary: summary})
	if code := schema.Code(err); code == unchangedCode {
		return j.reached(j.a.ID, "%v", err)
	} else if code != "" {
		return setback(err.Error())
	}
	return err
}

// settings returns the model for this teammate: its own, its role's, or the team's.
func (w *worker) settings(lib *config.Library) config.Model { return w.modelFor(lib, w.self) }

func (s *Seat) modelFor(lib *config.Library, m config.Teammate) config.Model {
	return m.Model.Over(config.Model{Name: lib.Roles[m.Role].Model}).Over(s.team.Model)
}

func (s *Seat) openModel(ctx context.Context, m config.Model) (*model.Client, error) {
	return model.Open(ctx, m, s.team.Limits, filepath.Join(s.Ledger.Dir, "locks"))
}

// readMail gives an idle teammate one read-only turn on its mail.
func (w *worker) readMail(ctx context.Context) error {
	lib, err := w.library()
	if err != nil {
		return err
	}
	w.begin("")
	j := &job{worker: w, lib: lib, part: lib.Roles[w.role()], mode: chatting}
	if err := j.converse(ctx); err != nil && ctx.Err() == nil && schema.Code(err) != limitCode {
		w.deaf = time.Now().Add(time.Minute)
		w.log("", "its mail has to wait: "+err.Error())
	}
	return nil
}
