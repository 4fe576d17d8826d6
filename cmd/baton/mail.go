package main

// This file holds the commands that send and read mail.

import (
	"strings"

	"baton/schema"
	"baton/teammate"
)

func send(c *call) error {
	letter := teammate.Letter{To: c.Args().First(), Text: c.rest(1), Work: c.Bool("work")}
	sent, err := c.service.Send(c.ctx, c.actor, letter)
	for _, m := range sent { // some may have gone before an error
		_ = c.either(m, func() { c.say("sent %s to %s", m.ID, m.To) })
	}
	return err
}

func inbox(c *call) error {
	if _, err := c.service.Ledger.Read(c.ctx); err != nil {
		return err
	}
	unread, err := c.service.Inbox(c.actor)
	if len(unread) == 0 && c.Bool("wait") {
		unread, err = c.awaitMail()
	}
	if err != nil {
		return err
	}
	for _, m := range unread {
		_ = c.either(m, func() { c.printMessage(m) })
	}
	if err := c.out.Flush(); err != nil { // what was not printed is not read
		return err
	}
	return c.service.Ack(c.ctx, c.actor, unread)
}

// awaitMail returns the unread mail, once there is some.
func (c *call) awaitMail() ([]schema.Message, error) {
	release := c.catchSignalsBriefly()
	defer release()
	changes := c.service.Changes(c.ctx, c.actor)
	for {
		unread, err := c.service.Inbox(c.actor)
		if err != nil || len(unread) > 0 {
			return unread, err
		}
		select {
		case <-changes:
		case <-c.ctx.Done():
			return nil, exitCode(exitUnfinished)
		}
	}
}

func (c *call) printMessage(m schema.Message) {
	sender := strings.TrimSpace(m.From + " " + m.Via)
	c.say("%s, %s: %s", sender, m.Time.Local().Format("Jan 2 15:04"), indent(m.Text, 2))
}
