package main

import (
	"fmt"

	"baton/cmd/baton/internal/mcpserver"
	"baton/teammate/cluster/joined"
)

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
		Say:     inform,
	}, mcpserver.ServeTeammate)
}
