package board

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"baton/cmd/baton/internal/story"
	"baton/schema"
)

// The terminal's own colours, so that they suit its theme.
const (
	bold, faint                    = "1", "2"
	red, green, yellow, blue, cyan = "31", "32", "33", "34", "36"
)

var colours = map[string]string{
	"completed": green, "in_progress": cyan, "review": blue, "rejected": red, "blocked": yellow, "pending": faint, "cancelled": faint,
	"working": cyan, "model": blue, "idle": faint, "away": faint, "dead": red, "down": red,
}

func paint(style, text string) string {
	if style == "" || os.Getenv("NO_COLOR") != "" {
		return text
	}
	return "\x1b[" + style + "m" + text + "\x1b[m"
}

func pad(text string, width int) string {
	return text + strings.Repeat(" ", max(0, width-ansi.StringWidth(text)))
}

func clean(text string) string { return schema.Line(text, 500) }

func (m *model) View() tea.View {
	var lines []string
	if room := max(m.height-1, 0); m.page != nil {
		all := m.wrapped()
		lines = all[min(m.top, len(all)):min(m.top+room, len(all))]
	} else if m.Board != nil {
		lines = m.overview(room)
		lines = lines[:min(len(lines), room)]
	}
	lines = append(slices.Concat(lines, make([]string, max(0, m.height-1-len(lines)))), m.footer())
	for i := range lines {
		lines[i] = ansi.Truncate(lines[i], m.width, "…")
	}
	view := tea.NewView(strings.Join(lines, "\n"))
	view.AltScreen = true
	return view
}

// wrapped returns the open page in lines that fit, so that nothing under review is hidden.
func (m *model) wrapped() (lines []string) {
	for _, line := range m.page {
		style := map[string]string{"+": green, "-": red, "@": cyan}[line[:min(1, len(line))]]
		for part := range strings.SplitSeq(ansi.Hardwrap(line, max(m.width, 1), true), "\n") {
			lines = append(lines, paint(style, part))
		}
	}
	return lines
}

func (m *model) footer() string {
	switch {
	case m.form != nil:
		line := clean(m.form.questions[len(m.form.answers)]) + ": " + schema.Printable(string(m.form.input)) + "▏"
		return ansi.TruncateLeft(line, max(0, ansi.StringWidth(line)-m.width+1), "")
	case m.said != "":
		return paint(yellow, clean(m.said))
	case m.err != nil:
		return paint(red, clean(m.err.Error()))
	case m.page != nil:
		return paint(faint, "↑↓ scroll · a approve · r reject · q back")
	case m.width < 84:
		return paint(faint, "⏎ why d diff a ok r no n answer s send q")
	}
	return paint(faint, "↑↓ select · enter story · d diff · a approve · r reject · n answer · s send · q "+map[bool]string{true: "stop", false: "quit"}[m.owner])
}

func (m *model) overview(room int) (lines []string) {
	total := -m.Counts[schema.Cancelled]
	for _, n := range m.Counts {
		total += n
	}
	done, bar := m.Counts[schema.Completed], max(4, min(20, m.width/5))
	tokens := fmt.Sprintf("%d tokens", m.Tokens.Run)
	if m.Tokens.Budget > 0 {
		tokens = fmt.Sprintf("%s %d of %d tokens", paint(yellow, Bar(m.Tokens.Run, m.Tokens.Budget, bar/2)), m.Tokens.Run, m.Tokens.Budget)
	}
	lines = append(lines, fmt.Sprintf("%s  %s %d/%d  %s", paint(bold, clean(m.seat.Ledger.Name)), paint(green, Bar(done, total, bar)), done, total, tokens))
	if note := cmp.Or(m.Problem, m.notes.last()); note != "" {
		lines = append(lines, paint(yellow, clean(note)))
	}
	// A section shows as many rows as it may, around the one that is selected.
	section := func(title string, most, at int, rows []string) {
		if len(rows) == 0 || most < 1 {
			return
		}
		if len(rows) > most {
			title += paint(faint, fmt.Sprintf("  %d more", len(rows)-most))
			rows = rows[max(0, min(at-most/2, len(rows)-most)):][:most]
		}
		lines = append(append(lines, "", title), rows...)
	}
	ids := m.rows()
	at, width := slices.Index(ids, m.selected), 0
	for _, id := range ids {
		width = max(width, min(ansi.StringWidth(id), 16))
	}
	var needs, team, tasks, recent []string
	for i, n := range m.Needs {
		needs = append(needs, m.row(ids[i], width), strings.Repeat(" ", min(width+3, m.width/8))+paint(yellow, "↳ "+clean(n.Why)))
	}
	for _, p := range m.Members {
		team = append(team, "  "+pad(clean(p.Name), 12)+" "+paint(colours[p.State], clean(Doing(p))))
	}
	for _, id := range ids[len(m.Needs):] {
		tasks = append(tasks, m.row(id, width))
	}
	for _, e := range m.recent[max(0, len(m.recent)-5):] {
		recent = append(recent, "  "+paint(faint, e.Time.Local().Format(time.TimeOnly))+" "+story.Line(e))
	}
	section(paint(bold+";"+yellow, "Needs you"), max(2, room/6*2), 2*at+1, needs)
	section(paint(bold, "Team"), max(2, room/4), 0, team)
	section(paint(bold, "Tasks"), max(min(3, room-len(lines)-2), room-len(lines)-4-len(recent)), at-len(m.Needs), tasks)
	section(paint(bold, "Lately"), room-len(lines)-2, len(recent), recent)
	return lines
}

func (m *model) row(id string, width int) string {
	t, cursor := m.Board.Task(id), "  "
	name := pad(clean(id), width)
	if id == m.selected {
		cursor, name = "› ", paint(bold, name)
	}
	return cursor + name + " " + paint(colours[string(t.State)], pad(string(t.State), 11)) + " " + clean(t.Title) + " " + paint(faint, clean(t.Owner))
}
