package board

import (
	"fmt"
	"os"
	"slices"
	"sync"

	"baton/schema"
)

// olderNotes is how many remarks are held, besides the latest.
const olderNotes = 20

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
	text = schema.Printable(text)
	if !n.diverted {
		fmt.Fprintln(os.Stderr, text)
		return
	}
	if !slices.Contains(n.held, text) {
		older := n.held[max(0, len(n.held)-olderNotes):]
		n.held = append(older, text)
	}
}

// Divert holds remarks from now on.
func (n *Notes) Divert() {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.diverted = true
}

// last returns the latest remark that is held, or "".
func (n *Notes) last() string {
	n.mu.Lock()
	defer n.mu.Unlock()
	if len(n.held) == 0 {
		return ""
	}
	return n.held[len(n.held)-1]
}

// Flush prints the remarks that were held, and holds no more.
func (n *Notes) Flush() {
	n.mu.Lock()
	defer n.mu.Unlock()
	for _, text := range n.held {
		fmt.Fprintln(os.Stderr, text)
	}
	n.held = nil
	n.diverted = false
}
