package main

// This file holds the commands that set a project up, and check it.

import (
	"fmt"
	"slices"
	"strings"

	"baton/ledger"
	"baton/teammate/setup"
)

// levelFail is the level of a [setup.Diagnosis] that would stop a run.
const levelFail = "fail"

func initialize(c *call) error {
	did, err := c.setUp()
	if err != nil {
		return err
	}
	return c.either(did, func() { c.say("%s", strings.Join(did, "\n")) })
}

func (c *call) setUp() (did []string, _ error) {
	if c.IsSet("agent") {
		return setup.InitAgent(c.service.Ledger.Root, c.String("agent"))
	}
	return setup.Init(c.ctx, c.service.Ledger)
}

type lintResult struct {
	Findings []ledger.Finding `json:"findings"`
	Order    string           `json:"order"`
}

func lint(c *call) error {
	c.service.Ledger.Warn = nil // it is among the findings
	findings, order, err := setup.Lint(c.ctx, c.service)
	if err != nil {
		return err
	}
	result := lintResult{Findings: findings, Order: order}
	if err := c.either(result, func() { c.printLint(result) }); err != nil {
		return err
	}
	if len(findings) > 0 {
		return exitCode(exitUsage)
	}
	return nil
}

func (c *call) printLint(result lintResult) {
	for _, f := range result.Findings {
		c.say("%s", f)
	}
	if result.Order != "" {
		c.say("Order of %s: %s.", c.service.Ledger.Name, result.Order)
	}
}

func doctor(c *call) error {
	c.service.Ledger.Warn = nil // it is among the diagnoses
	if c.live() {
		remark("The doctor runs setup and each check once, which may take a while.")
	}
	all := setup.Doctor(c.ctx, c.service)
	if err := c.either(all, func() { c.printDiagnoses(all) }); err != nil {
		return err
	}
	if slices.ContainsFunc(all, func(d setup.Diagnosis) bool { return d.Level == levelFail }) {
		return exitCode(exitFailed)
	}
	return nil
}

func (c *call) printDiagnoses(all []setup.Diagnosis) {
	for _, d := range all {
		head := fmt.Sprintf("%-4s  %-11s  ", d.Level, d.Topic)
		c.say("%s%s", head, indent(d.Detail, len(head)))
	}
}

func trust(c *call) error {
	trusted, err := c.service.Trust(c.ctx, c.actor)
	if err != nil {
		return err
	}
	return c.either(trusted, func() {
		if len(trusted.Settings)+len(trusted.Tasks) == 0 {
			c.say("Nothing waits for your trust.")
			return
		}
		c.say("You now trust:")
		for _, grant := range trusted.Settings {
			c.say("  %s", grant)
		}
		for _, t := range trusted.Tasks {
			c.say("  %s %s", t.ID, t.Title)
			for _, command := range t.Commands {
				c.say("     $ %s", command)
			}
		}
	})
}
