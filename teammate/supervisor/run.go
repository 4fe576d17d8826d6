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
	"baton/teammate/check"
	"baton/teammate/mergequeue"
	"baton/teammate/site"
	"baton/teammate/tasks"
)

func pidPath(s *site.Site) string { return filepath.Join(s.Ledger.Dir, "cache", "run") }

// runPID returns the process of the latest run, or 0.
func runPID(s *site.Site) int {
	data, _ := os.ReadFile(pidPath(s))
	pid, _ := strconv.Atoi(strings.TrimSpace(string(data)))
	return pid
}

func lockRun(s *site.Site) (unlock func(), err error) {
	unlock, err = disk.LockWithin(300*time.Millisecond, s.RunLock(), false)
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
func Run(ctx context.Context, person *tasks.Desk, o Options) (Summary, error) {
	launch, err := Prepare(ctx, person, o)
	if err != nil {
		return Summary{}, err
	}
	s := person.Site()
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

func newLauncher(s *site.Site, launch *Launch, o Options) *launcher {
	l := &launcher{
		site:      s,
		options:   o,
		roster:    launch.Roster,
		script:    launch.script,
		only:      launch.View.Only,
		models:    newModels(s, o),
		chores:    &chores{site: s, backoff: mergequeue.Backoff{}},
		chronicle: &chronicle{site: s, tell: o.Event},
		nudge:     make(chan struct{}, 1),
	}
	l.staff = &staff{site: s, command: o.Command, runID: rand.Text(), wake: l.wake, hands: map[string]*hand{}, exits: make(chan *hand)}
	return l
}

// start records the run's beginning, and takes down what the last one said of its end.
func (l *launcher) start(ctx context.Context) error {
	target, err := l.site.MakeTarget(ctx, l.options.Into)
	if err != nil {
		return err
	}
	e := l.site.Clerk(schema.Human).Request(schema.Start, "", cmp.Or(l.options.Goal, l.options.Flow))
	e.Branch = target.Branch
	e.Meta = map[string]string{schema.MetaOrder: l.options.Order}
	if l.options.fed() {
		e.Meta[schema.MetaOwnTasks] = schema.Yes
	} else {
		e.Items = l.only
	}
	if proof := l.site.Team.Proof; proof != "" {
		e.Meta[schema.MetaProof] = proof
	}
	if l.options.Optional {
		e.Meta[schema.MetaOptional] = schema.Yes
	}
	return l.site.Ledger.Update(ctx, func(tx *ledger.Tx) error {
		l.chronicle.last = tx.Board.Seq
		started, err := tx.Do(e)
		if err != nil {
			return err
		}
		l.started = schema.Ref(started.Seq)
		if err := l.adoptStranded(ctx, tx); err != nil {
			return err
		}
		for _, t := range tx.Board.Tasks {
			if !t.Halted {
				continue
			}
			if _, err := tx.Do(schema.Event{Kind: schema.Notice, Actor: schema.Baton, Task: t.ID}); err != nil {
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
		if t.State != schema.Review || t.Branch == "" || l.site.Ledger.Repo.Tip(ctx, t.Branch) != "" {
			continue
		}
		e := l.site.Clerk(schema.Human).Request(schema.Rebranch, "", t.Branch)
		e.Branch = l.options.Into
		if _, err := tx.Do(e); err != nil {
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
	if ctx.Err() != nil && errors.Is(err, context.Cause(ctx)) {
		return nil
	}
	return err
}

// checkBase stops a run whose setup or team-wide checks fail before anything has changed.
func (l *launcher) checkBase(ctx context.Context) error {
	b, err := l.site.Ledger.Board()
	if err != nil {
		return err
	}
	if len(tasks.ForTheRun(b)) == 0 && !l.options.fed() {
		return nil
	}
	target, err := l.site.Target(ctx, l.options.Into)
	if err != nil {
		return err
	}
	runner := check.Runner{Site: l.site, Clerk: l.site.Clerk(schema.Baton), Library: l.roster.Library}
	return runner.Base(ctx, target.Tip)
}

// end stops everything, and sums the run up.
func (l *launcher) end(ctx context.Context, cause error) (Summary, error) {
	if l.serving != nil {
		l.serving.hub.Close(l.over())
	}
	l.staff.dismissAll()
	l.aside.Wait()
	clearErr := l.staff.clearUp(ctx)
	b, err := l.site.Ledger.Board()
	if err != nil {
		return Summary{}, err
	}
	l.chronicle.catchUp(b)
	explainErr := l.explain(ctx, b, cause)
	person := l.site.Clerk(schema.Human)
	person.Because(l.started)
	_, stopErr := l.site.Ledger.Record(ctx, person.Request(schema.Stop, "", l.why(b, cause)))
	left := len(tasks.ForTheRun(b)) // once the run has stopped, the board no longer says what it was for
	b, err = l.site.Ledger.Board()
	if err != nil {
		return Summary{}, err
	}
	summary := l.chronicle.summary(b)
	summary.Unfinished = left
	if l.feed != nil {
		summary.Result = l.feed.result
	}
	l.site.Warn(l.site.Seal(ctx))
	return summary, errors.Join(clearErr, explainErr, stopErr)
}

// why says in a few words how the run ended.
func (l *launcher) why(b *schema.Board, cause error) string {
	switch left := len(tasks.ForTheRun(b)); {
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
	reason := l.chronicle.unstated()
	if reason == "" && cause != nil {
		reason = cause.Error()
	}
	t := noticeBoard(b)
	if reason == "" || t == nil {
		return nil
	}
	_, err := l.site.Ledger.Record(ctx, schema.Event{
		Kind:  schema.Notice,
		Actor: schema.Baton,
		Task:  t.ID,
		Text:  "the run stopped: " + reason,
		Meta:  map[string]string{schema.MetaCause: schema.CauseStop},
	})
	return err
}

// noticeBoard returns the task that speaks for the run: the first unfinished one, else the last in the file.
func noticeBoard(b *schema.Board) *schema.Task {
	if open := tasks.ForTheRun(b); len(open) > 0 {
		return open[0]
	}
	for _, t := range slices.Backward(b.Tasks) {
		if !t.Archived {
			return t
		}
	}
	return nil
}
