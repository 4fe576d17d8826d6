// Package board is the live view of a team in a terminal. All that it shows
// passes through [schema.Line] or [schema.Printable], so no model's text can
// steer the terminal.
package board

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"

	"baton/cmd/baton/internal/story"
	"baton/schema"
	"baton/teammate"
)

type model struct {
	ctx   context.Context
	seat  *teammate.Seat
	notes *Notes
	owner bool // leaving the board stops the team

	width, height int
	snapshot
	selected string // a task's id

	page   []string // a story or a diff, if one is open
	top    int
	looked map[string]string // the submission of each task that was last opened
	form   *form
	said   string
}

type snapshot struct {
	teammate.Status
	recent []schema.Event
	err    error
}

// A form asks some questions, and then acts on the answers.
type form struct {
	questions, answers []string
	input              []rune
	act                func(answers []string) error
}

type outcome string

// Show runs the board until the person leaves it or ctx ends. With notes, it is
// the board of a run in this process.
func Show(ctx context.Context, seat *teammate.Seat, notes *Notes) error {
	m := &model{ctx: ctx, seat: seat, notes: notes, owner: notes != nil, looked: map[string]string{}}
	if notes == nil {
		m.notes = &Notes{diverted: true}
		seat.Ledger.Warn = m.notes.Add
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	program := tea.NewProgram(m, tea.WithoutSignalHandler())
	go func() {
		defer program.Quit()
		for changes := seat.Changes(ctx); ctx.Err() == nil; time.Sleep(100 * time.Millisecond) {
			program.Send(read(seat))
			select {
			case <-ctx.Done():
			case <-changes:
			case <-time.After(time.Second): // for what teammates say of themselves
			}
		}
	}()
	_, err := program.Run()
	return err
}

func read(seat *teammate.Seat) (s snapshot) {
	if s.Status, s.err = seat.Status(); s.err != nil {
		return s
	}
	for e := range seat.Ledger.Events(max(0, s.Board.Seq-200)) {
		if story.Notable(e) && e.Seq > 0 {
			s.recent = append(s.recent, e)
		}
	}
	return s
}

func (m *model) Init() tea.Cmd { return nil }

func (m *model) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	switch msg := msg.(type) {
	case tea.WindowSizeMsg:
		m.width, m.height = msg.Width, msg.Height
	case snapshot:
		if m.err = msg.err; msg.err == nil {
			m.snapshot = msg
		}
		if rows := m.rows(); !slices.Contains(rows, m.selected) && len(rows) > 0 {
			m.selected = rows[0]
		}
	case outcome:
		m.said = string(msg)
	case tea.PasteMsg:
		if m.form != nil {
			m.form.input = append(m.form.input, []rune(schema.Line(msg.Content, 4000))...)
		}
	case tea.KeyPressMsg:
		switch {
		case msg.String() == "ctrl+c":
			return m, tea.Quit
		case m.form != nil:
			return m, m.fill(msg)
		}
		return m, m.press(msg.String())
	}
	return m, nil
}

// rows lists the tasks that can be selected: those that need the person, the
// other open ones, and then those that have ended.
func (m *model) rows() (ids []string) {
	if m.Board == nil {
		return nil
	}
	needed := map[string]bool{}
	for _, n := range m.Needs {
		ids, needed[n.ID] = append(ids, n.ID), true
	}
	for _, states := range [][]schema.State{{schema.InProgress, schema.Review, schema.Rejected}, {schema.Pending, schema.Blocked}, {schema.Completed, schema.Cancelled}} {
		for _, t := range m.Board.Tasks {
			if slices.Contains(states, t.State) && !needed[t.ID] && !t.Archived && !m.Board.Group(t) {
				ids = append(ids, t.ID)
			}
		}
	}
	return ids
}

func (m *model) press(key string) tea.Cmd {
	m.said = ""
	if step := map[string]int{"up": -1, "k": -1, "down": 1, "j": 1, "pgup": 2 - m.height, "pgdown": m.height - 2, "space": m.height - 2}[key]; step != 0 {
		if rows := m.rows(); m.page != nil {
			m.top = max(0, min(m.top+step, len(m.wrapped())-m.height+1))
		} else if len(rows) > 0 {
			m.selected = rows[max(0, min(slices.Index(rows, m.selected)+step, len(rows)-1))]
		}
		return nil
	}
	switch {
	case (key == "q" || key == "esc") && m.page != nil:
		m.page = nil
	case key == "q":
		return tea.Quit
	case key == "s":
		m.ask(func(a []string) error {
			_, err := m.seat.Send(m.ctx, teammate.Letter{To: a[0], Text: a[1]})
			return err
		}, "Send to", "Message")
	case m.Board != nil && m.Board.Task(m.selected) != nil:
		m.actOn(m.Board.Task(m.selected), key)
	}
	return nil
}

func (m *model) actOn(t *schema.Task, key string) {
	open := func(text string, err error) {
		if err != nil {
			m.said = err.Error()
			return
		}
		m.page, m.top = strings.Split(strings.ReplaceAll(schema.Printable(text), "\t", "    "), "\n"), 0
	}
	switch key {
	case "enter":
		s, err := story.Why(m.seat.Ledger, t.ID)
		if err != nil {
			s = &story.Story{}
		}
		open(s.Text(), err)
	case "d":
		m.looked[t.ID] = schema.Digest(t.Artifacts)
		diff, err := m.seat.Diff(t)
		if diff == "" && err == nil {
			err = errors.New(t.ID + " has no change yet")
		}
		open(diff, err)
	case "a":
		seen, questions := m.looked[t.ID], []string{}
		if seen == "" {
			seen = schema.Digest(t.Artifacts)
		}
		for _, criterion := range t.Criteria() {
			questions = append(questions, fmt.Sprintf("Evidence that %s meets “%s”", t.ID, schema.Line(criterion, 40)))
		}
		m.ask(func(evidence []string) error {
			b, err := m.seat.Ledger.Board()
			if err == nil && schema.Digest(b.Task(t.ID).Artifacts) != seen {
				return errors.New(t.ID + " has been submitted again since you looked; press d to see it")
			} else if err == nil {
				_, err = m.seat.Approve(m.ctx, t.ID, evidence)
			}
			return err
		}, questions...)
	case "r":
		m.ask(func(issues []string) error {
			_, err := m.seat.Reject(m.ctx, t.ID, issues)
			return err
		}, "What is wrong with "+t.ID)
	case "n":
		m.ask(func(a []string) error {
			_, err := m.seat.Answer(m.ctx, t.ID, a[0])
			return err
		}, "Answer to "+t.ID)
	}
}

func (m *model) ask(act func([]string) error, questions ...string) {
	m.form = &form{questions: questions, act: act}
}

func (m *model) fill(key tea.KeyPressMsg) tea.Cmd {
	f := m.form
	switch key.String() {
	case "esc":
		m.form = nil
	case "backspace":
		f.input = f.input[:max(0, len(f.input)-1)]
	case "enter":
		if f.answers, f.input = append(f.answers, string(f.input)), nil; len(f.answers) < len(f.questions) {
			return nil
		}
		m.form, m.page, m.said = nil, nil, "…"
		return func() tea.Msg { // a landing may take a while
			if err := f.act(f.answers); err != nil {
				return outcome(err.Error())
			}
			return outcome("Done.")
		}
	default:
		f.input = append(f.input, []rune(key.Text)...)
	}
	return nil
}
