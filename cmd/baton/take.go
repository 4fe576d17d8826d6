package main

// This file holds the commands by which the person takes work over, and takes it back.

import (
	"strings"

	"baton/cmd/baton/internal/board"
)

func take(c *call) error {
	a, err := c.service.TakeOver(c.ctx, c.actor, c.Args().First())
	if err != nil {
		return err
	}
	return c.assigned(a, func() {
		c.say("%s\n\n%s is yours. Work in this folder:", strings.TrimSpace(a.Brief), a.ID)
		c.say("worktree: %s", a.Worktree)
		c.say("\nTo hand it in, and then have it reviewed:")
		c.say("  $ %s", c.onThisLedger("baton submit "+a.ID+` --summary "…"`))
		c.say("  $ %s", c.onThisLedger("baton run "+a.ID))
		c.say("To give it back instead, with your changes:")
		c.say("  $ %s", c.onThisLedger("baton release "+a.ID+` --reason "…"`))
	})
}

func undo(c *call) error {
	undone, err := c.service.Undo(c.ctx, c.actor, c.Args().First(), c.String("reason"), c.Bool("with-dependents"))
	if err != nil {
		return err
	}
	return c.either(undone, func() { c.say("%s", board.Undid(undone)) })
}
