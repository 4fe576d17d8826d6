package main

// This file holds the commands by which the user takes work over, or undoes it.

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
		c.printf("%s\n\n%s is yours. Work in this directory:", strings.TrimSpace(a.Brief), a.ID)
		c.printf("worktree: %s", a.Worktree)
		c.printf("\nTo submit your work, and then have it reviewed:")
		c.printf("  $ %s", c.withFileFlag("baton submit "+a.ID+` --summary "…"`))
		c.printf("  $ %s", c.withFileFlag("baton run "+a.ID))
		c.printf("To give the task back instead, with your changes:")
		c.printf("  $ %s", c.withFileFlag("baton release "+a.ID+` --reason "…"`))
	})
}

func undo(c *call) error {
	undone, err := c.service.Undo(c.ctx, c.actor, c.Args().First(), c.String("reason"), c.Bool("with-dependents"))
	if err != nil {
		return err
	}
	return c.print(undone, func() { c.printf("%s", board.Undid(undone)) })
}
