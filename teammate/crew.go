package teammate

// This file starts, restarts and stops the teammates' processes.

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"time"

	"baton/mailbox"
	"baton/schema"
	"baton/teammate/internal/config"
	"baton/teammate/internal/sandbox"
)

// grace is how long a teammate has to save its work and leave.
const grace = 4 * time.Second

// A hand is one teammate's process.
type hand struct {
	config.Teammate
	cmd       *exec.Cmd // nil while it is not running
	stdin     io.Closer // it leaves when this closes, as it does if the launcher dies
	stderr    *sandbox.Capture
	restarts  int
	notBefore time.Time
	needed    time.Time // when there was last work for it, if it is not on the roster
	dismissed bool
	lost      string // why it has been given up on
}

// staff starts the roster, and whoever else the ready work needs.
func (l *launcher) staff(ctx context.Context, b *schema.Board) error {
	for _, m := range l.roster {
		if l.crew[m.Name] == nil && !l.alive(m.Name) {
			l.crew[m.Name] = &hand{Teammate: m}
		}
	}
	for _, m := range l.extras(b) {
		if l.crew[m.Name] == nil && !l.alive(m.Name) {
			l.crew[m.Name] = &hand{Teammate: m}
		}
		if h := l.crew[m.Name]; h != nil {
			h.needed, h.dismissed = time.Now(), h.dismissed && h.cmd != nil
		}
	}
	l.warn(l.flagUnreviewable(b))
	if err := l.checkModels(ctx, b); err != nil && !l.Watch {
		return err
	} else if err != nil {
		l.say("%v", err)
	}
	for name, h := range l.crew {
		spare := !h.needed.IsZero() && time.Since(h.needed) > 3*time.Second
		if h.cmd != nil && spare && !h.dismissed && l.beatOf(name).State == idle {
			h.dismissed = true
			_ = h.stdin.Close()
		} else if h.cmd == nil && !h.dismissed && h.lost == "" && !time.Now().Before(h.notBefore) {
			if err := l.spawn(h); err != nil {
				return fmt.Errorf("starting %s: %w", name, err)
			}
		}
	}
	return nil
}

// flagUnreviewable says so on each task whose review no teammate can give, which
// also lets a lone author move on.
func (l *launcher) flagUnreviewable(b *schema.Board) error {
	unmanned := func(role string) bool {
		lost, left := false, false
		for _, h := range l.crew {
			lost, left = lost || h.Role == role && h.lost != "", left || h.Role == role && h.lost == ""
		}
		return role != schema.Human && role != schema.Checks && (!l.lib.Roles[role].Can("approve") || lost && !left)
	}
	for _, t := range b.Tasks {
		if t.State != schema.Review || t.Held() || t.Notice != "" {
			continue
		}
		if missing := b.Missing(t); slices.ContainsFunc(missing, unmanned) {
			text := "waits for you, since no teammate can review it in the role " + missing[slices.IndexFunc(missing, unmanned)] + ": tick its box, or add an issue"
			_, err := l.Ledger.Record(schema.Event{Kind: schema.Notice, Actor: schema.Baton, Task: t.ID, Text: text})
			return err
		}
	}
	return nil
}

// extras lists the teammates beyond the roster that there is work for now.
func (l *launcher) extras(b *schema.Board) (extra []config.Teammate) {
	add := func(name, role string) {
		named := func(m config.Teammate) bool { return m.Name == name }
		if !slices.ContainsFunc(l.roster, named) && !slices.ContainsFunc(extra, named) {
			extra = append(extra, l.recruit(name, role))
		}
	}
	// want makes sure of n teammates in a role who are not among those excluded.
	want := func(role string, n int, excluded func(string) bool) {
		for _, m := range l.roster {
			if m.Role == role && !excluded(m.Name) {
				n--
			}
		}
		for i := 1; n > 0; i++ {
			if name := role + "-" + strconv.Itoa(i); !excluded(name) && !slices.ContainsFunc(l.roster, func(m config.Teammate) bool { return m.Name == name }) {
				add(name, role)
				n--
			}
		}
	}
	load := map[string]int{}
	for _, t := range b.Tasks {
		switch {
		case t.State == schema.Review:
			for _, role := range slices.Compact(b.Missing(t)) {
				if l.lib.Roles[role].Can("approve") {
					load[role]++
					want(role, 1, func(name string) bool {
						return slices.Contains(t.Authors, name) || slices.ContainsFunc(t.Approvals, func(a schema.Approval) bool { return a.By == name })
					})
				}
			}
		case t.State.Ended() || (!t.Held() || !t.Live) && !b.Ready(t):
		case t.For != "" && l.roleOf(t.For) != "":
			add(t.For, l.roleOf(t.For))
		case t.For == "" && l.lib.Roles[b.RoleOf(t)].Name != "":
			load[b.RoleOf(t)]++
		}
	}
	for name, role := range l.lib.Roles {
		if len(role.Subscribes) > 0 {
			if unread, _ := mailbox.Open(l.Ledger.Dir, name+"-1").Unread(); len(unread) > 0 {
				add(name+"-1", name)
			}
		}
	}
	for role, n := range load {
		want(role, min(n, l.pool), func(string) bool { return false })
	}
	return extra
}

