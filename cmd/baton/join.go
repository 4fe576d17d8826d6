package main

// This file holds the command join.

import (
	"fmt"

	"github.com/urfave/cli/v2"

	"baton/cmd/baton/internal/mcpserver"
	"baton/teammate/cluster/joined"
)

func joinCommand(modelFlags []cli.Flag) command {
	return command{
		use:     "join URL",
		about:   "work for a team on another machine; run it in an empty directory",
		example: "join nats://hub:4222 --workers 8",
		flags: append([]cli.Flag{
			&cli.IntFlag{Name: "workers", Usage: "run `N` teammates in each role; with 0, only run checks", Base: 10, Value: 1},
			texts("role", "the teammates' `ROLE`; repeat it for more roles (default: coder)"),
			text("name", "this machine's `NAME` (default: the server's user, else the host's name)"),
			text("agent", "use a coding agent instead of a model: a preset's `NAME`, or a command"),
			toggle("watch", "keep running, and wait for the team's next run"),
		}, modelFlags...),
		run:  join,
		bare: true,
	}
}

func join(c *call) error {
	workers := c.Int("workers")
	if workers < 0 || workers > maxWorkers {
		return usage(fmt.Sprint("give a number from 0 to ", maxWorkers), "a machine cannot have %d workers", workers)
	}
	if c.IsSet("as") {
		return usage("name the machine with --name", "a machine acts only as its own members")
	}
	release := c.catchSignals()
	defer release()
	return joined.Run(c.ctx, joined.Options{
		URL:     c.Args().First(),
		Name:    c.String("name"),
		Version: currentVersion(),
		Workers: workers,
		Roles:   c.StringSlice("role"),
		Model:   c.String("model"),
		Actions: c.String("actions"),
		Agent:   c.String("agent"),
		Watch:   c.Bool("watch"),
		Say:     remark,
	}, mcpserver.ServeTeammate)
}
