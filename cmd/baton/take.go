package main

// This file holds the commands by which the person takes work over, and takes it back.

import (
	"strings"

	"baton/cmd/baton/internal/board"
)

func take(c *call) error {
	a, err := c.seat.Take(c.ctx, c.Args().First())
	if err != nil {
		return err
	}
	return c.assigned(a, func() {
		c.say("%s\n\n%s is yours. Work in this folder:", strings.TrimSpace(a.Brief), a.ID)
		c.say("worktree: %s", a.Worktree)
		c.say("\nThen baton submit %s hands it in, and baton run has it reviewed.", a.ID)
		c.say(`To give it back instead, with your changes: baton release %s --reason "…"`, a.ID)
	})
}

func undo(c *call) error {
	undone, err := c.seat.Undo(c.ctx, c.Args().First(), c.String("reason"), c.Bool("with-dependents"))
	if err != nil {
		return err
	}
	return c.either(undone, func() { c.say("%s", board.Undid(undone)) })
}
