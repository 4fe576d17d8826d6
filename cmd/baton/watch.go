package main

// This file holds the command watch.

import (
	"time"

	"baton/cmd/baton/internal/watch"
)

// watchPoll is how often to look for a check that has begun, which nothing signals.
const watchPoll = 300 * time.Millisecond

func watchTeam(c *call) error {
	w, err := watch.New(c.ctx, c.service.Ledger, c.service.Members, c.Args().First())
	if err != nil {
		return err
	}
	release := c.catchSignalsBriefly()
	defer release()
	changes := c.service.Ledger.Watch(c.ctx, watchPoll)
	for first := true; c.ctx.Err() == nil; first = false {
		if err := c.printWatched(w); err != nil || w.Over() {
			return err
		}
		if first && !c.service.Ledger.Running() {
			remark("No team is running. Start one with baton run, or leave with Ctrl-C.")
		}
		select {
		case <-changes:
		case <-time.After(watchPoll):
		case <-c.ctx.Done():
		}
	}
	return nil
}

func (c *call) printWatched(w *watch.Watch) error {
	lines, err := w.Next()
	if err != nil {
		return err
	}
	for _, line := range lines {
		if err := c.either(line, func() { c.say("%s", line) }); err != nil {
			return err
		}
	}
	return c.out.Flush()
}
