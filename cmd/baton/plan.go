package main

// This file holds the command plan.

import (
	"fmt"
	"strings"

	"baton/schema"
	"baton/teammate/plan"
	"baton/teammate/supervisor"
)

// The kinds of [plan.Plan], besides a plain answer.
const (
	planWork     = "work"     // tasks, which are held until they are released
	planFlow     = "flow"     // a script, for the person to read
	planQuestion = "question" // the lead needs to know more
)

func planGoal(c *call) error {
	p, err := c.askLead(strings.TrimSpace(c.rest(0)))
	if err != nil {
		return err
	}
	if c.Bool("yes") && p.Kind == planWork {
		p.Tasks, err = c.releasePlan(p.Tasks)
		if err != nil {
			return err
		}
	}
	b, err := c.service.Ledger.Board()
	if err != nil {
		return err
	}
	if err := c.either(p, func() { c.printPlan(b, p) }); err != nil {
		return err
	}
	if p.Kind == planQuestion {
		return exitCode(exitUnfinished)
	}
	return nil
}

// askLead returns what the lead makes of a goal. With --yes alone it returns a
// planGoal that names no task, which stands for all that are held.
func (c *call) askLead(goal string) (plan.Plan, error) {
	if goal == "" && c.Bool("yes") {
		return plan.Plan{Kind: planWork}, nil
	}
	if goal == "" {
		return plan.Plan{}, usage(`for example: baton plan "Add CSV export"`, "there is no goal to plan")
	}
	release := c.catchSignals()
	defer release()
	o, err := c.options()
	if err != nil {
		return plan.Plan{}, err
	}
	o.Goal = goal
	return supervisor.Plan(c.ctx, c.service, c.actor, o, c.Bool("flow"))
}

func (c *call) releasePlan(ids []string) ([]string, error) {
	release := c.catchSignalsBriefly()
	defer release()
	return c.service.ReleasePlan(c.ctx, c.actor, ids...)
}

func (c *call) printPlan(b *schema.Board, p plan.Plan) {
	switch p.Kind {
	case planWork:
		c.printPlannedWork(b, p)
	case planFlow:
		c.say("Wrote %s. It acts with your authority, so read it first. Then: baton flow %s", p.Path, p.Text)
	case planQuestion:
		c.say("The lead asks: %s", p.Text)
	default:
		c.say("%s", p.Text)
	}
}

func (c *call) printPlannedWork(b *schema.Board, p plan.Plan) {
	for _, id := range p.Tasks {
		c.describe(c.service.Ledger, b, c.detail(b, b.Task(id)))
	}
	next := "The plan is held. Edit " + c.service.Ledger.Name + ", then: baton plan --yes && baton run"
	if c.Bool("yes") {
		next = fmt.Sprintf("%d tasks are released. Next: baton run", len(p.Tasks))
	}
	c.say("%s", strings.TrimSpace(p.Text+"\n"+next))
}
