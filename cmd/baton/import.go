package main

import (
	"strings"

	"baton/teammate/intake"

	"github.com/urfave/cli/v2"

	"baton/cmd/baton/internal/output"
)

func importCommand() command {
	return command{
		use:     "import FILE|github",
		about:   "add tasks from a prd.json, or from GitHub issues and pull request feedback",
		example: "import github --label ready",
		flags: []cli.Flag{
			texts("label", "import only issues with this `LABEL`"),
			toggle("feedback", "import only feedback on pull requests, and no issues"),
		},
		run:    importWork,
		tidies: true,
	}
}

func importWork(c *call) error {
	order := intake.Order{Source: c.Args().First(), Labels: c.StringSlice("label"), FeedbackOnly: c.Bool("feedback")}
	result, err := intake.Import(c.ctx, c.service, c.actor, order)
	if err == nil {
		imported := output.Import{Added: output.NewTasks(result.Added), Known: result.Known, SentBack: output.NewTasks(result.SentBack), Notes: result.Notes}
		return c.either(imported, func() {
			c.sayImported(result)
			c.say("%d added, %d imported before, %d sent back.", len(result.Added), len(result.Known), len(result.SentBack))
		})
	}
	if !c.Bool("json") {
		c.sayImported(result)
	}
	return err
}

func (c *call) sayImported(result intake.Result) {
	for _, t := range result.Added {
		c.say("Added %s: %s", t.ID, t.Title)
	}
	for _, t := range result.SentBack {
		c.say("Sent %s back to %s:", t.ID, t.Owner)
		for _, issue := range t.Issues {
			source, _, _ := strings.Cut(issue, "\n")
			c.say("  %s", source)
		}
	}
	for _, note := range result.Notes {
		c.say("%s", note)
	}
}
