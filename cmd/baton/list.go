package main

// This file holds the command list.

import (
	"cmp"
	"strconv"
	"strings"
	"unicode/utf8"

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
		_, _ = c.out.Write(appendRow(c.out.AvailableBuffer(), &r, idWidth))
	}
	return nil
}

// appendRow writes r as a line of a table. It avoids fmt, whose cost shows in a long list.
func appendRow(line []byte, r *listing.Row, idWidth int) []byte {
	const gap, titleLength = 2, 100
	line = appendCell(line, schema.Printable(r.ID), idWidth+gap)
	line = appendCell(line, string(r.State), len(schema.InProgress)+gap)
	line = append(line, schema.Line(r.Title, titleLength)...)
	note := cmp.Or(r.Waits, r.Owner, r.Grade)
	if r.Optional {
		note = "optional"
	}
	if note != "" {
		line = append(line, "  ("+schema.Printable(note)+")"...)
	}
	return append(line, '\n')
}

func appendCell(line []byte, text string, width int) []byte {
	line = append(line, text...)
	for range width - utf8.RuneCountInString(text) {
		line = append(line, ' ')
	}
	return line
}

// boardToList returns the board as at --at, or else as it is now, with each task's line.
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
	if !c.Bool("json") { // nothing else shows lines, which take a parse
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
