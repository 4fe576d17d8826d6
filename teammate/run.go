package teammate

// This file is the launcher: it starts teammates, watches the ledger, and says
// when nothing can move. It hands out no work.

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"baton/ledger"
	"baton/ledger/disk"
	"baton/schema"
	"baton/teammate/internal/config"
	"baton/teammate/internal/flow"
	"baton/teammate/internal/sandbox"
)

// Options says how to run a team. The zero value, with a Command, will do.
type Options struct {
	Command []string // starts a process that calls [Work]

	Model, Actions, Agent string
	Into, Order           string
	Workers               int
	Optional, Watch       bool

	Goal string            // to plan first
	Flow string            // to take the tasks from
	Args map[string]string // for the flow

	// Each of these may be nil.
	Event    func(schema.Event)
	Say      func(string)
	Confirm  func(question string) bool
	Progress func(done, total int64)
}

func (o *Options) say(format string, args ...any) {
	if o.Say != nil {
		o.Say(fmt.Sprintf(format, args...))
	}
}

// Summary is how a run ended.
type Summary struct {
	Landed     []*schema.Task `json:"landed"`
	Needs      []Need         `json:"needs"`
	Unfinished int            `json:"unfinished"`
	Tokens     int            `json:"tokens"`
	Limits     []string       `json:"limits,omitempty"` // those that were reached
	Result     string         `json:"result,omitempty"` // of its goal or flow
}

type launcher struct {
	*Seat
	Options
	lib     *config.Library
	id      string
	script  *flow.Script
	roster  []config.Teammate
	pool    int // how many teammates a role may grow to
	summary Summary

	crew    map[string]*hand
	exits   chan *hand
	models  map[string]bool // the members whose model has been checked
	stops   []func()
	printed int
	untold  []string // limits that were reached, and blocked no task

	tasks   sync.WaitGroup // the goroutines beside the loop
	nudge   chan struct{}  // from those, to the loop
	chore   atomic.Bool    // landing or recovery is under way
	chored  time.Time
	fails   atomic.Int32
	driver  *driver
	rested  bool // it is ending because nothing can move
	stalled int  // the event after which a watching run last said so
}

func (s *Seat) runLock() string { return filepath.Join(s.Ledger.Dir, "locks", "run") }

// Running reports whether a team is running on the ledger.
func (s *Seat) Running() bool { return disk.Held(s.runLock()) }

func (s *Seat) runPID() int {
	data, _ := os.ReadFile(filepath.Join(s.Ledger.Dir, "cache", "run"))
	pid, _ := strconv.Atoi(strings.TrimSpace(string(data)))
	return pid
}

// Run runs the team until nothing can move, a limit is reached, or ctx ends. It
// leaves no process behind, and keeps all work.
func (s *Seat) Run(ctx context.Context, o Options) (Summary, error) {
	l, view, err := s.newLauncher(o)
	if err != nil {
		return Summary{}, err
	}
	unlock, err := disk.LockWithin(300*time.Millisecond, s.runLock(), false)
	if errors.Is(err, context.DeadlineExceeded) {
		return Summary{}, schema.Refuse("already_running", "watch it with baton status --watch, or end it with baton stop", "a team is already running on %s, as process %d", s.Ledger.Name, s.runPID())
	} else if err != nil {
		return Summary{}, err
	}
	defer unlock()
	disk.Note(filepath.Join(s.Ledger.Dir, "cache", "run"), strconv.Itoa(os.Getpid()))
	defer func() {
		for _, stop := range l.stops {
			stop()
		}
	}()
	if err := l.checkModels(ctx, view.Board); err != nil {
		return Summary{}, err
	}
	if err := l.start(); err != nil {
		return Summary{}, err
	}
	ctx, cancel := context.WithCancel(ctx)
	if err = l.checkBase(ctx); err == nil {
		err = l.loop(ctx)
	}
	if ctx.Err() != nil && errors.Is(err, context.Cause(ctx)) {
		err = nil
	}
	cancel()
	err = cmp.Or(err, l.end(err))
	return l.summary, err
}

const stoppedNotice = "the run stopped: "

func (l *launcher) start() error {
	branch, _, err := l.target(l.Into, true)
	if err != nil {
		return err
	}
	if l.Watch {
		if err := l.listen(); err != nil {
			return err
		}
	}
	return l.Ledger.Update(func(tx *ledger.Tx) error {
		e := l.request(schema.Start, "", cmp.Or(l.Goal, l.Flow))
		e.Branch, e.Meta, l.printed = branch, map[string]string{"order": l.Order}, tx.Board.Seq
		if l.Optional {
			e.Meta["optional"] = "yes"
		}
		e, err := tx.Do(e)
		l.causes = []string{schema.Ref(e.Seq)}
		for _, t := range tx.Board.Tasks {
			if strings.HasPrefix(t.Notice, stoppedNotice) && err == nil {
				_, err = tx.Do(schema.Event{Kind: schema.Notice, Actor: schema.Baton, Task: t.ID})
			}
		}
		return err
	})
}

