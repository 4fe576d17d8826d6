package board

// This file holds the keys that watch a task, run it alone, take it over and undo it.

import (
	tea "charm.land/bubbletea/v2"

	"baton/cmd/baton/internal/watch"
	"baton/schema"
)

// keptLines is how much of a conversation a page keeps.
const keptLines = 2000

func (m *model) openWatch(t *schema.Task) {
	w, err := watch.New(m.seat, t.ID)
	if err != nil {
		m.said = err.Error()
		return
	}
	m.open(t.ID + " " + clean(t.Title))
	m.watch = w
	m.follow()
}

// follow adds what has happened to a page that watches. If its end was in view, it stays so.
func (m *model) follow() {
	if m.page == nil || m.watch == nil {
		return
	}
	lines, err := m.watch.Next()
	if err != nil {
		m.said = err.Error()
	}
	if len(lines) == 0 {
		return
	}
	atEnd := m.top >= m.lastTop()
	for _, line := range lines {
		m.page = append(m.page, pageLines(line.String())...)
	}
	m.page = m.page[max(0, len(m.page)-keptLines):]
	if atEnd {
		m.top = m.lastTop()
	}
}

// runAlone leaves the board, for its caller to run the team on one task.
func (m *model) runAlone(t *schema.Task) tea.Cmd {
	if m.Running {
		m.said = "A team is running already. Stop it first, to run " + t.ID + " alone."
		return nil
	}
	m.toRun = t.ID
	return tea.Quit
}
