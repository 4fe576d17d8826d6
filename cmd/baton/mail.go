package main

// This file holds the commands that send and read mail.

import (
	"cmp"
	"strings"

	"baton/schema"
	"baton/teammate"
)

func send(c *call) error {
	letter := teammate.Letter{To: c.Args().First(), Text: c.rest(1), Work: c.Bool("work")}
	sent, err := c.service.Send(c.ctx, c.actor, letter)
	for _, m := range sent { // some may have been sent before an error
		err = cmp.Or(err, c.print(m, func() { c.printf("sent %s to %s", m.ID, m.To) }))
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
		err = cmp.Or(err, c.print(m, func() { c.printMessage(m) }))
	}
	if err := cmp.Or(err, c.out.Flush()); err != nil { // mail that was not printed stays unread
		return err
	}
	return c.service.Ack(c.ctx, c.actor, unread)
}

// awaitMail returns the unread mail, once there is some.
func (c *call) awaitMail() (unread []schema.Message, _ error) {
	err := c.onEachChange(c.service.Changes(c.ctx, c.actor), func() (done bool, err error) {
		unread, err = c.service.Inbox(c.actor)
		return len(unread) > 0, err
	})
	return unread, cmp.Or(err, exitIf(len(unread) == 0, exitUnfinished))
}

func (c *call) printMessage(m schema.Message) {
	sender := strings.TrimSpace(m.From + " " + m.Via)
	c.printf("%s, %s: %s", sender, m.Time.Local().Format("Jan 2 15:04"), indent(m.Text, 2))
}
