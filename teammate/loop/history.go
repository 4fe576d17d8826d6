package loop

import (
	"baton/schema"
	"baton/teammate/model"
)

const bytesPerToken = 3 // on the safe side

// history is a conversation that has to fit a window. It only grows, so that a
// server's cache serves it, until [history.fit] shortens it in one large step.
type history struct {
	system  string
	entries []entry
	budget  int // in bytes

	unrecorded []model.Message // not yet in a transcript
	lastAside  model.Message   // what the model saw or said last, outside the conversation
	stored     int             // how many entries have been saved and not changed since
}

// A kind says what an entry is, where its role does not.
type kind string

const (
	kindOpening kind = "opening" // the task, as it stood when the latest attempt began
	kindUser    kind = "person"  // the user's mail; stored conversations have this value
	kindPeer    kind = "peer"    // any other mail
	kindDigest  kind = "digest"  // what is left of the entries that have been dropped
)

type entry struct {
	model.Message
	Kind   kind    `json:"kind,omitempty"`
	Short  bool    `json:"short,omitempty"` // it has been shortened
	Digest *digest `json:"digest,omitempty"`
}

func (h *history) start(system string) {
	h.system = system
	h.unrecorded = []model.Message{{Role: model.System, Content: system}}
}

func (h *history) add(m model.Message) {
	h.entries = append(h.entries, entry{Message: m})
	h.unrecorded = append(h.unrecorded, m)
}

func (h *history) addUser(k kind, text string) {
	h.add(model.Message{Role: model.User, Content: text})
	h.entries[len(h.entries)-1].Kind = k
}

// appendToLast adds a line to the last entry, which the model has yet to see.
func (h *history) appendToLast(text string) {
	last := len(h.entries) - 1
	h.entries[last].Content += "\n" + text
	h.unrecorded[len(h.unrecorded)-1].Content += "\n" + text
	if h.stored > last {
		h.stored = 0
	}
}

// addAside puts a message in the transcript, and leaves it out of later calls.
func (h *history) addAside(m model.Message) {
	h.unrecorded = append(h.unrecorded, m)
	h.lastAside = m
}

// deliver adds as much mail as fits, and returns those messages. The first message is always added.
func (h *history) deliver(mail []schema.Message) []schema.Message {
	share := h.budget / 3
	room := share
	for i, m := range mail {
		room -= len(m.Text) + 100
		if room < 0 && i > 0 {
			return mail[:i]
		}
		from := kindPeer
		if m.From == schema.Human {
			from = kindUser
		}
		h.addUser(from, FormatMail(m, share))
	}
	return mail
}

func (h *history) messages() []model.Message {
	all := []model.Message{{Role: model.System, Content: h.system}}
	for _, e := range h.entries {
		all = append(all, e.Message)
	}
	return all
}

// seen returns how many entries come before the model's latest reply.
func (h *history) seen() int {
	for i := len(h.entries) - 1; i >= 0; i-- {
		if h.entries[i].Role == model.Assistant {
			return i
		}
	}
	return 0
}

// shown returns the messages that the model saw for its latest reply, and those added since.
func (h *history) shown() (before, since []model.Message) {
	all := h.messages()
	n := h.seen() + 1
	return append(all[:n:n], h.lastAside), all[n:]
}

func (h *history) size() int {
	n := len(h.system)
	for _, e := range h.entries {
		n += e.size()
	}
	return n
}

func (e *entry) size() int {
	n := len(e.Content) + len(e.Thinking) + 20
	for _, call := range e.Calls {
		n += len(call.Name) + len(call.Args) + 40
	}
	return n
}

func sizeOf(tools []model.Tool) (n int) {
	for _, t := range tools {
		n += len(t.Name) + len(t.Description) + len(t.Schema)/2
	}
	return n
}