func (l *launcher) loop(ctx context.Context) error {
	changes, saves := l.Ledger.Watch(ctx, disk.Poll, l.memberPath("*")), l.Ledger.WatchFile(ctx)
	var deadline <-chan time.Time
	if limit := l.team.Limits.Run.Time; limit > 0 {
		deadline = time.After(limit)
	}
	l.beside(func() { l.followFile(ctx, saves) })
	l.startDriver(ctx)
	l.startSchedules(ctx)
	for {
		b, err := l.Ledger.Board()
		if err != nil {
			return err
		}
		l.show(b)
		if limit := l.team.Limits.Run.Tokens; limit > 0 && b.Spent >= limit && (unfinished(b) > 0 || l.Watch) && !slices.ContainsFunc(b.Tasks, b.Landable) {
			return l.halt("the run has used %d tokens (limits.run.tokens)", b.Spent)
		}
		if err := cmp.Or(l.doChores(ctx, b), l.staff(ctx, b), l.driver.poke()); err != nil {
			return err
		}
		if l.quiet(b) {
			if done, err := l.atRest(b); done || err != nil {
				return err
			}
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-deadline:
			return l.halt("the run has taken %s (limits.run.time)", l.team.Limits.Run.Time)
		case h := <-l.exits:
			l.exited(h)
		case <-changes:
		case <-l.nudge:
		}
	}
}

