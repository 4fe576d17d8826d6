package loop

// This file makes a conversation fit. What the model can read again is dropped
// first, and its conclusions last. The task and unread mail are never dropped.

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"baton/schema"
	"baton/teammate/model"
	"baton/teammate/prose"
	"baton/teammate/tool"
)

const (
	longPart  = 400 // bytes; what is shorter is not worth shortening
	shortPart = 300
	keptCalls = 12 // in the digest
)

// room returns the part of the budget that the system prompt and the task leave.
func (h *history) room() int { return max(0, h.budget-len(h.system)-h.sizeOfKind(kindOpening)) }

func (h *history) sizeOfKind(k kind) (n int) {
	for _, e := range h.entries {
		if e.Kind == k {
			n += e.size()
		}
	}
	return n
}

// fit shortens the history to its budget, and returns how many entries it changed.
// Each change invalidates the server's cache, so fit frees half of the room at once.
func (h *history) fit() (touched int) {
	if h.size() <= h.budget {
		return 0
	}
	goal := h.budget - h.room()/2
	over := func() bool { return h.size() > goal }
	crowded := func() bool { return over() && h.sizeOfKind(kindUser) > h.room()/4 }
	touched += h.shortenSeen(over, h.shortenResult)
	touched += h.shortenSeen(over, h.shortenRoutine)
	touched += h.shortenSeen(crowded, h.shortenUserMail)
	touched += h.dropSeen(over, func(e entry) bool { return e.Kind == "" || e.Kind == kindPeer })
	touched += h.dropSeen(crowded, func(e entry) bool { return e.Kind == kindUser })
	touched += h.shortenLatest()
	if touched > 0 {
		h.stored = 0
	}
	return touched
}

// shortenSeen calls shorten on each long entry that the model has seen, oldest first, while need is true.
func (h *history) shortenSeen(need func() bool, shorten func(i int) bool) (touched int) {
	for i := range h.seen() {
		e := &h.entries[i]
		if e.Short || e.size() <= longPart {
			continue
		}
		if !need() {
			break
		}
		if shorten(i) {
			e.Short = true
			touched++
		}
	}
	return touched
}

func (h *history) shortenResult(i int) bool {
	e := &h.entries[i]
	if e.Role != model.ToolResult {
		return false
	}
	e.Content = "[The result of " + h.callFor(i) + " was dropped to make room.]"
	return true
}

// callFor says in a line which call the result at i answers.
func (h *history) callFor(i int) string {
	answers := h.entries[i].Answers
	for _, e := range slices.Backward(h.entries[:i]) {
		if at := slices.IndexFunc(e.Calls, func(c model.Call) bool { return c.ID == answers.ID }); at >= 0 {
			return Summarize(model.Message{Calls: e.Calls[at : at+1]})
		}
	}
	return answers.Name
}

// shortenRoutine shortens what a reply wrote into files, a peer's mail, and the brief of an earlier attempt.
func (h *history) shortenRoutine(i int) bool {
	e := &h.entries[i]
	switch {
	case e.Role == model.Assistant:
		e.shortenCalls()
	case e.Role == model.User && (e.Kind == kindPeer || e.Kind == ""):
		e.Content = prose.Clip(e.Content, shortPart)
	default:
		return false
	}
	return true
}

func (h *history) shortenUserMail(i int) bool {
	e := &h.entries[i]
	if e.Kind == kindUser {
		e.Content = prose.Clip(e.Content, shortPart)
	}
	return e.Kind == kindUser
}

// shortenCalls drops a reply's thinking, and clips the long texts in its calls. What it said and remembered stays.
func (e *entry) shortenCalls() {
	e.Thinking = ""
	e.Calls = slices.Clone(e.Calls)
	for i, call := range e.Calls {
		if len(call.Args) <= longPart || call.Name == tool.Remember {
			continue
		}
		args := tool.ParseArgs(call.Args)
		for name := range args {
			if text := args.Text(name); len(text) > shortPart {
				args[name] = prose.Clip(text, shortPart/2)
			}
		}
		e.Calls[i].Args, _ = json.Marshal(args) // they were decoded from JSON
	}
}

