package main

// This file holds the commands that explain the record, and check it.

import (
	"bytes"
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"

	"baton/cmd/baton/internal/report"
	"baton/cmd/baton/internal/story"
	"baton/ledger"
	"baton/ledger/audit"
	"baton/schema"
	"baton/teammate/bisect"
	"baton/teammate/status"
)

// record returns the ledger's own journal, or else the newest one fetched from another clone.
func (c *call) record() (*ledger.Ledger, error) {
	records, err := c.service.Ledger.Records(c.ctx)
	if err != nil {
		return nil, err
	}
	if i := slices.IndexFunc(records, (*ledger.Ledger).Started); i >= 0 {
		return records[i], nil
	}
	if _, err := c.service.Ledger.Read(c.ctx); err != nil {
		return nil, err
	}
	return c.service.Ledger, nil
}

func why(c *call) error {
	format, err := storyFormat(c.String("format"))
	if err != nil {
		return err
	}
	ask := c.findStory
	switch checks := c.IsSet("check"); {
	case checks == c.Args().Present(), checks && strings.TrimSpace(c.String("check")) == "":
		return usage("for example: baton why pay/fee.go:7, or baton why --check 'go test ./pay'",
			"the form is: baton why ID|FILE:LINE|COMMIT, or baton why --check COMMAND")
	case checks:
		ask = c.findCulprit
	}
	s, err := ask()
	if err != nil {
		return err
	}
	if c.Bool("impact") {
		s.AddImpact()
	}
	if err := c.either(s, func() { c.say("%s", format(s)) }); err != nil {
		return err
	}
	if s.Check != nil && s.Check.Verdict != bisect.Found {
		return exitCode(exitUnfinished)
	}
	return nil
}

func (c *call) findCulprit() (*story.Story, error) {
	if err := c.open(c.String("file")); err != nil {
		return nil, err
	}
	release := c.catchSignals() // the command has to be ended, and its worktree removed
	defer release()
	found, err := bisect.Search(c.ctx, c.service, c.String("check"), func(line string) { fmt.Fprintln(os.Stderr, schema.Printable(line)) })
	if err != nil {
		return nil, err
	}
	s, err := story.Culprit(c.ctx, c.service.Ledger, found)
	if err != nil {
		return nil, err
	}
	s.Undo = c.onThisLedger(s.Undo)
	return s, nil
}

func storyFormat(name string) (func(*story.Story) string, error) {
	switch cmp.Or(name, "text") {
	case "text":
		return (*story.Story).Text, nil
	case "md":
		return (*story.Story).Markdown, nil
	case "mermaid":
		return (*story.Story).Mermaid, nil
	}
	return nil, usage("use text, md or mermaid", "%q is not a format", name)
}

func (c *call) findStory() (*story.Story, error) {
	subject := c.Args().First()
	unclear := c.open(c.String("file"))
	if unclear == nil {
		return story.Why(c.ctx, c.service.Ledger, subject)
	}
	// A line or a commit names its own ledger, so it need not be clear which is meant.
	if err := c.open("tasks.md"); err != nil {
		return nil, unclear
	}
	s, err := story.Why(c.ctx, c.service.Ledger, subject)
	if err != nil {
		return nil, unclear
	}
	return s, nil
}

func verify(c *call) error {
	audit, err := status.Verify(c.ctx, c.service.Ledger, c.service.Members.Names(), c.Bool("signed"))
	if err != nil {
		return err
	}
	if err := c.either(audit, func() { c.printAudit(audit) }); err != nil {
		return err
	}
	if len(audit.Faults) > 0 {
		return exitCode(exitRefused)
	}
	return nil
}

func (c *call) printAudit(found *audit.Audit) {
	for _, fault := range found.Faults {
		c.say("fault: %s", fault.Error())
	}
	for _, doubt := range found.Doubts {
		c.say("doubt: %s", doubt)
	}
	for _, s := range found.Signed {
		by := fmt.Sprintf("by %s, with the key %s", s.Signer, s.Key)
		if !s.Trusted {
			by = fmt.Sprintf("with the key %s, which git here does not trust", s.Key)
		}
		c.say("signed: events 1 to %d of %s, %s", s.Events, s.Record, by)
	}
	for _, loss := range found.Lost {
		c.say("lost: %s; reopen or accept it", loss)
	}
	switch {
	case len(found.Faults) > 0:
	case len(found.Lost) > 0:
		c.say("The record of %d events is sound, but the branch lacks work that it landed.", found.Events)
	default:
		c.say("ok: %d events, %d objects and %d landed commits agree with the rules and with each other",
			found.Events, found.Objects, found.Landed)
	}
}

func writeReport(c *call) error {
	l, err := c.record()
	if err != nil {
		return err
	}
	var page bytes.Buffer
	if err := report.Write(&page, l); err != nil {
		return err
	}
	path := c.String("output")
	if path == "-" {
		_, err := page.WriteTo(c.out)
		return err
	}
	if sameFile(path, l.Path) {
		return usage("name another file", "the report would replace %s", l.Name)
	}
	if err := os.WriteFile(path, page.Bytes(), 0o644); err != nil {
		return err
	}
	return c.either(map[string]string{"path": path}, func() { c.say("wrote %s", path) })
}

func sameFile(a, b string) bool {
	first, err := os.Stat(a)
	if err != nil {
		return false
	}
	second, err := os.Stat(b)
	if err != nil {
		return false
	}
	return os.SameFile(first, second)
}
