package loop

// This file keeps an author's conversation with its task, one entry to a line, and takes it up again.

import (
	"context"
	"encoding/json"
	"slices"
	"strings"

	"baton/schema"
	"baton/teammate"
	"baton/teammate/model"
	"baton/teammate/tool"
)

const (
	endedHere = "The attempt ended with this call, or before it was done."
	goingOn   = "The work on this task goes on. Whatever you had left running has ended, and files may have changed. " +
		"This is how it now stands:\n\n"
)

// lasts reports whether the conversation outlives its attempt. A reviewer's never does: each review is by fresh eyes.
func (c *Conversation) lasts() bool { return c.Job.Mode == tool.Authoring && c.protocol.resumes() }

// resume takes up the task's conversation, and reports whether it has one.
func (c *Conversation) resume(ctx context.Context) bool {
	if !c.lasts() {
		return false
	}
	text, err := c.Job.Attempt.LoadConversation(ctx, c.Client.Name)
	if err != nil {
		c.log(ctx, "it starts afresh, since its conversation cannot be read: "+err.Error())
	}
	h := &c.history
	h.entries = decodeEntries(text)
	for i, e := range h.entries {
		if e.Kind == kindOpening { // a new one follows
			h.entries[i].Kind = ""
		}
	}
	if len(h.entries) == 0 {
		return false
	}
	calls := h.entries[h.seen()].Calls
	answered := len(h.entries) - h.seen() - 1
	for _, call := range calls[min(answered, len(calls)):] {
		h.add(model.Result(call, endedHere, false))
	}
	return true
}

// decodeEntries reads entries up to the first that is not whole.
func decodeEntries(text string) (entries []entry) {
	for line := range strings.Lines(text) {
		var e entry
		if json.Unmarshal([]byte(line), &e) != nil || e.Role == model.ToolResult && e.Answers == nil {
			break
		}
		entries = append(entries, e)
	}
	return entries
}

// keep gives the desk what it lacks of the conversation.
func (c *Conversation) keep(ctx context.Context) {
	h := &c.history
	if !c.lasts() || h.stored == len(h.entries) {
		return
	}
	var text strings.Builder
	for _, e := range h.entries[h.stored:] {
		text.WriteString(c.encode(e) + "\n")
	}
	err := c.Job.Attempt.SaveConversation(ctx, teammate.Conversation{Model: c.Client.Name, Text: text.String(), Append: h.stored > 0})
	h.stored = len(h.entries)
	if err != nil { // the work does not depend on it, so the next turn only tries again, with all of it
		h.stored = 0
	}
}

// forget has the next attempt start afresh.
func (c *Conversation) forget(ctx context.Context) {
	if c.lasts() {
		_ = c.Job.Attempt.SaveConversation(ctx, teammate.Conversation{Model: c.Client.Name}) // at worst the next attempt goes on with it
	}
}

// encode returns an entry as it is stored: with no secret in it, as in a transcript.
func (c *Conversation) encode(e entry) string {
	mask := func(text string) string { return schema.Mask(c.Client.Redact(text)) }
	masked := e
	masked.Message = e.Masked(mask)
	if e.Digest != nil {
		masked.Digest = e.Digest.masked(mask)
	}
	var line strings.Builder
	enc := json.NewEncoder(&line)
	enc.SetEscapeHTML(false) // a call's arguments go back as they came
	_ = enc.Encode(masked)   // those have been made valid JSON
	return strings.TrimSpace(line.String())
}

func (d digest) masked(mask func(string) string) *digest {
	for _, list := range []*[]string{&d.Remembered, &d.Said, &d.Did} {
		*list = slices.Clone(*list)
		for i, text := range *list {
			(*list)[i] = mask(text)
		}
	}
	return &d
}
