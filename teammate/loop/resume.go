package loop

// This file keeps an author's conversation with its task, one entry to a line, and resumes it.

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
	unansweredCall = "The attempt ended with this call, or before it was done."
	resumeNote     = "The work on this task goes on. Whatever you had left running has ended, and files may have changed. " +
		"This is how it now stands:\n\n"
)

// persists reports whether the conversation outlives its attempt. A reviewer's does not, so that reviews
// are independent. Nor does a guided model's, which would copy its earlier work and fix nothing.
func (c *Conversation) persists() bool { return c.Job.Mode == tool.Authoring && c.guided == nil }

// resume loads the task's stored conversation, and reports whether there is one.
func (c *Conversation) resume(ctx context.Context) bool {
	if !c.persists() {
		return false
	}
	text, err := c.Job.Attempt.LoadConversation(ctx, c.Client.Name)
	if err != nil {
		c.log(ctx, "starting a new conversation, because the stored one cannot be read: "+err.Error())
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
		h.add(model.Result(call, unansweredCall, false))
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

// save stores the entries that have not been stored yet.
func (c *Conversation) save(ctx context.Context) {
	h := &c.history
	if !c.persists() || h.stored == len(h.entries) {
		return
	}
	var text strings.Builder
	for _, e := range h.entries[h.stored:] {
		text.WriteString(jsonLine(c.masked(e)))
	}
	err := c.Job.Attempt.SaveConversation(ctx, teammate.Conversation{Model: c.Client.Name, Text: text.String(), Append: h.stored > 0})
	h.stored = len(h.entries)
	if err != nil { // the work does not depend on it, so the next turn tries again, with every entry
		h.stored = 0
	}
}

// forget deletes the stored conversation.
func (c *Conversation) forget(ctx context.Context) {
	if c.persists() {
		_ = c.Job.Attempt.SaveConversation(ctx, teammate.Conversation{Model: c.Client.Name}) // at worst the next attempt resumes it
	}
}

// masked returns an entry as it is stored, with its secrets masked.
func (c *Conversation) masked(e entry) entry {
	mask := func(text string) string { return schema.Mask(c.Client.Redact(text)) }
	e.Message = e.Masked(mask)
	if e.Digest != nil {
		e.Digest = e.Digest.masked(mask)
	}
	return e
}

// jsonLine encodes a message or an entry as one line.
func jsonLine(value any) string {
	var line strings.Builder
	enc := json.NewEncoder(&line)
	enc.SetEscapeHTML(false) // a call's arguments must keep their bytes
	_ = enc.Encode(value)    // only a call's arguments could fail, and package model has made them valid JSON
	return line.String()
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
