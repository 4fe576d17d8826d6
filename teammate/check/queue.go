package check

// This file sends a check to a machine that checkers names. Any process may want one run, and only the
// run's own is connected, so they meet in a folder.

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"baton/ledger"
	"baton/ledger/disk"
	"baton/teammate"
)

// An job's file is its id, and how far it has come. Whoever waits for it holds its lock throughout.
const (
	askedSuffix = ".asked"
	takenMark   = ".by-" // and the machine
	doneSuffix  = ".done"

	queuePoll = 25 * time.Millisecond
)

// Queue is where checks wait for a machine.
type Queue struct{ dir, locks string }

// QueueOf returns a ledger's queue.
func QueueOf(l *ledger.Ledger) Queue {
	return Queue{dir: filepath.Join(l.LiveDir(), "checks"), locks: l.LockDir()}
}

func (t Queue) path(name string) string { return filepath.Join(t.dir, name) }

func (t Queue) presence(machine string) string { return filepath.Join(t.locks, "checker-"+machine) }

func (t Queue) registered(machine string) bool { return disk.Held(t.presence(machine)) }

// Register says that a machine takes checks, until resign is called or the process dies.
func (t Queue) Register(machine string) (resign func()) {
	resign, err := disk.LockWithin(time.Second, t.presence(machine), false)
	if err != nil { // then the hub runs them
		return func() {}
	}
	return resign
}

// Take gives a machine an job that is waiting, if there is one.
func (t Queue) Take(machine string) (job teammate.CheckJob, ok bool) {
	entries, _ := os.ReadDir(t.dir)
	for _, e := range entries {
		id, asked := strings.CutSuffix(e.Name(), askedSuffix)
		taken := t.path(id + takenMark + machine)
		if !asked || os.Rename(t.path(e.Name()), taken) != nil {
			continue
		}
		if data, _ := os.ReadFile(taken); disk.Held(taken) && json.Unmarshal(data, &job) == nil {
			return job, true
		}
		_ = os.Remove(taken) // whoever asked has died
	}
	return job, false
}

// Awaited reports whether somebody still waits for an job that a machine has taken.
func (t Queue) Awaited(machine, id string) bool { return disk.Held(t.path(id + takenMark + machine)) }

// A remoteReport job is a report, and who made it.
type remoteReport struct {
	teammate.CheckReport
	Machine string
}

// Return hands in a machine's report.
func (t Queue) Return(machine, id string, report teammate.CheckReport) {
	if t.Awaited(machine, id) {
		data, _ := json.Marshal(remoteReport{CheckReport: report, Machine: machine})
		disk.Cache(t.path(id+doneSuffix), data)
	}
	_ = os.Remove(t.path(id + takenMark + machine))
}

// send waits for one of some machines to run an job. It gives up when none is left that would.
func (t Queue) send(ctx context.Context, job teammate.CheckJob, checkers []string) (back remoteReport, ok bool) {
	draft := t.path(job.ID)
	unlock := disk.TryLock(draft)
	if unlock == nil {
		return back, false
	}
	defer unlock()
	defer t.clear(job.ID, checkers)
	data, _ := json.Marshal(job)
	if os.WriteFile(draft, data, 0o644) != nil || os.Rename(draft, draft+askedSuffix) != nil {
		return back, false
	}
	for ctx.Err() == nil {
		hopeful := t.underWay(job.ID, checkers) // asked first, since the report is written before the job is removed
		if data, err := os.ReadFile(draft + doneSuffix); err == nil {
			return back, json.Unmarshal(data, &back) == nil
		}
		if !hopeful {
			break
		}
		time.Sleep(queuePoll)
	}
	return back, false
}

func (t Queue) underWay(id string, checkers []string) bool {
	waiting := disk.Exists(t.path(id + askedSuffix))
	return slices.ContainsFunc(checkers, func(machine string) bool {
		return (waiting || disk.Exists(t.path(id+takenMark+machine))) && t.registered(machine)
	})
}

func (t Queue) clear(id string, checkers []string) {
	for _, suffix := range []string{"", askedSuffix, doneSuffix} {
		_ = os.Remove(t.path(id + suffix))
	}
	for _, machine := range checkers {
		_ = os.Remove(t.path(id + takenMark + machine))
	}
}