// recruit returns the settings of a teammate that the roster does not list.
func (l *launcher) recruit(name, role string) config.Teammate {
	m := l.team.Template(role)
	m.Name = name
	return l.withAgent(m)
}

// withAgent gives a teammate the run's agent. If the run names a model too,
// that one reviews.
func (l *launcher) withAgent(m config.Teammate) config.Teammate {
	if m.Agent == "" && m.Model.Name == "" && (m.Role != schema.Reviewer || l.team.Model.Name == "") {
		m.Agent = l.Agent
	}
	return m
}

func (l *launcher) spawn(h *hand) error {
	authors := 0
	for _, m := range l.roster {
		if m.Role == h.Role {
			authors++
		}
	}
	o := orders{Teammate: h.Teammate, Lone: authors <= 1 && l.pool == 1}
	o.Model = l.modelFor(l.lib, h.Teammate)
	data, err := json.Marshal(o)
	if err != nil {
		return err
	}
	cmd := exec.Command(l.Command[0], l.Command[1:]...)
	h.stderr = &sandbox.Capture{}
	cmd.Dir, cmd.Stderr, cmd.WaitDelay = l.Ledger.Root, h.stderr, time.Second
	cmd.Env = append(os.Environ(), "BATON_AS="+h.Name, "BATON_FILE="+l.Ledger.Path, ordersVariable+"="+string(data), runVariable+"="+l.id)
	sandbox.Isolate(cmd)
	if h.stdin, err = cmd.StdinPipe(); err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return err
	}
	h.cmd = cmd
	go func() {
		_ = cmd.Wait()
		l.exits <- h
	}()
	return nil
}

// exited deals with a teammate's end. One that was not asked to leave has its
// claims released, and is started again, up to a limit.
func (l *launcher) exited(h *hand) {
	how := h.cmd.ProcessState.String()
	if h.cmd = nil; h.dismissed {
		return
	}
	if words := tail(h.stderr.String(), 400); words != "" {
		how += ": " + schema.Line(words, 400)
	}
	l.warn(l.releaseAll(h.Name, h.Name+" died ("+how+")", false))
	self := l.as(schema.Baton)
	if h.restarts++; h.restarts > l.team.Limits.Run.Restarts {
		h.lost = fmt.Sprintf("%s died %d times, and is not started again (limits.run.restarts). Last: %s", h.Name, h.restarts, how)
		_ = self.reached("", "%s", h.lost)
		return
	}
	self.log("", fmt.Sprintf("%s died (%s), and is started again", h.Name, how))
	pause := min(time.Duration(h.restarts)*100*time.Millisecond, time.Second)
	h.notBefore = time.Now().Add(pause)
	time.AfterFunc(pause, l.wake)
}

// dismissAll asks every teammate to leave, and kills those that do not in time.
func (l *launcher) dismissAll() {
	running := 0
	for _, h := range l.crew {
		if h.dismissed = true; h.cmd != nil {
			running++
			_ = h.stdin.Close()
		}
	}
	for deadline := time.After(grace); running > 0; {
		select {
		case h := <-l.exits:
			h.cmd, running = nil, running-1
		case <-deadline:
			for _, h := range l.crew {
				if h.cmd != nil {
					sandbox.Kill(h.cmd.Process.Pid)
				}
			}
		}
	}
	for name := range l.crew {
		if !l.alive(name) {
			l.as(name).announce(away, 0)
		}
	}
}
