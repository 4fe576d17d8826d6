package main

import (
	"strings"

	"baton/teammate/intake"

	"github.com/urfave/cli/v2"
)

func importCommand() command {
	return command{
		use:     "import FILE|github",
		about:   "add the stories of a prd.json, or GitHub's issues and feedback on pull requests",
		example: "import github --label ready",
		flags: []cli.Flag{
			texts("label", "only issues with this `LABEL`"),
			toggle("feedback", "only feedback on pull requests, and no issues"),
		},
		run:    importWork,
		tidies: true,
	}
}

func importWork(c *call) error {
	order := intake.Order{Source: c.Args().First(), Labels: c.StringSlice("label"), FeedbackOnly: c.Bool("feedback")}
	result, err := intake.Import(c.ctx, c.service, c.actor, order)
	if err == nil {
		return c.either(result, func() {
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