// A digest is what stays of the entries that have been dropped.
type digest struct {
	Remembered []string `json:"remembered,omitempty"`
	Said       []string `json:"said,omitempty"`
	Did        []string `json:"did,omitempty"`
	Mail       int      `json:"letters,omitempty"`
}

// add adds an entry to d. Each list keeps its latest size bytes.
func (d *digest) add(e entry, size int) {
	if e.Kind == kindUser || e.Kind == kindPeer {
		d.Mail++
	}
	if e.Role != model.Assistant {
		return
	}
	if said := schema.Line(e.Content, longPart); said != "" {
		d.Said = latest(append(d.Said, said), size)
	}
	for _, call := range e.Calls {
		if call.Name == tool.Remember {
			d.Remembered = latest(append(d.Remembered, schema.Line(tool.ParseArgs(call.Args).Text("text"), 500)), size)
			continue
		}
		d.Did = append(d.Did[max(0, len(d.Did)+1-keptCalls):], Summarize(model.Message{Calls: []model.Call{call}}))
	}
}

func latest(lines []string, size int) []string {
	for len(lines) > 1 && len(strings.Join(lines, "")) > size {
		lines = lines[1:]
	}
	return lines
}

func (d *digest) String() string {
	var doc prose.Document
	doc.WriteString("Older messages were dropped to make room.\n")
	if d.Mail > 0 {
		fmt.Fprintf(&doc, "Among them was mail that you had read: %d messages.\n", d.Mail)
	}
	doc.Section("What you remembered", prose.Bullets(d.Remembered))
	doc.Section("What you said", prose.Bullets(d.Said))
	doc.Section("The last that you did in them", prose.Bullets(d.Did))
	return doc.String()
}

// dropSeen moves entries that the model has seen into the digest, oldest first, while need is true.
func (h *history) dropSeen(need func() bool, may func(entry) bool) (dropped int) {
	for {
		i := slices.IndexFunc(h.entries[:h.seen()], may)
		if i < 0 {
			return dropped
		}
		e := h.entries[i]
		orphan := e.Role == model.ToolResult // its call has just been dropped
		if !orphan && !need() {
			return dropped
		}
		h.entries = slices.Delete(h.entries, i, i+1)
		summary := h.digest()
		summary.Digest.add(e, h.room()/8)
		summary.Content = summary.Digest.String()
		dropped++
	}
}

// digest returns the entry that holds the digest. It stands first, or right after the task.
func (h *history) digest() *entry {
	at := slices.IndexFunc(h.entries, func(e entry) bool { return e.Digest != nil })
	if at >= 0 {
		return &h.entries[at]
	}
	at = 0
	if h.entries[0].Kind == kindOpening {
		at = 1
	}
	h.entries = slices.Insert(h.entries, at, entry{Message: model.Message{Role: model.User}, Kind: kindDigest, Digest: &digest{}})
	return &h.entries[at]
}

// shortenLatest clips the long parts of the latest exchange, if the history is still too large.
func (h *history) shortenLatest() (shortened int) {
	for i := h.seen(); i < len(h.entries) && h.size() > h.budget; i++ {
		e := &h.entries[i]
		before := e.size()
		switch {
		case e.Role == model.ToolResult && len(e.Content) > longPart:
			over := h.size() - h.budget
			e.Content = prose.Clip(e.Content, max(shortPart, len(e.Content)-over-100)) + "\nAsk for less at a time."
		case e.Role == model.Assistant && before > longPart:
			e.Content = prose.Clip(e.Content, longPart)
			e.shortenCalls()
		}
		if e.size() < before {
			shortened++
		}
	}
	return shortened
}
