package board

import (
	"os"
	"strings"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"baton/schema"
)

// The terminal's own styles and colours, so that they suit its theme.
const (
	plain  = ""
	bold   = "1"
	faint  = "2"
	red    = "31"
	green  = "32"
	yellow = "33"
	blue   = "34"
	cyan   = "36"
)

func paint(style, text string) string {
	if style == plain || os.Getenv("NO_COLOR") != "" {
		return text
	}
	return "\x1b[" + style + "m" + text + "\x1b[m"
}

func pad(text string, width int) string {
	return text + strings.Repeat(" ", max(0, width-ansi.StringWidth(text)))
}

func clean(text string) string { return schema.Line(text, 500) }

func (m *model) View() tea.View {
	height := max(m.height-1, 0)
	lines := make([]string, height)
	copy(lines, m.body(height))
	lines = append(lines, m.footer())
	for i, line := range lines {
		lines[i] = ansi.Truncate(line, m.width, "…")
	}
	view := tea.NewView(strings.Join(lines, "\n"))
	view.AltScreen = true
	return view
}

// body returns the lines above the footer, of which there may be more than height.
func (m *model) body(height int) []string {
	switch {
	case m.page != nil:
		all := m.wrapped()
		return all[min(m.top, len(all)):]
	case m.Board != nil:
		return m.overview(height)
	}
	return nil
}

// wrapped returns the open page in lines that fit, so that nothing under review is hidden.
func (m *model) wrapped() []string {
	var lines []string
	for _, line := range m.page {
		style := diffStyle(line)
		for part := range strings.SplitSeq(ansi.Hardwrap(line, max(m.width, 1), true), "\n") {
			lines = append(lines, paint(style, part))
		}
	}
	return lines
}

func diffStyle(line string) string {
	switch {
	case strings.HasPrefix(line, "+"):
		return green
	case strings.HasPrefix(line, "-"):
		return red
	case strings.HasPrefix(line, "@"):
		return cyan
	}
	return plain
}

func (m *model) footer() string {
	switch {
	case m.form != nil:
		prompt := m.form.prompt()
		overflow := max(0, ansi.StringWidth(prompt)-m.width+1)
		return ansi.TruncateLeft(prompt, overflow, "")
	case m.message != "":
		return paint(yellow, clean(m.message))
	case m.err != nil:
		return paint(red, clean(m.err.Error()))
	}
	return paint(faint, m.keys())
}

// keys names the keys, as fully as the width allows.
func (m *model) keys() string {
	leave := "q quit"
	if m.ownsRun {
		leave = "q stop"
	}
	switch full := "↑↓ select · enter story · w watch · d diff · a approve · r reject · n answer · s send · t take · u undo · g run · "; {
	case m.page != nil:
		return "↑↓ scroll · w watch · d diff · a approve · r reject · t take · q back"
	case m.width >= ansi.StringWidth(full+leave):
		return full + leave
	}
	return "⏎ why w watch d diff a ok r no n answer s send t take u undo g run " + leave
}
