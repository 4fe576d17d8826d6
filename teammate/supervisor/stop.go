package supervisor

import (
	"context"
	"errors"
	"os"
	"time"

	"baton/ledger/disk"
	"baton/schema"
	"baton/teammate/sandbox"
	"baton/teammate/site"
	"baton/teammate/tasks"
)

// Stop ends the running team, and reports whether there was one. It also tidies
// up after a run that was killed.
func Stop(ctx context.Context, person *tasks.Desk) (bool, error) {
	if person.Name() != schema.Human {
		return false, schema.Refuse(schema.CodePersonOnly, "ask the person", "only a person can stop the team")
	}
	s := person.Site()
	running := s.Running()
	if running {
		if err := stopLauncher(s); err != nil {
			return true, err
		}
	}
	if !s.Ledger.Started() {
		return running, nil
	}
	killHung(ctx, s)
	if err := s.Ledger.Sync(ctx); err != nil {
		return running, err
	}
	keeper := tasks.Keeper{Site: s}
	_, err := keeper.Recover(ctx)
	return running, errors.Join(err, keeper.Prune(ctx))
}

// freed reports whether a lock comes free within a time.
func freed(path string, within time.Duration) bool {
	unlock, err := disk.LockWithin(within, path, true)
	if err == nil {
		unlock()
	}
	return err == nil
}

func stopLauncher(s *site.Site) error {
	pid := runPID(s)
	if pid <= 0 {
		return nil
	}
	p, err := os.FindProcess(pid)
	if err != nil {
		return err
	}
	_ = p.Signal(os.Interrupt) // the lock tells whether it has ended
	if freed(s.RunLock(), 3*grace) {
		return nil
	}
	_ = p.Kill() // its teammates end when it does
	if freed(s.RunLock(), grace) {
		return nil
	}
	return errors.New("the run still holds its lock, though its process was killed")
}

// killHung ends the teammates that have not noticed the end of their run.
func killHung(ctx context.Context, s *site.Site) {
	for _, name := range s.Roll.Names() {
		last := s.Roll.Beat(name)
		if !last.Looping() || last.PID <= 0 || !s.Roll.Alive(name) || freed(s.Roll.LiveLock(name), time.Second) {
			continue
		}
		sandbox.Kill(last.PID)
		sleep(ctx, 100*time.Millisecond)
	}
}
