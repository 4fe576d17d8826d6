package supervisor

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"baton/ledger/disk"
	"baton/schema"
	"baton/teammate"
	"baton/teammate/config"
	"baton/teammate/plan/flow"
	"baton/teammate/scheduler"
	"baton/teammate/tasks"
)

// A launcher watches the ledger for as long as a run lasts.
type launcher struct {
	service *tasks.Service
	options Options
	roster  Roster
	script  *flow.Script
	only    []string // the tasks that the run is for
	started string   // the event that began the run

	pool       *pool
	models     *models
	reconciler *reconciler
	log        *runLog
	feed       *feed
	serving    *serving

	aside   sync.WaitGroup // the goroutines beside the loop
	nudge   chan struct{}  // from those, to the loop
	rested  bool           // it is ending because nothing can move
	stalled int            // the event after which a watching run last said so
	broken  string         // what it last said was wrong with team.yaml
	paused  string         // the fault that a watching run last told of
}

func (l *launcher) loop(ctx context.Context) error {
	changes := l.service.Ledger.Watch(ctx, disk.Poll, l.service.Members.Path("*"))
	saves := l.service.Ledger.WatchFile(ctx)
	limit := l.service.Team.Limits.Run.Time
	var deadline <-chan time.Time
	if limit > 0 {
		deadline = time.After(limit)
	}
	first := l.service
	l.background(func() { followFile(ctx, first, saves) })
	l.startFeed(ctx)
	if l.options.Watch {
		l.triggers().schedule(ctx, l.background)
	}
	for {
		if done, err := l.look(ctx); done || err != nil {
			return err
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-deadline:
			return l.halt(ctx, teammate.Exceeded(config.LimitRunTime, "the run has taken %s", limit))
		case h := <-l.pool.exits:
			l.pool.exited(ctx, h)
		case <-changes:
		case <-l.nudge:
		}
	}
}

// look does what the board now calls for, and says whether the run is over.
func (l *launcher) look(ctx context.Context) (done bool, _ error) {
	b, err := l.service.Ledger.Board()
	if err != nil {
		return true, err
	}
	l.log.catchUp(b)
	if reached, spent := scheduler.RunSpent(b, l.service.Team.Limits); spent && l.cutShort(b) {
		return true, l.halt(ctx, reached)
	}
	if err := l.startReconciler(ctx, b); err != nil {
		return true, err
	}
	if err := l.staffWork(ctx, b); err != nil {
		return true, err
	}
	if err := l.feed.failure(); err != nil {
		return true, err
	}
	l.feed.poke()
	if !l.resting(ctx, b) {
		return false, nil
	}
	return l.atRest(ctx, b)
}

// resting reports whether nobody has anything to do on b.
func (l *launcher) resting(ctx context.Context, b *schema.Board) bool {
	return !l.reconciler.busy.Load() && !due(b) && l.feed.resting(b) && l.pool.quiet(b) && l.machinesRest(ctx, b)
}

// cutShort reports whether a run whose budget is spent must end for that. What is approved lands first.
func (l *launcher) cutShort(b *schema.Board) bool {
	if slices.ContainsFunc(b.Tasks, b.Landable) {
		return false
	}
	return l.options.Watch || len(b.UnfinishedInRun()) > 0
}

// background runs f beside the loop, and has the loop look again when it is done.
func (l *launcher) background(f func()) {
	l.aside.Go(func() {
		f()
		l.wake()
	})
}

func (l *launcher) wake() {
	select {
	case l.nudge <- struct{}{}:
	default:
	}
}

func sleep(ctx context.Context, d time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
}

// followFile folds in the person's saves as they come.
func followFile(ctx context.Context, s *tasks.Service, saves <-chan struct{}) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-saves:
		}
		sleep(ctx, 30*time.Millisecond) // a save is often several steps
		s.Ledger.WarnIf(s.Ledger.Sync(ctx))
	}
}

