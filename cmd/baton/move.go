package main

// This file holds the commands that move tasks and mail.

import (
	"context"
	"strings"

	"baton/schema"
	"baton/teammate"
)

// moved prints a task as a command has left it.
func (c *call) moved(t *schema.Task, err error) error {
	if err != nil {
		return err
	}
	b, err := c.seat.Ledger.Board()
	if err != nil {
		return err
	}
	return c.either(c.detail(b, t), func() {
		c.say("%s is %s: %s", t.ID, t.State, t.Title)
		switch missing := b.Missing(t); {
		case t.Notice != "":
			c.say("  %s", t.Notice)
		case t.Awaiting != "":
			c.say("  it awaits the merge of the branch %s", t.Awaiting)
		case t.State == schema.Review && len(missing) > 0:
			c.say("  it needs approval by: %s", strings.Join(missing, ", "))
		case t.State == schema.Rejected:
			c.say("  %s", strings.Join(t.Issues, "\n  "))
		case t.State == schema.Completed && t.Landing != "":
			c.say("  it landed on %s as %.7s", t.Branch, t.Landing)
		}
	})
}

func add(c *call) error {
	return c.moved(c.seat.Add(c.ctx, schema.Spec{
		Title: c.rest(0), Body: c.String("body"), After: c.StringSlice("after"), Role: c.String("role"), For: c.String("for"),
		Priority: c.String("priority"), Files: c.StringSlice("files"), Accept: c.StringSlice("accept"), Checks: c.StringSlice("check"),
		Exec: c.String("exec"), Review: c.StringSlice("review"), Notes: c.StringSlice("note"),
	}))
}

func claim(c *call) error {
	a, err := c.seat.Claim(c.ctx, teammate.Want{ID: c.Args().First(), Review: c.Bool("review"), Worktree: c.Bool("worktree")})
	if schema.Code(err) == schema.NothingReady {
		if view, readErr := c.seat.Ledger.Read(); readErr == nil && view.Unlisted() != nil {
			return view.Unlisted()
		}
	}
	if err != nil {
		return err
	}
	b, err := c.seat.Ledger.Board()
	if err != nil {
		return err
	}
	d := c.detail(b, a.Task)
	d.Brief, d.Worktree = a.Brief, a.Worktree
	return c.either(d, func() {
		c.say("%s claimed %s: %s", c.seat.Name, a.ID, a.Title)
		if a.Worktree != "" {
			c.say("worktree: %s", a.Worktree)
		}
		c.say("\n%s", strings.TrimSpace(a.Brief))
	})
}

func submit(c *call) error {
	sub := teammate.Submission{Summary: c.String("summary"), Files: c.StringSlice("artifact"), Commit: c.String("commit")}
	return c.moved(c.seat.Submit(c.ctx, c.Args().First(), sub))
}

func approve(c *call) error {
	return c.moved(c.seat.Approve(c.ctx, c.Args().First(), c.StringSlice("evidence")))
}

func reject(c *call) error {
	return c.moved(c.seat.Reject(c.ctx, c.Args().First(), c.StringSlice("issue")))
}

func handoff(c *call) error {
	return c.moved(c.seat.Handoff(c.ctx, c.Args().First(), c.String("to"), c.String("note")))
}

func answer(c *call) error { return c.moved(c.seat.Answer(c.ctx, c.Args().First(), c.rest(1))) }

func withReason(move func(*teammate.Seat, context.Context, string, string) (*schema.Task, error)) func(*call) error {
	return func(c *call) error { return c.moved(move(c.seat, c.ctx, c.Args().First(), c.String("reason"))) }
}

func send(c *call) error {
	sent, err := c.seat.Send(c.ctx, teammate.Letter{To: c.Args().First(), Text: c.rest(1), Work: c.Bool("work")})
	for _, m := range sent {
		_ = c.either(m, func() { c.say("sent %s to %s", m.ID, m.To) })
	}
	return err
}

func inbox(c *call) error {
	if _, err := c.seat.Ledger.Read(); err != nil {
		return err
	}
	messages, err := c.seat.Inbox()
	if len(messages) == 0 && c.Bool("wait") {
		changes := c.seat.Changes(c.ctx)
		for messages, err = c.seat.Inbox(); err == nil && len(messages) == 0; messages, err = c.seat.Inbox() {
			select {
			case <-changes:
			case <-c.ctx.Done():
				return exitCode(exitUnfinished)
			}
		}
	}
	if err != nil {
		return err
	}
	for _, m := range messages {
		_ = c.either(m, func() {
			c.say("%s, %s: %s", strings.TrimSpace(m.From+" "+m.Via), m.Time.Local().Format("Jan 2 15:04"), strings.ReplaceAll(m.Text, "\n", "\n  "))
		})
	}
	if err := c.out.Flush(); err != nil { // what was not printed is not read
		return err
	}
	return c.seat.Ack(messages)
}
