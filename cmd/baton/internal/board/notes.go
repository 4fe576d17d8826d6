package board

import (
	"fmt"
	"os"
	"slices"
	"sync"

	"baton/schema"
)

// olderNotes is how many notes are held, besides the latest.
const olderNotes = 20

// Notes prints notes to standard error, or holds them while the board has the screen.
type Notes struct {
	mu      sync.Mutex
	holding bool
	held    []string
}

// Add prints or holds a note.
func (n *Notes) Add(text string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	text = schema.Printable(text)
	if !n.holding {
		fmt.Fprintln(os.Stderr, text)
		return
	}
	if !slices.Contains(n.held, text) {
		older := n.held[max(0, len(n.held)-olderNotes):]
		n.held = append(older, text)
	}
}

// Hold holds notes from now on.
func (n *Notes) Hold() {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.holding = true
}

// last returns the latest note that is held, or "".
func (n *Notes) last() string {
	n.mu.Lock()
	defer n.mu.Unlock()
	if len(n.held) == 0 {
		return ""
	}
	return n.held[len(n.held)-1]
}

// Flush prints the notes that were held, and holds no more.
func (n *Notes) Flush() {
	n.mu.Lock()
	defer n.mu.Unlock()
	for _, text := range n.held {
		fmt.Fprintln(os.Stderr, text)
	}
	n.held = nil
	n.holding = false
}
