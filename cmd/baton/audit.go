package main

// This file holds the commands that look into the record.

import (
	"bytes"
	"cmp"
	"os"
	"slices"
	"strings"
	"time"

	"baton/cmd/baton/internal/report"
	"baton/cmd/baton/internal/story"
	"baton/ledger"
	"baton/schema"
)

// record returns the ledger's own journal, or else the newest one fetched from another clone.
func (c *call) record() (*ledger.Ledger, error) {
	records, err := c.seat.Ledger.Records()
	if err != nil || len(records) > 0 {
		return append(records, nil)[0], err
	}
	_, err = c.seat.Ledger.Read()
	return c.seat.Ledger, err
}

func parseTime(text string) (time.Time, error) {
	if ago, err := time.ParseDuration(text); err == nil {
		return time.Now().Add(-ago), nil
	}
	for _, layout := range []string{time.RFC3339Nano, time.DateTime, "2006-01-02T15:04:05", "2006-01-02 15:04", "2006-01-02T15:04", time.DateOnly} {
		if t, err := time.ParseInLocation(layout, text, time.Local); err == nil {
			return t, nil
		}
	}
	return time.Time{}, usage(`write "2026-03-01 14:30", or how long ago, as in 2h`, "%q is not a time", text)
}

func (c *call) printEvent(e schema.Event) {
	_ = c.either(story.Complete(e), func() {
		if c.Command.Name == "log" {
			c.say("e%-4d %s  %s", e.Seq, e.Time.Local().Format("Jan _2 15:04:05"), story.Line(e))
		} else {
			c.say("%s  %s", e.Time.Local().Format(time.TimeOnly), story.Line(e))
		}
	})
}

func log(c *call) error {
	l, err := c.record()
	if err != nil {
		return err
	}
	id, bounds := cmp.Or(c.Args().First(), c.String("task")), [2]time.Time{{}, time.Now().AddDate(100, 0, 0)}
	var needles []string
	if id != "" {
		b, err := l.Board()
		if err != nil {
			return err
		}
		t, err := b.Lookup(id)
		if err != nil {
			return err
		}
		id, needles = t.ID, []string{story.Needle(t.ID)}
	}
	for i, flag := range []string{"since", "until"} {
		if c.IsSet(flag) {
			if bounds[i], err = parseTime(c.String(flag)); err != nil {
				return err
			}
		}
	}
	values := func(flag string) []string {
		return strings.FieldsFunc(strings.ToLower(strings.Join(c.StringSlice(flag), ",")), func(r rune) bool { return r == ',' })
	}
	actors, kinds := values("actor"), values("kind")
	for _, kind := range kinds {
		if !slices.Contains(story.Kinds(), kind) {
			return usage(schema.Suggest(kind, story.Kinds()), "no event is of the kind %q", kind)
		}
	}
	wanted := func(e schema.Event) bool {
		return (id == "" || e.Task == id) && !e.Time.Before(bounds[0]) && !e.Time.After(bounds[1]) &&
			(len(actors) == 0 || slices.Contains(actors, e.Actor)) && (len(kinds) == 0 || slices.Contains(kinds, string(e.Kind)))
	}
	if c.Bool("follow") {
		return c.follow(l, 0, wanted)
	}
	_, err = c.printEvents(l, 0, wanted, needles...)
	return err
}

func (c *call) printEvents(l *ledger.Ledger, after int, wanted func(schema.Event) bool, needles ...string) (last int, _ error) {
	for e, err := range l.Events(after, needles...) {
		if err != nil {
			return after, err
		}
		if after = e.Seq; wanted(e) {
			c.printEvent(e)
		}
	}
	return after, c.out.Flush()
}

// follow prints events as they come, until it is interrupted.
func (c *call) follow(l *ledger.Ledger, after int, wanted func(schema.Event) bool) (err error) {
	for changes := l.Watch(c.ctx, 2*time.Second); err == nil && c.ctx.Err() == nil; {
		if after, err = c.printEvents(l, after, wanted); err == nil {
			select {
			case <-changes:
			case <-c.ctx.Done():
			}
		}
	}
	return err
}

func why(c *call) error {
	form := cmp.Or(c.String("format"), "text")
	forms := map[string]func(*story.Story) string{"text": (*story.Story).Text, "md": (*story.Story).Markdown, "mermaid": (*story.Story).Mermaid}
	if forms[form] == nil {
		return usage("use text, md or mermaid", "%q is not a format", form)
	}
	// A line or a commit names its own ledger, so it need not be clear which is meant.
	unclear := c.open(c.String("file"))
	if unclear != nil && c.open("tasks.md") != nil {
		return unclear
	}
	s, err := story.Why(c.seat.Ledger, c.Args().First())
	if err != nil {
		return cmp.Or(unclear, err)
	}
	if c.Bool("impact") {
		s.AddImpact()
	}
	return c.either(s, func() { c.say("%s", forms[form](s)) })
}

func verify(c *call) error {
	audit, err := c.seat.Verify()
	if err != nil {
		return err
	}
	err = c.either(audit, func() {
		for _, fault := range audit.Faults {
			c.say("fault: %s", fault.Error())
		}
		for _, doubt := range audit.Doubts {
			c.say("doubt: %s", doubt)
		}
		if len(audit.Faults) == 0 {
			c.say("ok: %d events, %d objects and %d landed commits agree with the rules and with each other", audit.Events, audit.Objects, audit.Landed)
		}
	})
	if err == nil && len(audit.Faults) > 0 {
		return exitCode(exitRefused)
	}
	return err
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
	if there, err := os.Stat(path); err == nil {
		if own, err := os.Stat(l.Path); err == nil && os.SameFile(there, own) {
			return usage("name another file", "the report would replace %s", l.Name)
		}
	}
	if err := os.WriteFile(path, page.Bytes(), 0o644); err != nil {
		return err
	}
	return c.either(map[string]string{"path": path}, func() { c.say("wrote %s", path) })
}
