package supervisor

// This file begins and ends a run.

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"baton/ledger"
	"baton/ledger/disk"
	"baton/schema"
	"baton/teammate"
	"baton/teammate/mergequeue"
	"baton/teammate/tasks"
)

var theUser = schema.Member{Name: schema.Human}

func pidPath(s *tasks.Service) string { return filepath.Join(s.Ledger.LiveDir(), "run") }

// runPID returns the process of the latest run, or 0.
func runPID(s *tasks.Service) int {
	data, _ := os.ReadFile(pidPath(s))
	pid, _ := strconv.Atoi(strings.TrimSpace(string(data)))
	return pid
}

func lockRun(s *tasks.Service) (unlock func(), err error) {
	unlock, err = disk.LockWithin(300*time.Millisecond, s.Ledger.RunLock(), false)
	if errors.Is(err, context.DeadlineExceeded) {
		return nil, schema.Refuse(schema.CodeAlreadyRunning, "watch it with baton status --watch, or end it with baton stop",
			"a team is already running on %s, as process %d", s.Ledger.Name, runPID(s))
	}
	if err == nil {
		disk.Note(pidPath(s), strconv.Itoa(os.Getpid()))
	}
	return unlock, err
}

// Run runs the team until nothing can move, a limit is reached, or ctx ends. It
// leaves no process behind, and keeps all work.
func Run(ctx context.Context, s *tasks.Service, user teammate.Actor, o Options) (Summary, error) {
	launch, err := Prepare(ctx, s, user, o)
	if err != nil {
		return Summary{}, err
	}
	s = launch.Service
	unlock, err := lockRun(s)
	if err != nil {
		return Summary{}, err
	}
	defer unlock()
	l := newLauncher(s, launch, o)
	defer l.models.stop()
	if err := l.models.check(ctx, l.roster, launch.View.Board); err != nil {
		return Summary{}, err
	}
	if err := l.models.checkAhead(ctx, l.roster); err != nil {
		return Summary{}, err
	}
	if err := l.openHub(ctx); err != nil {
		return Summary{}, err
	}
	if l.serving != nil {
		defer l.serving.hub.Close(false) // in case it never starts
	}
	if o.Watch {
		stop, err := l.triggers().listen(o)
		if err != nil {
			return Summary{}, err
		}
		defer stop()
	}
	if err := l.start(ctx); err != nil {
		return Summary{}, err
	}
	cause := l.run(ctx)
	summary, err := l.end(ctx, cause)
	return summary, cmp.Or(cause, err)
}

func newLauncher(s *tasks.Service, launch *Launch, o Options) *launcher {
	l := &launcher{
		service:    s,
		options:    o,
		roster:     launch.Roster,
		script:     launch.script,
		only:       launch.View.Only,
		models:     newModels(s, o),
		reconciler: &reconciler{service: s, backoff: mergequeue.Backoff{}},
		log:        &runLog{service: s, tell: o.Event},
		nudge:      make(chan struct{}, 1),
	}
	l.pool = &pool{service: s, command: o.Command, runID: rand.Text(), wake: l.wake, processes: map[string]*process{}, exits: make(chan *process)}
	return l
}

// start records the run's beginning, and takes down what the last one said of its end.
func (l *launcher) start(ctx context.Context) error {
	target, err := l.service.CreateTarget(ctx, l.options.Into)
	if err != nil {
		return err
	}
	o := l.options
	run := schema.StartRecord{
		Goal: cmp.Or(o.Goal, o.Flow), Branch: target.Branch, Order: o.Order,
		Proof: l.service.Team.Proof, OwnTasks: o.fed(), Optional: o.Optional,
	}
	if !o.fed() {
		run.Only = l.only
	}
	e := schema.NewStart(run).By(theUser)
	return l.service.Ledger.Update(ctx, func(tx *ledger.Tx) error {
		l.log.last = tx.Board.Seq
		started, err := tx.Do(e)
		if err != nil {
			return err
		}
		l.started = schema.Ref(started.Seq)
		if err := l.adoptStranded(ctx, tx); err != nil {
			return err
		}
		for _, t := range tx.Board.Tasks {
			if !t.HasStopNotice {
				continue
			}
			if _, err := tx.Do(schema.NewNotice(t.ID, "")); err != nil {
				return err
			}
		}
		return nil
	})
}

