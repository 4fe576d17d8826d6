package board

// This file holds the keys that watch a task, run it alone, take it over and undo it.

import (
	"fmt"
	"strings"

	tea "charm.land/bubbletea/v2"

	"baton/cmd/baton/internal/watch"
	"baton/schema"
	"baton/teammate/mergequeue"
)

// keptLines is how much of a conversation a page keeps.
const keptLines = 2000

func (m *model) openWatch(t *schema.Task) {
	w, err := watch.New(m.ctx, m.service.Ledger, m.service.Members, t.ID)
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

func yes(answer string) bool { return strings.HasPrefix(strings.ToLower(answer), "y") }

func (m *model) askToTake(t *schema.Task) {
	m.askAndTell([]string{"Take " + t.ID + " over? (y/n)"}, func(answers []string) (string, error) {
		if !yes(answers[0]) {
			return "Left as it is.", nil
		}
		a, err := m.service.TakeOver(m.ctx, m.actor, t.ID)
		if err != nil {
			return "", err
		}
		told := fmt.Sprintf("%s is yours. Work in this folder, and then run baton submit %[1]s:\n%s", a.ID, a.Worktree)
		m.notes.Add(told) // the run may end now, and take the board with it
		return told, nil
	})
}

func (m *model) askToUndo(t *schema.Task) {
	questions := []string{"Why undo " + t.ID, "Also undo landed work that depends on it? (y/n)"}
	m.askAndTell(questions, func(answers []string) (string, error) {
		undone, err := m.service.Undo(m.ctx, m.actor, t.ID, answers[0], yes(answers[1]))
		return Undid(undone), err
	})
}

// Undid says what an undo has done.
func Undid(u mergequeue.Undone) string {
	reopened := " Pending again: " + strings.Join(u.Reopened, ", ") + "."
	switch {
	case u.Awaiting != "":
		return "The revert waits on the branch " + u.Awaiting + ". Once that is merged, undo again, to reopen the task."
	case u.Commit == "":
		return "The branch has nothing of that work to revert." + reopened
	}
	return fmt.Sprintf("The revert landed as %.7s.", u.Commit) + reopened
}
