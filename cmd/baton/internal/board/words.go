package board

// This file holds the words and bars that the board shares with plain output.

import (
	"cmp"
	"fmt"
	"strings"

	"baton/schema"
	"baton/teammate/scheduler"
	"baton/teammate/status"
)

// The states of a [scheduler.Presence].
const (
	memberWorking = "working"
	memberAsking  = "model" // it waits for its model
	memberIdle    = "idle"
	memberDown    = "down" // its model cannot be reached
	memberDead    = "dead"
	memberAway    = "away" // it is not running
)

// counted is each state of a task in words, in the order of a count.
var counted = []struct {
	state schema.State
	words string
}{
	{schema.Completed, "completed"},
	{schema.InProgress, "in progress"},
	{schema.Review, "in review"},
	{schema.Rejected, "rejected"},
	{schema.Blocked, "blocked"},
	{schema.Pending, "pending"},
	{schema.Cancelled, "cancelled"},
}

// InWords returns a state as a sentence would have it, as "in review".
func InWords(state schema.State) string {
	for _, c := range counted {
		if c.state == state {
			return c.words
		}
	}
	return string(state)
}

// Counts says how many tasks are in each state.
func Counts(st status.Status) string {
	var parts []string
	for _, c := range counted {
		if n := st.Counts[c.state]; n > 0 {
			parts = append(parts, fmt.Sprint(n, " ", c.words))
		}
	}
	return cmp.Or(strings.Join(parts, ", "), "no tasks")
}

// Doing says what a member is doing.
func Doing(m scheduler.Presence) string {
	text := m.State
	switch m.State {
	case memberAsking:
		text = "waiting for the model"
	case memberDown:
		text = "cannot reach its model"
	case memberAway:
		text = "not running"
	}
	if m.Task != "" {
		text += " on " + m.Task + " " + schema.Line(m.Detail, 80)
	}
	if m.Unread > 0 {
		text += fmt.Sprintf(" (%d unread)", m.Unread)
	}
	return text
}

// Asking reports whether a member waits for its model.
func Asking(m scheduler.Presence) bool { return m.State == memberAsking }

// Bar draws a share of a whole.
func Bar(part, whole, width int) string {
	filled := min(width, width*part/max(whole, 1))
	return strings.Repeat("━", filled) + strings.Repeat("┄", width-filled)
}
