package main

import (
	"cmp"
	"fmt"
	"strings"

	"baton/schema"
	"baton/teammate/plan"
	"baton/teammate/supervisor"
)

// The kinds of [plan.Plan], besides a plain answer.
const (
	planWork     = "work"     // tasks, which are held until they are released
	planFlow     = "flow"     // a script, for the user to read
	planQuestion = "question" // the lead needs to know more
)

func planGoal(c *call) error {
	p, err := c.askLead(strings.TrimSpace(c.rest(0)))
	if err != nil {
		return err
	}
	if c.Bool("yes") && p.Kind == planWork {
		p.Tasks, err = c.service.ReleasePlan(c.ctx, c.actor, p.Tasks...)
		if err != nil {
			return err
		}
	}
	b, err := c.service.Ledger.Board()
	if err != nil {
		return err
	}
	err = c.print(p, func() { c.printPlan(b, p) })
	return cmp.Or(err, exitIf(p.Kind == planQuestion, exitUnfinished))
}

// askLead returns the lead's plan for a goal. With --yes alone it returns a
// plan with no tasks, which means all held tasks.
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

func (c *call) printPlan(b *schema.Board, p plan.Plan) {
	switch p.Kind {
	case planWork:
		c.printPlannedWork(b, p)
	case planFlow:
		c.printf("Wrote %s. It acts with your authority, so read it first. Then: baton flow %s", p.Path, p.Text)
	case planQuestion:
		c.printf("The lead asks: %s", p.Text)
	default:
		c.printf("%s", p.Text)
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
	c.printf("%s", strings.TrimSpace(p.Text+"\n"+next))
}