// beside runs f beside the loop, and has the loop look again when it is done.
func (l *launcher) beside(f func()) {
	l.tasks.Go(func() {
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

// followFile folds in the person's saves as they come.
func (l *launcher) followFile(ctx context.Context, saves <-chan struct{}) {
	for sleep(ctx, time.Hour, saves); ctx.Err() == nil; sleep(ctx, time.Hour, saves) {
		sleep(ctx, 30*time.Millisecond, nil) // a save is often several steps
		l.warn(l.Ledger.Sync())
	}
}

// show passes on the events up to b's.
func (l *launcher) show(b *schema.Board) {
	if l.printed >= b.Seq {
		return
	}
	for e, err := range l.Ledger.Events(l.printed) {
		if err != nil {
			return
		}
		if l.printed = e.Seq; e.Kind == schema.Land {
			t, _ := l.task(e.Task)
			l.summary.Landed = append(l.summary.Landed, t)
		} else if e.Kind == schema.Limit {
			l.summary.Limits, l.untold = append(l.summary.Limits, e.Text), append(l.untold, e.Text)
		} else if e.Kind == schema.Block {
			l.untold = slices.DeleteFunc(l.untold, func(limit string) bool { return limit == e.Text })
		}
		if l.Event != nil {
			l.Event(e)
		}
	}
}

// due reports whether a task can land, and has not been found to be held up.
func due(b *schema.Board) bool {
	return slices.ContainsFunc(b.Tasks, func(t *schema.Task) bool { return t.Notice == "" && t.Awaiting == "" && b.Landable(t) })
}

// doChores sees to landings and recovery, beside the loop. What is held up is
// tried again now and then, and so are the settings.
func (l *launcher) doChores(ctx context.Context, b *schema.Board) error {
	const every = 1900 * time.Millisecond
	if l.fails.Load() > 3 {
		return errors.New("landing or recovery keeps failing; see the warnings above")
	}
	if stale := time.Since(l.chored) > every; l.chore.Load() || !stale && !due(b) {
		return nil
	} else if stale {
		lib, err := l.library()
		if err != nil {
			return err
		}
		l.lib, l.chored = lib, time.Now()
	}
	l.chore.Store(true)
	l.beside(func() {
		defer l.chore.Store(false)
		if err := l.chores(ctx, func() bool { return true }); err == nil || ctx.Err() != nil {
			l.fails.Store(0)
		} else {
			l.warn(err)
			l.fails.Add(1)
		}
	})
	return nil
}

// quiet reports whether everybody has looked at b and found nothing to do.
func (l *launcher) quiet(b *schema.Board) bool {
	if l.chore.Load() || due(b) || !l.driver.resting(b) {
		return false
	}
	for name, h := range l.crew {
		if h.lost != "" || h.dismissed && h.cmd == nil {
			continue
		} else if h.cmd == nil {
			return false
		}
		if last := l.beatOf(name); last.PID != h.cmd.Process.Pid || last.State != down && (last.State != idle || last.Seen != b.Seq) {
			return false
		}
	}
	return true
}

// atRest decides what a quiet team does: end, or wait for the person.
func (l *launcher) atRest(b *schema.Board) (done bool, err error) {
	if err := l.Ledger.Sync(); err != nil {
		return true, err
	}
	if now, err := l.Ledger.Board(); err != nil || now.Seq != b.Seq {
		return false, err
	}
	if l.Watch {
		if l.stalled < b.Shown && unfinished(b) > 0 {
			l.say("Nothing can move; watching %s for your edits.", l.Ledger.Name)
		}
		l.stalled = b.Shown
		return false, nil
	}
	l.rested = true
	for _, name := range slices.Sorted(maps.Keys(l.crew)) {
		if h := l.crew[name]; h.lost != "" && unfinished(b) > 0 {
			return true, errors.New(h.lost)
		} else if h.cmd != nil && l.beatOf(name).State == down && unfinished(b) > 0 {
			return true, fmt.Errorf("%s cannot reach its model; no attempt was spent on that, and baton run goes on from here", name)
		}
	}
	return true, nil
}

// halt ends the run at a limit, which its first unfinished task then states.
func (l *launcher) halt(format string, args ...any) error {
	if err := l.as(schema.Baton).reached("", format, args...); schema.Code(err) != limitCode {
		return err
	}
	return nil
}

// end stops everything, and sums the run up.
func (l *launcher) end(cause error) error {
	l.dismissAll()
	l.tasks.Wait()
	sandbox.Sweep(runVariable + "=" + l.id)
	var err error
	for name := range l.crew {
		err = errors.Join(err, l.releaseAll(name, "the run was stopped", true))
	}
	err = errors.Join(err, l.prune())
	b, boardErr := l.Ledger.Board()
	if boardErr != nil {
		return boardErr
	}
	l.show(b)
	why := "all done"
	if n := unfinished(b); n > 0 && l.rested {
		why = fmt.Sprintf("%d unfinished, and everybody waits", n)
	} else if n > 0 {
		why = fmt.Sprintf("stopped with %d unfinished", n)
	}
	if cause != nil {
		why = cause.Error()
	}
	err = errors.Join(err, l.explain(b, cause))
	_, stopErr := l.Ledger.Record(l.request(schema.Stop, "", why))
	if b, boardErr = l.Ledger.Board(); boardErr == nil {
		l.summary.Needs, l.summary.Unfinished, l.summary.Tokens = Needs(b), unfinished(b), b.Spent
		l.summary.Result = l.driver.text()
	}
	l.warn(l.seal())
	return errors.Join(err, stopErr, boardErr)
}

// explain puts in the file any reason for stopping that no task states yet.
func (l *launcher) explain(b *schema.Board, cause error) error {
	reasons := l.untold
	if cause != nil {
		reasons = append(reasons, cause.Error())
	}
	i := slices.IndexFunc(b.Tasks, func(t *schema.Task) bool { return open(b, t) })
	for k := len(b.Tasks) - 1; i < 0 && k >= 0; k-- {
		if !b.Tasks[k].Archived {
			i = k
		}
	}
	if len(reasons) == 0 || i < 0 {
		return nil
	}
	_, err := l.Ledger.Record(schema.Event{Kind: schema.Notice, Actor: schema.Baton, Task: b.Tasks[i].ID, Text: stoppedNotice + reasons[0]})
	return err
}

// Stop ends the running team, and reports whether there was one. It also tidies
// up after a run that was killed.
func (s *Seat) Stop(ctx context.Context) (bool, error) {
	if s.Name != schema.Human {
		return false, schema.Refuse("person_only", "ask the person", "only a person can stop the team")
	}
	running := s.Running()
	if p, err := os.FindProcess(s.runPID()); running && err == nil && p.Pid > 0 {
		_ = p.Signal(os.Interrupt)
		unlock, err := disk.LockWithin(3*grace, s.runLock(), true)
		if err != nil { // its teammates end when it does
			_ = p.Kill()
			if unlock, err = disk.LockWithin(grace, s.runLock(), true); err != nil {
				return true, err
			}
		}
		unlock()
	}
	if !s.Ledger.Started() {
		return running, nil
	}
	for _, name := range s.memberNames() { // one that is hung has not noticed
		if last := s.beatOf(name); last.Seen > 0 && last.PID > 0 && s.alive(name) {
			if unlock, err := disk.LockWithin(time.Second, s.livePath(name), true); err == nil {
				unlock()
			} else {
				sandbox.Kill(last.PID)
				sleep(ctx, 100*time.Millisecond, nil)
			}
		}
	}
	return running, cmp.Or(s.Ledger.Sync(), s.chores(ctx, func() bool { return false }), s.prune())
}
