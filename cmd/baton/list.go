package main

import (
	"cmp"
	"strconv"
	"strings"

	"baton/cmd/baton/internal/listing"
	"baton/ledger"
	"baton/schema"
)

func list(c *call) error {
	b, lines, err := c.boardToList()
	if err != nil {
		return err
	}
	filter := listing.Filter{Ready: c.Bool("ready"), Archived: c.Bool("all")}
	tasks := filter.Tasks(b)
	if c.Bool("json") {
		return printJSON(c.out, listing.Collect(b, tasks, lines))
	}
	idWidth := 0
	for _, t := range tasks {
		idWidth = max(idWidth, len(t.ID))
	}
	for r := range listing.Rows(b, tasks, lines) {
		note := cmp.Or(r.Waits, r.Owner, r.Grade)
		if r.Optional {
			note = "optional"
		}
		if note != "" {
			note = "  (" + note + ")"
		}
		c.printf("%-*s  %-*s  %s%s", idWidth, r.ID, len(schema.InProgress), r.State, schema.Line(r.Title, 100), note)
	}
	return nil
}

// boardToList returns the board at the point that --at names, or else the current board with each task's line.
func (c *call) boardToList() (*schema.Board, map[string]int, error) {
	if at := c.String("at"); at != "" {
		b, err := c.pastBoard(at)
		return b, nil, err
	}
	view, err := c.service.Ledger.Read(c.ctx)
	if err != nil {
		return nil, nil, err
	}
	if unlisted := view.Unlisted(); unlisted != nil {
		if len(view.Tasks) == 0 {
			return nil, nil, unlisted
		}
		warn(unlisted.Error())
	}
	if !c.Bool("json") { // only JSON shows line numbers, and finding them parses the file
		return view.Board, nil, nil
	}
	return view.Board, view.Lines(), nil
}

// pastBoard returns the board at an event or a time.
func (c *call) pastBoard(at string) (*schema.Board, error) {
	l, err := c.record()
	if err != nil {
		return nil, err
	}
	seq, err := seqAt(l, at)
	if err != nil {
		return nil, err
	}
	return l.Journal.BoardAt(seq)
}

// seqAt returns the event that at names: by its number, or as the last before a time.
func seqAt(l *ledger.Ledger, at string) (int, error) {
	seq, notNumber := strconv.Atoi(strings.TrimPrefix(at, "e"))
	if notNumber != nil {
		return seqAtTime(l, at)
	}
	if _, err := l.Event(seq); err != nil {
		return 0, err
	}
	if seq < 0 {
		return 0, usage("see baton log", "there is no event %d", seq)
	}
	return seq, nil
}

func seqAtTime(l *ledger.Ledger, at string) (int, error) {
	when, err := parseTime(at)
	if err != nil {
		return 0, err
	}
	seq := 0
	for e, damage := range l.Events(0) {
		if damage != nil || e.Time.After(when) {
			break
		}
		seq = e.Seq
	}
	return seq, nil
}
