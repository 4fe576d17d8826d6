package teammate

import (
	"slices"

	"baton/teammate/internal/model"
)

// history is a conversation that has to fit a window. The role, the rules, the
// task, the person's words and unread mail are never dropped from it.
type history struct {
	entries  []entry
	budget   int      // in bytes; three to a token is on the safe side
	earlier  []string // the calls that have been dropped
	fresh    []model.Message
	answered int // entries before this have been seen by the model
}

type entry struct {
	model.Message
	pinned bool
}

const fixed = 2 // the system prompt and the opening

func (h *history) start(system, opening string, budget int) {
	*h = history{budget: budget}
	h.add(model.Message{Role: "system", Content: system})
	if opening != "" {
		h.add(model.Message{Role: "user", Content: opening})
	}
}

func (h *history) add(m model.Message) {
	h.entries, h.fresh = append(h.entries, entry{Message: m}), append(h.fresh, m)
	if m.Role == "assistant" {
		h.answered = len(h.entries) - 1
	}
}

// aside puts a message in the transcript, and leaves it out of later calls.
func (h *history) aside(m model.Message) { h.fresh = append(h.fresh, m) }

func (h *history) tell(text string, pinned bool) {
	h.add(model.Message{Role: "user", Content: text})
	h.entries[len(h.entries)-1].pinned = pinned
}

// unrecorded returns the messages added since it was last called.
func (h *history) unrecorded() []model.Message {
	fresh := h.fresh
	h.fresh = nil
	return fresh
}

func (h *history) messages() []model.Message {
	var all []model.Message
	for i, e := range h.entries {
		if i == fixed-1 && len(h.earlier) > 0 {
			e.Content += "\n## What you have done so far\nThe results are no longer shown.\n" + bullets(h.earlier[max(0, len(h.earlier)-12):])
		}
		all = append(all, e.Message)
	}
	return all
}

func (h *history) size() (n int) {
	for _, m := range h.messages() {
		n += len(m.Content) + len(m.Thinking) + 20
		for _, call := range m.Calls {
			n += len(call.Name) + len(call.Args) + 40
		}
	}
	return n
}

func size(tools []model.Tool) (n int) {
	for _, t := range tools {
		n += len(t.Name) + len(t.Description) + len(t.Schema)/2
	}
	return n
}

// shrink lowers the budget after the server has found the estimate too kind.
func (h *history) shrink() { h.budget = min(h.budget, h.size()) * 2 / 3 }

// fit makes the history fit its budget, and says how many messages it touched.
// It makes room for a while, since each change costs the server its cache.
func (h *history) fit() (touched int) {
	if h.size() <= h.budget {
		return 0
	}
	for i := fixed; i < h.answered && (h.size() > h.budget*2/3 || h.entries[i].Role == "tool"); {
		if h.entries[i].pinned {
			i++
			continue
		}
		if len(h.entries[i].Calls) > 0 {
			h.earlier = append(h.earlier, summarize(h.entries[i].Message))
		}
		h.entries, h.answered, touched = slices.Delete(h.entries, i, i+1), h.answered-1, touched+1
	}
	// What is left is the latest exchange. Its long parts give way.
	for i := max(h.answered, fixed); i < len(h.entries) && h.size() > h.budget; i++ {
		e, over := &h.entries[i], h.size()-h.budget
		switch {
		case e.Role == "tool" && len(e.Content) > 400:
			e.Content = clip(e.Content, max(300, len(e.Content)-over-100)) + " Ask for less at a time."
		case e.Role == "assistant":
			e.Thinking, e.Content, e.Calls = "", clip(e.Content, 300), slices.Clone(e.Calls)
			for k := range e.Calls {
				if len(e.Calls[k].Args) > 400 {
					e.Calls[k].Args = []byte(`{"shortened":true}`)
				}
			}
		default:
			continue
		}
		touched++
	}
	return touched
}
