package joined

// This file runs checks for the hub.

import (
	"context"
	"runtime"
	"strconv"
	"sync"

	"baton/teammate/sandbox"
	"baton/teammate/seat"
)

// runErrands runs the checks that the hub hands out: as many at once as the machine has cores, or workers.
func (m *machine) runErrands(store *store) error {
	s := store.session
	free := make(chan string, max(runtime.NumCPU(), m.options.Workers))
	for i := range cap(free) {
		free <- "_check-" + strconv.Itoa(i+1)
	}
	var all sync.WaitGroup
	defer all.Wait()
	for {
		worktree := <-free
		errand, err := s.Post().Errand(s.Work)
		if err != nil {
			s.Wind(err)
			return err
		}
		all.Go(func() {
			m.runErrand(store, worktree, errand)
			free <- worktree
		})
	}
}

func (m *machine) runErrand(store *store, worktree string, errand seat.Errand) {
	s := store.session
	ctx, recall := context.WithCancel(s.Work)
	defer recall()
	go func() {
		_ = s.Post().AwaitRecall(ctx, errand.ID) // however it ends, nobody waits
		recall()
	}()
	report, err := m.check(ctx, store, worktree, errand)
	if err != nil {
		report.Trouble = err.Error()
	}
	_ = s.Post().Report(s.Life, errand.ID, report) // without it, the hub runs the check
}

// check runs one command on a clean copy of a tree, which can read no other copy.
func (m *machine) check(ctx context.Context, store *store, worktree string, errand seat.Errand) (seat.Report, error) {
	f := m.folder
	if err := store.fetch(errand.ID, errand.Order); err != nil {
		return seat.Report{}, err
	}
	shell := f.shell("check", sandbox.Shell{Policy: sandbox.Policy{Offline: errand.Offline}, Time: errand.Time, Output: errand.Output})
	shell.Check = true
	tree, err := f.fill(ctx, worktree, errand.Order, true, shell)
	if err != nil {
		return seat.Report{}, err
	}
	shell = tree.Shell(shell)
	result, err := shell.Run(ctx, tree.Root, errand.Command, "")
	return seat.Report{Result: result, Advice: shell.Explain(result), Free: f.unconfined()}, err
}
