package main

// This file holds the commands that show the present. None writes tasks.md.

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"baton/cmd/baton/internal/board"
	"baton/cmd/baton/internal/story"
	"baton/schema"
	"baton/teammate"
)

// A row is a task in a list.
type row struct {
	ID       string       `json:"id"`
	Title    string       `json:"title"`
	State    schema.State `json:"state"`
	Owner    string       `json:"owner"`
	After    []string     `json:"after"`
	Ready    bool         `json:"ready"`
	Line     int          `json:"line"`
	Waits    string       `json:"waits,omitempty"`
	Parent   string       `json:"parent,omitempty"`
	Group    bool         `json:"group,omitempty"`
	Optional bool         `json:"optional,omitempty"`
	Archived bool         `json:"archived,omitempty"`
}

func rowOf(b *schema.Board, t *schema.Task, line int) row {
	r := row{
		ID: t.ID, Title: t.Title, State: b.State(t), Owner: cmp.Or(t.Owner, t.Taken), After: b.After(t), Ready: b.Ready(t), Line: line,
		Parent: t.Parent, Group: b.Group(t), Optional: b.LeftOut(t), Archived: t.Archived,
	}
	if r.After == nil {
		r.After = []string{}
	}
	if t.Awaiting != "" {
		r.Waits = "awaiting merge of " + t.Awaiting
	} else if !r.Ready && !r.Group && (t.State == schema.Pending || t.State == schema.Rejected) {
		r.Waits = b.Waits(t)
	}
	return r
}

// A detail is all of a task, with the keys of a row.
type detail struct {
	*schema.Task
	State    schema.State `json:"state"`
	After    []string     `json:"after"`
	Ready    bool         `json:"ready"`
	Line     int          `json:"line"`
	Waits    string       `json:"waits,omitempty"`
	Missing  []string     `json:"missing,omitempty"` // approvals
	Brief    string       `json:"brief,omitempty"`
	Worktree string       `json:"worktree,omitempty"`
}

func (c *call) detail(b *schema.Board, t *schema.Task) detail {
	r := rowOf(b, t, 0)
	d := detail{Task: t, State: r.State, After: r.After, Ready: r.Ready, Waits: r.Waits}
	if t.State == schema.Review {
		d.Missing = b.Missing(t)
	}
	if c.Bool("json") {
		d.Line = c.seat.Ledger.Line(t.ID)
	}
	return d
}

func list(c *call) error {
	b, lines, err := c.boardAt(c.String("at"))
	if err != nil {
		return err
	}
	tasks := b.Tasks
	if c.Bool("ready") {
		tasks = b.Startable()
	} else if !c.Bool("all") {
		tasks = slices.DeleteFunc(slices.Clone(tasks), func(t *schema.Task) bool { return t.Archived })
	}
	rows, cycles, width := []row{}, b.Cycles(), 0
	for _, t := range tasks {
		width = max(width, len(t.ID))
	}
	asJSON := c.Bool("json")
	for _, t := range tasks {
		r := rowOf(b, t, lines[t.ID])
		if cycles[t.ID] != "" {
			r.Waits = "waits for itself: " + cycles[t.ID]
		}
		if asJSON {
			rows = append(rows, r)
		} else {
			_, _ = c.out.Write(r.appendLine(c.out.AvailableBuffer(), width)) // Flush tells of an error
		}
	}
	return c.either(rows, func() {})
}

// appendLine writes r as a line of a table. It avoids fmt, whose cost shows in a long list.
func (r *row) appendLine(line []byte, width int) []byte {
	cell := func(text string, width int) {
		line = append(line, text...)
		for range width - utf8.RuneCountInString(text) {
			line = append(line, ' ')
		}
	}
	cell(schema.Printable(r.ID), width+2)
	cell(string(r.State), len(schema.InProgress)+2)
	cell(schema.Line(r.Title, 100), 0)
	if r.Optional {
		cell("  (optional)", 0)
	} else if note := cmp.Or(r.Waits, r.Owner); note != "" {
		cell("  ("+schema.Printable(note)+")", 0)
	}
	return append(line, '\n')
}

// boardAt returns the board at an event or a time, or else now, with each task's line.
func (c *call) boardAt(at string) (*schema.Board, map[string]int, error) {
	if at == "" {
		view, err := c.seat.Ledger.Read()
		if err != nil {
			return nil, nil, err
		}
		if err := view.Unlisted(); err != nil && len(view.Tasks) == 0 {
			return nil, nil, err
		} else if err != nil {
			warn(err.Error())
		}
		if !c.Bool("json") { // nothing else shows lines, which take a parse
			return view.Board, nil, nil
		}
		return view.Board, view.Lines(), nil
	}
	l, err := c.record()
	if err != nil {
		return nil, nil, err
	}
	seq, err := strconv.Atoi(strings.TrimPrefix(at, "e"))
	if err != nil {
		when, err := parseTime(at)
		if err != nil {
			return nil, nil, err
		}
		for e, err := range l.Events(0) {
			if err != nil || e.Time.After(when) {
				break
			}
			seq = e.Seq
		}
	} else if _, err := l.Event(seq); err != nil || seq < 0 {
		return nil, nil, cmp.Or(err, usage("see baton log", "there is no event %d", seq))
	}
	b, err := l.BoardAt(seq)
	return b, nil, err
}