// adoptStranded moves the tasks of a branch that is gone to the one that the person has named, if any.
func (l *launcher) adoptStranded(ctx context.Context, tx *ledger.Tx) error {
	if l.options.Into == "" {
		return nil
	}
	for _, t := range tx.Board.Tasks {
		if t.State != schema.Review || t.Branch == "" || l.service.Ledger.Repo.Tip(ctx, t.Branch) != "" {
			continue
		}
		if _, err := tx.Do(schema.NewRebranch(t.Branch, l.options.Into).By(theUser)); err != nil {
			return err
		}
	}
	return nil
}

// run runs the team, and returns why it could not go on. Being told to stop is no such cause.
func (l *launcher) run(ctx context.Context) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	err := l.checkBase(ctx)
	if err == nil {
		err = l.loop(ctx)
	}
	if ctx.Err() != nil {
		return nil //nolint:nilerr // whatever failed was cut short
	}
	return err
}

// checkBase stops a run whose setup or team-wide checks fail before anything has changed.
func (l *launcher) checkBase(ctx context.Context) error {
	b, err := l.service.Ledger.Board()
	if err != nil {
		return err
	}
	if len(b.UnfinishedInRun()) == 0 && !l.options.fed() {
		return nil
	}
	target, err := l.service.Target(ctx, l.options.Into)
	if err != nil {
		return err
	}
	return l.service.Checks(tasks.Baton, l.roster.Library).Base(ctx, target.Tip)
}

// end stops everything, and sums the run up.
func (l *launcher) end(ctx context.Context, cause error) (Summary, error) {
	interruptible := ctx
	ctx = context.WithoutCancel(ctx)
	if l.serving != nil {
		l.serving.hub.Close(l.over())
	}
	l.pool.dismissAll()
	l.aside.Wait()
	clearErr := l.pool.clearUp(ctx)
	b, err := l.service.Ledger.Board()
	if err != nil {
		return Summary{}, err
	}
	l.log.catchUp(b)
	explainErr := l.explain(ctx, b, cause)
	_, stopErr := l.service.Ledger.Record(ctx, schema.NewStop(l.why(b, cause)).By(theUser, l.started))
	left := len(b.UnfinishedInRun()) // once the run has stopped, the board no longer says what it was for
	b, err = l.service.Ledger.Board()
	if err != nil {
		return Summary{}, err
	}
	summary := l.log.summary(b)
	summary.Unfinished = left
	if l.feed != nil {
		summary.Result = l.feed.result
	}
	sealing, cancel := withGrace(interruptible, 2*grace) // signing may wait for a passphrase that never comes
	defer cancel()
	l.service.Ledger.WarnIf(l.service.Seal(sealing))
	return summary, errors.Join(clearErr, explainErr, stopErr)
}

// why says in a few words how the run ended.
func (l *launcher) why(b *schema.Board, cause error) string {
	switch left := len(b.UnfinishedInRun()); {
	case cause != nil:
		return cause.Error()
	case left == 0:
		return "all done"
	case l.rested:
		return fmt.Sprintf("%d unfinished, and everybody waits", left)
	default:
		return fmt.Sprintf("stopped with %d unfinished", left)
	}
}

// explain puts in the file any reason for stopping that no task states yet.
func (l *launcher) explain(ctx context.Context, b *schema.Board, cause error) error {
	reason := l.log.unstated()
	if reason == "" && cause != nil {
		reason = cause.Error()
	}
	t := noticeBoard(b)
	if reason == "" || t == nil {
		return nil
	}
	_, err := l.service.Ledger.Record(ctx, schema.NewStopNotice(t.ID, reason))
	return err
}

// noticeBoard returns the task that speaks for the run: the first unfinished one, else the last in the file.
func noticeBoard(b *schema.Board) *schema.Task {
	if open := b.UnfinishedInRun(); len(open) > 0 {
		return open[0]
	}
	for _, t := range slices.Backward(b.Tasks) {
		if !t.Archived {
			return t
		}
	}
	return nil
}

// withGrace returns a context that ends some time after ctx does.
func withGrace(ctx context.Context, d time.Duration) (context.Context, context.CancelFunc) {
	longer, cancel := context.WithCancel(context.WithoutCancel(ctx))
	stop := context.AfterFunc(ctx, func() { time.AfterFunc(d, cancel) })
	return longer, func() {
		stop()
		cancel()
	}
}
