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
	"baton/teammate"
	"baton/teammate/config"
	"baton/teammate/prose"
	"baton/teammate/sandbox"
	"baton/teammate/tasks"
	"baton/teammate/workspace"
)

const (
	grace     = 4 * time.Second // for a teammate to save its work and leave
	spareTime = 3 * time.Second // that a teammate beyond the roster stays with no work
)

// A process is one teammate's process.
type process struct {
	config.Teammate
	cmd       *exec.Cmd // nil while it is not running
	stdin     io.Closer // it leaves when this closes, as it does if the launcher dies
	stderr    *sandbox.Capture
	orders    tasks.LaunchConfig // that it was started with
	outdated  bool               // team.yaml has changed those since
	restarts  int
	notBefore time.Time
	needed    time.Time // when there was last work for it, if it is not on the roster
	dismissed bool
	lost      string // why it has been given up on
}

func (h *process) running() bool { return h.cmd != nil }

func (h *process) dismiss() {
	h.dismissed = true
	if h.running() {
		_ = h.stdin.Close()
	}
}

// pool starts, restarts and stops the teammates' processes.
type pool struct {
	service *tasks.Service
	command []string
	runID   string
	wake    func()

	processes map[string]*process
	exits     chan *process
}

// add makes a teammate one of the staff, unless another process or machine has its name.
func (s *pool) add(m config.Teammate) *process {
	if s.processes[m.Name] == nil && config.MachineOf(m.Name) == "" && !s.service.Members.Alive(m.Name) {
		s.processes[m.Name] = &process{Teammate: m}
	}
	return s.processes[m.Name]
}

// scale hires the roster, and whoever else the ready work needs.
func (s *pool) scale(roster Roster, b *schema.Board) {
	for _, m := range roster.Listed {
		s.add(m)
	}
	for _, m := range roster.extras(b) {
		h := s.add(m)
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
func (s *pool) tend(roster Roster) error {
	for name, h := range s.processes {
		if h.dismissed || h.lost != "" {
			continue
		}
		spare := !h.needed.IsZero() && time.Since(h.needed) > spareTime
		if h.running() && spare && s.service.Members.Heartbeat(name).State == teammate.Idle {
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

func (s *pool) spawn(h *process, orders tasks.LaunchConfig) error {
	data, err := json.Marshal(orders)
	if err != nil {
		return err
	}
	h.orders = orders
	h.stderr = &sandbox.Capture{}
	cmd := exec.Command(s.command[0], s.command[1:]...)
	cmd.Dir = s.service.Ledger.Root
	cmd.Stderr = h.stderr
	cmd.WaitDelay = time.Second
	cmd.Env = append(os.Environ(),
		workspace.AsVariable+"="+h.Name, workspace.FileVariable+"="+s.service.Ledger.Path, workspace.RunVariable+"="+s.runID, ordersVariable+"="+string(data))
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
func (s *pool) exited(ctx context.Context, h *process) {
	how := h.cmd.ProcessState.String()
	h.cmd = nil
	if h.dismissed {
		return
	}
	if words := prose.Tail(h.stderr.String(), 400); words != "" {
		how += ": " + schema.Line(words, 400)
	}
	s.service.Ledger.WarnIf(s.service.Workspaces().ReleaseDead(ctx, h.Name, h.Name+" died ("+how+")"))
	events := s.service.Events(tasks.Baton)
	h.restarts++
	if h.restarts > s.service.Team.Limits.Run.Restarts {
		reached := teammate.Exceeded(config.LimitRunRestarts, "%s died %d times, and is not started again", h.Name, h.restarts)
		reached.Last = how
		h.lost = reached.String()
		_ = events.Stop(ctx, "", reached) // the run ends with this, if work is left
		return
	}
	events.Log(ctx, "", fmt.Sprintf("%s died (%s), and is started again", h.Name, how))
	pause := min(time.Duration(h.restarts)*100*time.Millisecond, time.Second)
	h.notBefore = time.Now().Add(pause)
	time.AfterFunc(pause, s.wake)
}

// wipedOut reports whether a role has had teammates, and all have been given up on.
func (s *pool) wipedOut(role string) bool {
	lost := false
	for _, h := range s.processes {
		if h.Role == role && h.lost == "" {
			return false
		}
		lost = lost || h.Role == role
	}
	return lost
}

// quiet reports whether everybody has looked at b and found nothing to do.
func (s *pool) quiet(b *schema.Board) bool {
	for name, h := range s.processes {
		gone := h.lost != "" || h.dismissed && !h.running()
		if gone {
			continue
		}
		if !h.running() {
			return false
		}
		last := s.service.Members.Heartbeat(name)
		resting := last.State == teammate.Down || last.State == teammate.Idle && last.Seen == b.Seq
		if last.PID != h.cmd.Process.Pid || !resting {
			return false
		}
	}
	return true
}

// trouble says why some teammate could not work, or returns nil.
func (s *pool) trouble() error {
	for _, name := range slices.Sorted(maps.Keys(s.processes)) {
		h := s.processes[name]
		if h.lost != "" {
			return errors.New(h.lost)
		}
		if h.running() && s.service.Members.Heartbeat(name).State == teammate.Down {
			return fmt.Errorf("%s cannot reach its model; no attempt was spent on that, and baton run goes on from here", name)
		}
	}
	return nil
}

// dismissAll asks every teammate to leave, and kills those that do not in time.
func (s *pool) dismissAll() {
	running := 0
	for _, h := range s.processes {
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
	for name := range s.processes {
		if !s.service.Members.Alive(name) {
			s.service.Members.Announce(name, teammate.Away, 0)
		}
	}
}

func (s *pool) killAll() {
	for _, h := range s.processes {
		if h.running() {
			sandbox.Kill(h.cmd.Process.Pid)
		}
	}
}

// clearUp ends what the teammates have left running, and takes their claims and worktrees back.
func (s *pool) clearUp(ctx context.Context) error {
	sandbox.KillByEnv(workspace.RunVariable + "=" + s.runID)
	workspaces := s.service.Workspaces()
	var errs []error
	for name := range s.processes {
		errs = append(errs, workspaces.ReleaseStopped(ctx, name, "the run was stopped"))
	}
	workspaces.ForgetEnded()
	return errors.Join(append(errs, workspaces.Prune(ctx))...)
}