func show(c *call) error {
	id := c.Args().First()
	view, err := c.seat.Ledger.Read()
	if err != nil || view.Task(id) == nil {
		if found, objectErr := c.showStored(id); found || objectErr != nil {
			return objectErr
		}
	}
	if err != nil {
		return err
	}
	t, err := view.Lookup(id)
	switch {
	case err != nil:
		return err
	case c.Bool("diff"):
		diff, err := c.seat.Diff(t)
		if diff == "" && err == nil {
			return usage("wait until it is submitted", "%s has no change to show", t.ID)
		}
		return cmp.Or(err, c.verbatim(diff))
	case c.Bool("brief"), c.Bool("transcript"):
		text, err := story.Objects(c.seat.Ledger, t.ID, map[bool]string{true: schema.Brief, false: schema.Transcript}[c.Bool("brief")])
		return cmp.Or(err, c.verbatim(text))
	}
	d := c.detail(view.Board, t)
	return c.either(d, func() { c.describe(view.Board, d) })
}

// verbatim prints stored text exactly, except to a terminal.
func (c *call) verbatim(text string) error {
	return c.either(map[string]string{"text": text}, func() {
		if terminal(os.Stdout) {
			text = schema.Printable(text)
		}
		_, _ = c.out.WriteString(text)
	})
}

// showStored prints the event or the object of that name, if there is one.
func (c *call) showStored(name string) (found bool, _ error) {
	records, err := c.seat.Ledger.Records()
	for _, l := range records {
		if seq, notNumber := strconv.Atoi(strings.TrimPrefix(name, "e")); notNumber == nil && name[0] == 'e' && seq > 0 {
			if e, err := l.Event(seq); err == nil {
				return true, printJSON(c.out, story.Complete(e))
			}
		}
		if data, err := l.Object(name); !errors.Is(err, fs.ErrNotExist) {
			return true, cmp.Or(err, c.verbatim(string(data)))
		}
	}
	return false, err
}

func (c *call) describe(b *schema.Board, d detail) {
	c.say("%s %s", d.ID, d.Title)
	if d.Body != "" {
		c.say("  %s", strings.ReplaceAll(d.Body, "\n", "\n  "))
	}
	field := func(key string, values ...string) {
		for _, v := range values {
			if v != "" {
				c.say("  %-9s %s", key+":", strings.ReplaceAll(v, "\n", "\n"+strings.Repeat(" ", 12)))
			}
		}
	}
	field("state", strings.TrimSuffix(string(d.State)+", "+d.Waits, ", "))
	field("owner", d.Owner)
	field("after", strings.Join(d.After, ", "))
	field("role", d.Role)
	field("for", d.For)
	field("priority", d.Priority)
	field("files", strings.Join(d.Files, ", "))
	field("accept", d.Accept...)
	field("check", d.Checks...)
	field("exec", d.Exec)
	field("review", strings.Join(b.Approvers(d.Task), ", "))
	field("note", d.Notes...)
	field("summary", d.Summary)
	for _, a := range d.Artifacts {
		field("artifact", fmt.Sprintf("%s %.12s %s", a.Kind, a.Hash, strings.Join(a.Paths, ", ")))
	}
	field("look at", d.Flags...)
	for _, a := range d.Approvals {
		field("approved", "by "+a.By)
	}
	field("needs", strings.Join(d.Missing, ", "))
	field("issue", d.Issues...)
	field("reason", d.Reason)
	field("baton", b.Notices()[d.ID])
	if work := schema.Find(d.Work, schema.Commit); d.State != schema.Review {
		field("kept work", work.Hash)
	}
	if d.State == schema.Completed {
		field("landed", d.Landing)
	}
}

func status(c *call) error {
	st, err := c.seat.Status()
	if err != nil {
		return err
	}
	if c.Bool("watch") && c.live() {
		return board.Show(c.ctx, c.seat, nil)
	}
	if err := c.either(st, func() { c.printStatus(st) }); err != nil || !c.Bool("watch") {
		return err
	}
	b, err := c.seat.Ledger.Board()
	if err != nil {
		return err
	}
	return c.follow(c.seat.Ledger, b.Seq, story.Notable)
}

// live reports whether to show the live board.
func (c *call) live() bool {
	return terminal(os.Stdout) && terminal(os.Stdin) && !c.Bool("json") && !c.Bool("plain") && os.Getenv("TERM") != "dumb"
}

func (c *call) printStatus(st teammate.Status) {
	c.say("%s: %s. The team is %s.", c.seat.Ledger.Name, board.Counts(st), map[bool]string{true: "running", false: "not running"}[st.Running])
	if st.Problem != "" {
		c.say("Problem: %s", st.Problem)
	}
	c.printNeeds(st.Needs)
	c.say("\nMembers:")
	for _, m := range st.Members {
		c.say("  %-12s %s", m.Name, board.Doing(m))
	}
	if len(st.Kept) > 0 {
		c.say("\nWork kept, not landed:")
	}
	for _, k := range st.Kept {
		c.say("  %s (%s): git show %.12s", k.ID, k.State, k.Commit)
	}
	if tokens := st.Tokens; tokens.Total > 0 {
		c.say("\nTokens: %d, of which %d%% went to coordination", tokens.Total, 100*tokens.Coordination/tokens.Total)
		c.say("  by role: %s\n  by task: %s", largest(tokens.ByRole), largest(tokens.ByTask))
	}
	c.say("\nState: %s", st.StateDir)
}

func (c *call) printNeeds(needs []teammate.Need) {
	if len(needs) > 0 {
		c.say("\nNeeds you:")
	}
	for _, n := range needs {
		c.say("  %s (%s) %s\n      %s", n.ID, n.State, schema.Line(n.Title, 80), schema.Line(n.Why, 600))
	}
}

// largest lists the ten largest counts.
func largest(counts map[string]int) string {
	names := slices.SortedFunc(maps.Keys(counts), func(a, b string) int { return cmp.Or(counts[b]-counts[a], cmp.Compare(a, b)) })
	for i, name := range names {
		names[i] = fmt.Sprint(name, " ", counts[name])
	}
	if len(names) > 10 {
		names = append(names[:10], "…")
	}
	return strings.Join(names, ", ")
}
