package main

// This file holds the command log, and prints events for it and for others.

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"baton/cmd/baton/internal/story"
	"baton/ledger"
	"baton/ledger/disk"
	"baton/schema"
)

func log(c *call) error {
	l, err := c.record()
	if err != nil {
		return err
	}
	filter, err := c.eventFilter(l)
	if err != nil {
		return err
	}
	if c.Bool("follow") {
		return c.follow(l, 0, filter.wants)
	}
	var needles []string // these let the reader skip the events of other tasks
	if filter.task != "" {
		needles = []string{story.TaskFilter(filter.task)}
	}
	_, err = c.printEvents(l, 0, filter.wants, needles...)
	return err
}

// An eventFilter is what log's flags ask for. An empty task or list matches every event.
type eventFilter struct {
	task          string
	since, until  time.Time
	actors, kinds []string
}

func (f eventFilter) wants(e schema.Event) bool {
	ofTask := f.task == "" || e.Task == f.task
	inTime := !e.Time.Before(f.since) && !e.Time.After(f.until)
	byActor := len(f.actors) == 0 || slices.Contains(f.actors, e.Actor)
	ofKind := len(f.kinds) == 0 || slices.Contains(f.kinds, string(e.Kind))
	return ofTask && inTime && byActor && ofKind
}

func (c *call) eventFilter(l *ledger.Ledger) (eventFilter, error) {
	task, err := exactID(l, cmp.Or(c.Args().First(), c.String("task")))
	if err != nil {
		return eventFilter{}, err
	}
	since, err := c.timeFlag("since", time.Time{})
	if err != nil {
		return eventFilter{}, err
	}
	farFuture := time.Now().AddDate(100, 0, 0)
	until, err := c.timeFlag("until", farFuture)
	if err != nil {
		return eventFilter{}, err
	}
	kinds := c.listFlag("kind")
	for _, kind := range kinds {
		if !slices.Contains(story.Kinds(), kind) {
			return eventFilter{}, usage(schema.Suggest(kind, story.Kinds()), "no event is of the kind %q", kind)
		}
	}
	return eventFilter{task: task, since: since, until: until, actors: c.listFlag("actor"), kinds: kinds}, nil
}

// exactID returns a task's id as the journal spells it, or "" for none.
func exactID(l *ledger.Ledger, id string) (string, error) {
	if id == "" {
		return "", nil
	}
	b, err := l.Board()
	if err != nil {
		return "", err
	}
	t, err := b.Lookup(id)
	if err != nil {
		return "", err
	}
	return t.ID, nil
}

// listFlag returns, in lower case, the values of a flag that may be repeated or have commas.
func (c *call) listFlag(name string) []string {
	all := strings.ToLower(strings.Join(c.StringSlice(name), ","))
	return strings.FieldsFunc(all, func(r rune) bool { return r == ',' })
}

func (c *call) timeFlag(name string, unset time.Time) (time.Time, error) {
	if !c.IsSet(name) {
		return unset, nil
	}
	return parseTime(c.String(name))
}

var timeLayouts = []string{time.RFC3339Nano, time.DateTime, "2006-01-02T15:04:05", "2006-01-02 15:04", "2006-01-02T15:04", time.DateOnly}

// parseTime reads a time, or how long ago it was.
func parseTime(text string) (time.Time, error) {
	if ago, err := time.ParseDuration(text); err == nil {
		return time.Now().Add(-ago), nil
	}
	for _, layout := range timeLayouts {
		if t, err := time.ParseInLocation(layout, text, time.Local); err == nil {
			return t, nil
		}
	}
	return time.Time{}, usage(`write "2026-03-01 14:30", or how long ago, as in 2h`, "%q is not a time", text)
}

// follow prints events as they happen, until a signal arrives.
func (c *call) follow(l *ledger.Ledger, after int, wanted func(schema.Event) bool) error {
	return c.onEachChange(l.Watch(c.ctx, disk.Poll), func() (done bool, err error) {
		after, err = c.printEvents(l, after, wanted)
		return false, err
	})
}

// printEvents prints the wanted events after a sequence number, and returns the number of the last event read.
func (c *call) printEvents(l *ledger.Ledger, after int, wanted func(schema.Event) bool, needles ...string) (int, error) {
	last := after
	for e, err := range l.Events(after, needles...) {
		if err != nil {
			return last, err
		}
		last = e.Seq
		if wanted(e) {
			c.printEvent(e)
		}
	}
	return last, c.out.Flush()
}

func (c *call) printEvent(e schema.Event) {
	_ = c.print(story.Complete(e), func() { // an event always encodes, and a flush reports a failed write
		when := e.Time.Local()
		if c.Command.Name == "log" { // only log prints past events, which need a date
			c.printf("e%-4d %s  %s", e.Seq, when.Format("Jan _2 15:04:05"), story.Line(e))
		} else {
			c.printf("%s  %s", when.Format(time.TimeOnly), story.Line(e))
		}
	})
}
