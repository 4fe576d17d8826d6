package board

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"

	"baton/schema"
	"baton/teammate"
)

// Counts says how many tasks are in each state.
func Counts(st teammate.Status) string {
	var parts []string
	for _, state := range []schema.State{schema.Completed, schema.InProgress, schema.Review, schema.Rejected, schema.Blocked, schema.Pending, schema.Cancelled} {
		if n := st.Counts[state]; n > 0 {
			parts = append(parts, fmt.Sprint(n, " ", strings.NewReplacer("_", " ", "review", "in review").Replace(string(state))))
		}
	}
	return cmp.Or(strings.Join(parts, ", "), "no tasks")
}

// Doing says what a member is doing.
func Doing(m teammate.Presence) string {
	text := cmp.Or(map[string]string{"model": "waiting for the model", "down": "cannot reach its model", "away": "not running"}[m.State], m.State)
	if m.Task != "" {
		text += " on " + m.Task + " " + schema.Line(m.Detail, 80)
	}
	if m.Unread > 0 {
		text += fmt.Sprintf(" (%d unread)", m.Unread)
	}
	return text
}

// Bar draws a share of a whole.
func Bar(part, whole, width int) string {
	filled := min(width, width*part/max(whole, 1))
	return strings.Repeat("━", filled) + strings.Repeat("┄", width-filled)
}

// Notes prints remarks to standard error, or holds them while the board has the screen.
type Notes struct {
	mu       sync.Mutex
	diverted bool
	held     []string
}

// Add makes a remark.
func (n *Notes) Add(text string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if text = schema.Printable(text); !n.diverted {
		fmt.Fprintln(os.Stderr, text)
	} else if !slices.Contains(n.held, text) {
		n.held = append(n.held[max(0, len(n.held)-20):], text)
	}
}

// Divert holds remarks from now on.
func (n *Notes) Divert() {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.diverted = true
}

func (n *Notes) last() string {
	n.mu.Lock()
	defer n.mu.Unlock()
	return strings.Join(n.held[max(0, len(n.held)-1):], "")
}

// Flush prints the remarks that were held.
func (n *Notes) Flush() {
	n.mu.Lock()
	defer n.mu.Unlock()
	for _, text := range n.held {
		fmt.Fprintln(os.Stderr, text)
	}
	n.held, n.diverted = nil, false
}
