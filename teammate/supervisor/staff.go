package supervisor

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"slices"
	"time"

	"baton/schema"
	"baton/teammate/config"
	"baton/teammate/prose"
	"baton/teammate/sandbox"
	"baton/teammate/seat"
	"baton/teammate/site"
	"baton/teammate/tasks"
)

const (
	grace     = 4 * time.Second // for a teammate to save its work and leave
	spareTime = 3 * time.Second // that a teammate beyond the roster stays with no work
)

// A hand is one teammate's process.
type hand struct {
	config.Teammate
	cmd       *exec.Cmd // nil while it is not running
	stdin     io.Closer // it leaves when this closes, as it does if the launcher dies
	stderr    *sandbox.Capture
	orders    tasks.Orders // that it was started with
	outdated  bool         // team.yaml has changed those since
	restarts  int
	notBefore time.Time
	needed    time.Time // when there was last work for it, if it is not on the roster
	dismissed bool
	lost      string // why it has been given up on
}

func (h *hand) running() bool { return h.cmd != nil }

func (h *hand) dismiss() {
	h.dismissed = true
	if h.running() {
		_ = h.stdin.Close()
	}
}

// staff starts, restarts and stops the teammates' processes.
type staff struct {
	site    *site.Site
	command []string
	runID   string
	wake    func()

	hands map[string]*hand
	exits chan *hand
}

// hire makes a teammate one of the staff, unless another process or machine has its name.
func (s *staff) hire(m config.Teammate) *hand {
	if s.hands[m.Name] == nil && config.MachineOf(m.Name) == "" && !s.site.Roll.Alive(m.Name) {
		s.hands[m.Name] = &hand{Teammate: m}
	}
	return s.hands[m.Name]
}

// muster hires the roster, and whoever else the ready work needs.
func (s *staff) muster(roster Roster, b *schema.Board) {
	for _, m := range roster.Listed {
		s.hire(m)
	}
	for _, m := range roster.extras(b) {
		h := s.hire(m)
		if h == nil {
			continue
		}
		h.needed = time.Now()
		if !h.running() {
			h.dismissed = false
		}
	}
}

// tend starts those who are due, and lets go of those who are spare.
func (s *staff) tend(roster Roster) error {
	for name, h := range s.hands {
		if h.dismissed || h.lost != "" {
			continue
		}
		spare := !h.needed.IsZero() && time.Since(h.needed) > spareTime
		if h.running() && spare && s.site.Roll.Beat(name).State == seat.Idle {
			h.dismiss()
		}
		if h.running() || time.Now().Before(h.notBefore) {
			continue
		}
		if err := s.spawn(h, roster.orders(h.Teammate)); err != nil {
			return fmt.Errorf("starting %s: %w", name, err)
		}
	}
	return nil
}

func (s *staff) spawn(h *hand, orders tasks.Orders) error {
	data, err := json.Marshal(orders)
	if err != nil {
		return err
	}
	h.orders = orders
	h.stderr = &sandbox.Capture{}
	cmd := exec.Command(s.command[0], s.command[1:]...)
	cmd.Dir = s.site.Ledger.Root
	cmd.Stderr = h.stderr
	cmd.WaitDelay = time.Second
	cmd.Env = append(os.Environ(),
		site.AsVariable+"="+h.Name, site.FileVariable+"="+s.site.Ledger.Path, site.RunVariable+"="+s.runID, ordersVariable+"="+string(data))
	sandbox.Isolate(cmd)
	h.stdin, err = cmd.StdinPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	h.cmd = cmd
	go func() {
		_ = cmd.Wait() // its state tells how it ended
		s.exits <- h
	}()
	return nil
}

// exited deals with a teammate's end. One that was not asked to leave has its
// claims released, and is started again, up to a limit.
func (s *staff) exited(ctx context.Context, h *hand) {
	how := h.cmd.ProcessState.String()
	h.cmd = nil
	if h.dismissed {
		return
	}
	if words := prose.Tail(h.stderr.String(), 400); words != "" {
		how += ": " + schema.Line(words, 400)
	}
	s.site.Warn(tasks.Keeper{Site: s.site}.Bury(ctx, h.Name, h.Name+" died ("+how+")"))
	clerk := s.site.Clerk(schema.Baton)
	h.restarts++
	if h.restarts > s.site.Team.Limits.Run.Restarts {
		reached := seat.Past(config.LimitRunRestarts, "%s died %d times, and is not started again", h.Name, h.restarts)
		reached.Last = how
		h.lost = reached.String()
		_ = clerk.Stop(ctx, "", reached) // the run ends with this, if work is left
		return
	}
	clerk.Log(ctx, "", fmt.Sprintf("%s died (%s), and is started again", h.Name, how))
	pause := min(time.Duration(h.restarts)*100*time.Millisecond, time.Second)
	h.notBefore = time.Now().Add(pause)
	time.AfterFunc(pause, s.wake)
}

// wipedOut reports whether a role has had teammates, and all have been given up on.
func (s *staff) wipedOut(role string) bool {
	lost := false
	for _, h := range s.hands {
		if h.Role == role && h.lost == "" {
			return false
		}
		lost = lost || h.Role == role
	}
	return lost
}

// quiet reports whether everybody has looked at b and found nothing to do.
func (s *staff) quiet(b *schema.Board) bool {
	for name, h := range s.hands {
		gone := h.lost != "" || h.dismissed && !h.running()
		if gone {
			continue
		}
		if !h.running() {
			return false
		}
		last := s.site.Roll.Beat(name)
		resting := last.State == seat.Down || last.State == seat.Idle && last.Seen == b.Seq
		if last.PID != h.cmd.Process.Pid || !resting {
			return false
		}
	}
	return true
}

// trouble says why some teammate could not work, or returns nil.
func (s *staff) trouble() error {
	for _, name := range slices.Sorted(maps.Keys(s.hands)) {
		h := s.hands[name]
		if h.lost != "" {
			return errors.New(h.lost)
		}
		if h.running() && s.site.Roll.Beat(name).State == seat.Down {
			return fmt.Errorf("%s cannot reach its model; no attempt was spent on that, and baton run goes on from here", name)
		}
	}
	return nil
}

// dismissAll asks every teammate to leave, and kills those that do not in time.
func (s *staff) dismissAll() {
	running := 0
	for _, h := range s.hands {
		h.dismiss()
		if h.running() {
			running++
		}
	}
	deadline := time.After(grace)
	for running > 0 {
		select {
		case h := <-s.exits:
			h.cmd = nil
			running--
		case <-deadline:
			s.killAll()
		}
	}
	for name := range s.hands {
		if !s.site.Roll.Alive(name) {
			s.site.Roll.Announce(name, seat.Away, 0)
		}
	}
}

func (s *staff) killAll() {
	for _, h := range s.hands {
		if h.running() {
			sandbox.Kill(h.cmd.Process.Pid)
		}
	}
}

// clearUp ends what the teammates have left running, and takes their claims and worktrees back.
func (s *staff) clearUp(ctx context.Context) error {
	sandbox.Sweep(site.RunVariable + "=" + s.runID)
	keeper := tasks.Keeper{Site: s.site}
	var errs []error
	for name := range s.hands {
		errs = append(errs, keeper.Dismiss(ctx, name, "the run was stopped"))
	}
	keeper.ForgetEnded()
	return errors.Join(append(errs, keeper.Prune(ctx))...)
}
