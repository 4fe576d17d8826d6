package check

// This file sends a check to a machine that checkers names. Any process may want one run, and only the
// run's own is connected, so they meet in a folder.

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"baton/ledger/disk"
	"baton/schema"
	"baton/teammate/prose"
	"baton/teammate/seat"
	"baton/teammate/site"
)

// An errand's file is its id, and how far it has come. Whoever waits for it holds its lock throughout.
const (
	askedSuffix = ".asked"
	takenMark   = ".by-" // and the machine
	doneSuffix  = ".done"

	trayPoll = 25 * time.Millisecond
)

// Tray is where checks wait for a machine.
type Tray struct{ dir, locks string }

// TrayOf returns a ledger's tray.
func TrayOf(s *site.Site) Tray {
	return Tray{dir: filepath.Join(s.Ledger.Dir, "cache", "errands"), locks: s.Locks()}
}

func (t Tray) path(name string) string { return filepath.Join(t.dir, name) }

func (t Tray) presence(machine string) string { return filepath.Join(t.locks, "checker-"+machine) }

func (t Tray) attends(machine string) bool { return disk.Held(t.presence(machine)) }

// Attend says that a machine takes checks, until resign is called or the process dies.
func (t Tray) Attend(machine string) (resign func()) {
	resign, err := disk.LockWithin(time.Second, t.presence(machine), false)
	if err != nil { // then the hub runs them
		return func() {}
	}
	return resign
}

// Take gives a machine an errand that is waiting, if there is one.
func (t Tray) Take(machine string) (errand seat.Errand, ok bool) {
	entries, _ := os.ReadDir(t.dir)
	for _, e := range entries {
		id, asked := strings.CutSuffix(e.Name(), askedSuffix)
		taken := t.path(id + takenMark + machine)
		if !asked || os.Rename(t.path(e.Name()), taken) != nil {
			continue
		}
		if data, _ := os.ReadFile(taken); disk.Held(taken) && json.Unmarshal(data, &errand) == nil {
			return errand, true
		}
		_ = os.Remove(taken) // whoever asked has died
	}
	return errand, false
}

// Awaited reports whether somebody still waits for an errand that a machine has taken.
func (t Tray) Awaited(machine, id string) bool { return disk.Held(t.path(id + takenMark + machine)) }

// A returned errand is a report, and who made it.
type returned struct {
	seat.Report
	Machine string
}

// Return hands in a machine's report.
func (t Tray) Return(machine, id string, report seat.Report) {
	if t.Awaited(machine, id) {
		data, _ := json.Marshal(returned{Report: report, Machine: machine})
		disk.Cache(t.path(id+doneSuffix), data)
	}
	_ = os.Remove(t.path(id + takenMark + machine))
}

// send waits for one of some machines to run an errand. It gives up when none is left that would.
func (t Tray) send(ctx context.Context, errand seat.Errand, checkers []string) (back returned, ok bool) {
	draft := t.path(errand.ID)
	unlock := disk.TryLock(draft)
	if unlock == nil {
		return back, false
	}
	defer unlock()
	defer t.clear(errand.ID, checkers)
	data, _ := json.Marshal(errand)
	if os.WriteFile(draft, data, 0o644) != nil || os.Rename(draft, draft+askedSuffix) != nil {
		return back, false
	}
	for ctx.Err() == nil {
		hopeful := t.underWay(errand.ID, checkers) // asked first, since the report is written before the errand is removed
		if data, err := os.ReadFile(draft + doneSuffix); err == nil {
			return back, json.Unmarshal(data, &back) == nil
		}
		if !hopeful {
			break
		}
		time.Sleep(trayPoll)
	}
	return back, false
}

func (t Tray) underWay(id string, checkers []string) bool {
	waiting := disk.Exists(t.path(id + askedSuffix))
	return slices.ContainsFunc(checkers, func(machine string) bool {
		return (waiting || disk.Exists(t.path(id+takenMark+machine))) && t.attends(machine)
	})
}

func (t Tray) clear(id string, checkers []string) {
	for _, suffix := range []string{"", askedSuffix, doneSuffix} {
		_ = os.Remove(t.path(id + suffix))
	}
	for _, machine := range checkers {
		_ = os.Remove(t.path(id + takenMark + machine))
	}
}

// runAway is [Session.run] on a checker. If none is there, or it is lost or cannot run the check, sent is false.
// A hook is the user's own file, and never goes. Nor does a tree that only the hub can lay out.
func (s *Session) runAway(ctx context.Context, on subject, p probe, alone bool) (r result, crowded, sent bool) {
	site := s.runner.Site
	team, tray := site.Team, TrayOf(site)
	if on.tree == "" || len(p.env) > 0 || !slices.ContainsFunc(team.Checkers, tray.attends) {
		return r, false, false
	}
	if site.Home.HubOnly(ctx, on.tree) != "" {
		return r, false, false
	}
	order, err := site.OrderFor(ctx, s.task.Branch, on.head, on.tree)
	if err != nil {
		site.Warn(fmt.Errorf("`%s` runs on the hub: %w", p.name, err))
		return r, false, false
	}
	leave, err := enter(ctx, site, alone)
	if err != nil {
		return r, false, false
	}
	done := site.NoteChecking(s.runner.Clerk.Name, s.task.ID, p.name)
	began := time.Now()
	back, ok := tray.send(ctx, seat.Errand{
		ID:      rand.Text(),
		Order:   order,
		Command: p.command,
		Offline: s.role.Offline,
		Time:    team.Limits.Command.Time,
		Output:  team.Limits.Command.Output,
	}, team.Checkers)
	done()
	crowded = leave()
	if back.Result.ExitCode == notFound {
		back.Trouble = back.Result.Output
	}
	if back.Trouble != "" {
		s.runner.Site.Clerk(schema.Baton).Log(ctx, s.task.ID, back.Machine+" could not run `"+p.name+"`, so the hub does: "+prose.Tail(back.Trouble, 1000))
	}
	if !ok || back.Trouble != "" {
		return r, false, false
	}
	r = result{Run: schema.Run{Verdict: schema.Unclear, Tree: on.tree}, ran: back.Result, advice: back.Advice, away: &back}
	r.span = span{Machine: back.Machine, Began: began, Ended: time.Now()}
	if r.ran.Fault == "" {
		r.Verdict = schema.Green
	}
	return r, crowded, true
}

// sign says in a check's event where it ran, and what confined it there.
func (r *returned) sign(meta map[string]string) {
	meta[schema.MetaMachine] = r.Machine
	delete(meta, schema.MetaSandbox)
	if r.Free {
		meta[schema.MetaSandbox] = schema.Off
	}
}
