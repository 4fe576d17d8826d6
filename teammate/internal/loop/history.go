package loop

import (
	"slices"

	"baton/schema"
	"baton/teammate/internal/model"
	"baton/teammate/internal/prose"
)

const (
	bytesPerToken = 3  // on the safe side
	fixed         = 2  // entries: the system prompt and the opening
	keptCalls     = 12 // of those that have been dropped
	longPart      = 400
	shortPart     = 300
)

// history is a conversation that has to fit a window. The role, the rules, the
// task, the person's words and unread mail are never dropped from it.
type history struct {
	entries  []entry
	budget   int      // in bytes
	earlier  []string // the calls that have been dropped
	fresh    []model.Message
	answered int // entries before this have been seen by the model
}

type entry struct {
	model.Message
	pinned bool
}

func (h *history) start(system, opening string, budget int) {
	*h = history{budget: budget}
	h.add(model.Message{Role: model.System, Content: system})
	if opening != "" {
		h.add(model.Message{Role: model.User, Content: opening})
	}
}

func (h *history) add(m model.Message) {
	h.entries = append(h.entries, entry{Message: m})
	h.fresh = append(h.fresh, m)
	if m.Role == model.Assistant {
		h.answered = len(h.entries) - 1
	}
}

// aside puts a message in the transcript, and leaves it out of later calls.
func (h *history) aside(m model.Message) { h.fresh = append(h.fresh, m) }

// deliver adds as much mail as fits, and returns that. The first message always goes.
func (h *history) deliver(mail []schema.Message) []schema.Message {
	share := h.budget / 3
	room := share
	for i, m := range mail {
		room -= len(m.Text) + 100
		if room < 0 && i > 0 {
			return mail[:i]
		}
		h.add(model.Message{Role: model.User, Content: Letter(m, share)})
		h.entries[len(h.entries)-1].pinned = m.From == schema.Human
	}
	return mail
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
			latest := h.earlier[max(0, len(h.earlier)-keptCalls):]
			e.Content += "\n## What you have done so far\nThe results are no longer shown.\n" + prose.Bullets(latest)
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

func sizeOf(tools []model.Tool) (n int) {
	for _, t := range tools {
		n += len(t.Name) + len(t.Description) + len(t.Schema)/2
	}
	return n
}

// shrink lowers the budget after the server has found the estimate too kind.
func (h *history) shrink() { h.budget = min(h.budget, h.size()) * 2 / 3 }

// fit makes the history fit its budget, and says how many messages it touched.
func (h *history) fit() int {
	if h.size() <= h.budget {
		return 0
	}
	dropped := h.dropOld()
	return dropped + h.shortenLatest()
}

// dropOld drops what the model has seen, oldest first. It makes room for a
// while, since each change costs the server its cache.
func (h *history) dropOld() (dropped int) {
	for i := fixed; i < h.answered; {
		e := h.entries[i]
		orphan := e.Role == model.ToolResult // its call has just gone
		if !orphan && h.size() <= h.budget*2/3 {
			break
		}
		if e.pinned {
			i++
			continue
		}
		if len(e.Calls) > 0 {
			h.earlier = append(h.earlier, Summarize(e.Message))
		}
		h.entries = slices.Delete(h.entries, i, i+1)
		h.answered--
		dropped++
	}
	return dropped
}

// shortenLatest has the long parts of the latest exchange give way.
func (h *history) shortenLatest() (shortened int) {
	for i := max(h.answered, fixed); i < len(h.entries) && h.size() > h.budget; i++ {
		e := &h.entries[i]
		switch {
		case e.Role == model.ToolResult && len(e.Content) > longPart:
			over := h.size() - h.budget
			e.Content = prose.Clip(e.Content, max(shortPart, len(e.Content)-over-100)) + " Ask for less at a time."
		case e.Role == model.Assistant:
			e.shorten()
		default:
			continue
		}
		shortened++
	}
	return shortened
}

func (e *entry) shorten() {
	e.Thinking = ""
	e.Content = prose.Clip(e.Content, shortPart)
	e.Calls = slices.Clone(e.Calls)
	for i := range e.Calls {
		if len(e.Calls[i].Args) > longPart {
			e.Calls[i].Args = []byte(`{"shortened":true}`)
		}
	}
}
