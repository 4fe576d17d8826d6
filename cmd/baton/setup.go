package main

// This file holds the commands that set a project up, and check it.

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"baton/schema"
	"baton/teammate/setup"
)

func initialize(c *call) (err error) {
	var did []string
	if c.IsSet("agent") {
		did, err = setup.InitAgent(c.service.Ledger.Root, c.String("agent"))
	} else {
		did, err = setup.Init(c.ctx, c.service.Ledger)
	}
	if err != nil {
		return err
	}
	return c.print(did, func() { c.printf("%s", strings.Join(did, "\n")) })
}

func lint(c *call) error {
	c.service.Ledger.Warn = nil // warnings are among the findings
	findings, order, err := setup.Lint(c.ctx, c.service)
	if err != nil {
		return err
	}
	err = c.print(map[string]any{"findings": append([]schema.Finding{}, findings...), "order": order}, func() {
		for _, f := range findings {
			c.printf("%s", f)
		}
		if order != "" {
			c.printf("Order of %s: %s.", c.service.Ledger.Name, order)
		}
	})
	return cmp.Or(err, exitIf(len(findings) > 0, exitUsage))
}

func doctor(c *call) error {
	c.service.Ledger.Warn = nil // warnings are among the diagnoses
	if c.live() {
		inform("The doctor runs setup and each check once, which may take a while.")
	}
	all := setup.Doctor(c.ctx, c.service)
	err := c.print(all, func() {
		for _, d := range all {
			head := fmt.Sprintf("%-4s  %-11s  ", d.Level, d.Topic)
			c.printf("%s%s", head, indent(d.Detail, len(head)))
		}
	})
	failed := slices.ContainsFunc(all, func(d setup.Diagnosis) bool { return d.Level == setup.Fail })
	return cmp.Or(err, exitIf(failed, exitFailed))
}

func trust(c *call) error {
	trusted, err := c.service.Trust(c.ctx, c.actor)
	if err != nil {
		return err
	}
	return c.print(trusted, func() {
		if len(trusted.Settings)+len(trusted.Tasks) == 0 {
			c.printf("Nothing waits for your trust.")
			return
		}
		c.printf("You now trust:")
		for _, grant := range trusted.Settings {
			c.printf("  %s", grant)
		}
		for _, t := range trusted.Tasks {
			c.printf("  %s %s", t.ID, t.Title)
			for _, command := range t.Commands {
				c.printf("     $ %s", command)
			}
		}
	})
}