// startReconciler starts a round of landings and recovery, if one is due. What is
// held up is tried again now and then, and the roles and rules are read again.
func (l *launcher) startReconciler(ctx context.Context, b *schema.Board) error {
	c := l.reconciler
	if err := c.failing(); err != nil {
		return err
	}
	if c.busy.Load() {
		return nil
	}
	l.reread()
	if !c.stale() && !due(b) {
		return nil
	}
	if c.stale() {
		lib, err := l.service.Team.Usable()
		if err != nil {
			return err
		}
		l.roster.Library = lib
		c.round = time.Now()
	}
	c.busy.Store(true)
	l.background(func() { c.do(ctx) })
	return nil
}

// staffWork sees that the work has its teammates, and they their models.
func (l *launcher) staffWork(ctx context.Context, b *schema.Board) error {
	if err := l.serve(ctx); err != nil {
		return err
	}
	l.pool.replaceOutdated()
	if l.options.NoWorkers {
		l.standIn(ctx, b)
	} else {
		l.pool.scale(l.roster, b)
	}
	l.service.Ledger.WarnIf(l.flagUnreviewable(ctx, b))
	if err := l.models.check(ctx, l.roster, b); err != nil {
		if _, unpriced := errors.AsType[noPriceError](err); unpriced || !l.options.Watch {
			return err
		}
		l.options.say("%v", err)
	}
	return l.pool.tend(l.roster)
}

// flagUnreviewable says so on a task whose review no teammate can give, which
// also lets a lone author move on.
func (l *launcher) flagUnreviewable(ctx context.Context, b *schema.Board) error {
	unmanned := func(role string) bool {
		isRole := role != schema.Human && role != schema.Checks
		return isRole && (!l.roster.reviews(role) || l.pool.wipedOut(role))
	}
	for _, t := range b.Tasks {
		if t.State != schema.Review || t.Held() || t.Notice != "" {
			continue
		}
		missing := b.Missing(t)
		if i := slices.IndexFunc(missing, unmanned); i >= 0 {
			text := "waits for you, since no teammate can review it in the role " + missing[i] + ": tick its box, or add an issue"
			_, err := l.service.Ledger.Record(ctx, schema.NewNotice(t.ID, text))
			return err
		}
	}
	return nil
}

// atRest decides what a quiet team does: end, or wait for the person.
func (l *launcher) atRest(ctx context.Context, b *schema.Board) (done bool, _ error) {
	if err := l.service.Ledger.Sync(ctx); err != nil {
		return true, err
	}
	if now, err := l.service.Ledger.Board(); err != nil || now.Seq != b.Seq {
		return false, err
	}
	workLeft := len(b.UnfinishedInRun()) > 0
	if b.Pause.Why != "" {
		return l.whilePaused(b.Pause.Why)
	}
	if l.options.Watch {
		if l.stalled < b.Shown && workLeft {
			l.options.say("Nothing can move; watching %s for your edits.", l.service.Ledger.Name)
		}
		l.stalled = b.Shown
		return false, nil
	}
	l.rested = true
	if workLeft {
		return true, l.pool.trouble()
	}
	return true, nil
}

// whilePaused ends the run for a fault that is no task's. A watching run tells of it once, and its team tries again.
func (l *launcher) whilePaused(why string) (done bool, _ error) {
	if !l.options.Watch {
		return true, fmt.Errorf("%s. No attempt was spent on that, and baton run goes on from here", why)
	}
	if why != l.paused {
		l.options.say("Paused: %s. No attempt was spent on that, and the team goes on once it is mended.", why)
	}
	l.paused = why
	return false, nil
}

// halt ends the run at a limit, which its first unfinished task then states.
func (l *launcher) halt(ctx context.Context, reached teammate.LimitReached) error {
	if err := l.service.Events(tasks.Baton).Stop(ctx, "", reached); schema.Code(err) != schema.CodeLimit {
		return err
	}
	return nil
}

func (l *launcher) triggers() triggers { return triggers{service: l.service} }
