package main

import (
	"time"

	"baton/cmd/baton/internal/watch"
)

// watchPoll is how often to look for running checks, whose start writes no event.
const watchPoll = 300 * time.Millisecond

func watchTeam(c *call) error {
	l := c.service.Ledger
	w, err := watch.New(c.ctx, l, c.service.Members, c.Args().First())
	if err != nil {
		return err
	}
	hint := !l.Running()
	return c.onEachChange(l.Watch(c.ctx, watchPoll), func() (done bool, _ error) {
		if err := c.printWatched(w); err != nil || w.Over() {
			return true, err
		}
		if hint {
			inform("No team is running. Start one with baton run, or leave with Ctrl-C.")
			hint = false
		}
		return false, nil
	})
}

func (c *call) printWatched(w *watch.Watch) error {
	lines, err := w.Next()
	if err != nil {
		return err
	}
	for _, line := range lines {
		if err := c.print(line, func() { c.printf("%s", line) }); err != nil {
			return err
		}
	}
	return c.out.Flush()
}
