package loop

// This file stops a model that makes no progress.

import (
	"context"
	"fmt"
	"regexp"

	"baton/schema"
	"baton/teammate"
	"baton/teammate/model"
	"baton/teammate/tool"
)

const (
	maxRepeats     = 7 // of one call, with no new call between
	maxFailures    = 4 // of the checks, with the same output
	maxCorrections = 4 // of a plan
	lastTurns      = 3 // at each of which the model is warned
)

// countCall returns how often a call has been made with no new call between.
func (c *Conversation) countCall(call model.Call) int {
	key := call.Name + string(call.Args)
	if c.repeats[key] == 0 { // after a new call, earlier ones may turn out differently
		for earlier := range c.repeats {
			c.repeats[earlier] = 1
		}
	}
	c.repeats[key]++
	return c.repeats[key]
}

// countRefusal counts a call's error. It returns an error that ends the job if the tool has been refused that way too often.
func (c *Conversation) countRefusal(ctx context.Context, call model.Call, refusal error) error {
	code := schema.Code(refusal)
	if code == schema.CodeLimit || schema.IsInfrastructure(refusal) {
		return refusal
	}
	key := call.Name + code
	switch code {
	case "":
		return nil
	case schema.CodeCheckFailed: // different output is progress, unless only the timings differ
		key += regexp.MustCompile(`\d+\.\d+ ?m?s`).ReplaceAllString(refusal.Error(), "")
	}
	c.refusals[key]++
	count := c.refusals[key]
	plans := call.Name == tool.AddTask || call.Name == tool.WriteFlow
	switch {
	case code == schema.CodeUnchanged && count > 1:
		return c.Job.Attempt.Stop(ctx, teammate.Exceeded("", "the artifact that was rejected keeps being submitted unchanged"))
	case code == schema.CodeCheckFailed && count >= maxFailures:
		return AttemptError(fmt.Sprintf("%d submissions were refused alike: %v", maxFailures, refusal))
	case plans && count > maxCorrections:
		return c.Job.Attempt.Stop(ctx, teammate.Exceeded("", "the plan is still not valid after %d corrections: %v", maxCorrections, refusal))
	}
	return nil
}

// warn tells the model when a fifth of its turns is left, and at each of the last few.
func (c *Conversation) warn(turn int) {
	most := c.Job.Config.Limits.Task.Turns
	left := most - turn + 1
	if c.Job.Mode == tool.Chatting || turn == 1 || left > lastTurns && left != most/5 {
		return
	}
	c.history.appendToLast(fmt.Sprintf("[%d of your %d turns are left, counting this one. Finish with %s, or call block to say where you stand.]",
		left, most, finishingTools(c.Job.Mode)))
}
