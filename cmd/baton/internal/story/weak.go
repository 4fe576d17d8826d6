package story

// This file finds the reasons to trust a task less.

import (
	"slices"
	"strings"

	"baton/schema"
)

func weaknesses(t *schema.Task, events []schema.Event) []string {
	weak := []string{}
	note := func(text string) {
		if text != "" && !slices.Contains(weak, text) {
			weak = append(weak, text)
		}
	}
	var past history
	for _, e := range events {
		note(past.weakness(e))
		if e.Meta[schema.MetaSandbox] == schema.Off {
			note("its commands ran unconfined")
		}
		past.add(e)
	}
	checksAtLanding := len(t.Slow) > 0
	if past.submitted && !past.checked && !checksAtLanding {
		note("no checks ran on it")
	}
	return append(weak, past.flags...)
}

// A history is what a task's events have shown so far.
type history struct {
	spec                        *schema.Spec
	claimed, submitted, checked bool
	flags                       []string // of the latest submission
}

func (h *history) add(e schema.Event) {
	if e.Spec != nil {
		h.spec = e.Spec
	}
	switch e.Kind {
	case schema.Claim:
		h.claimed = true
	case schema.Submit:
		h.submitted = true
		h.flags = e.Items
	}
	if e.Kind == schema.Check || schema.Find(e.Artifacts, schema.Output).Hash != "" {
		h.checked = true
	}
}

// weakness says what is weak about the next event, or "".
func (h *history) weakness(e schema.Event) string {
	switch {
	case e.Kind == schema.Imported && e.To == schema.Completed:
		return "it was imported as done, and never reviewed here"
	case e.Kind == schema.Edit:
		return h.weakEdit(e)
	case e.Kind == schema.Approve:
		return weakApproval(e)
	}
	return ""
}

func (h *history) weakEdit(e schema.Event) string {
	sameBar := slices.Equal(h.spec.Criteria(), e.Spec.Criteria()) && slices.Equal(h.spec.Checks, e.Spec.Checks)
	switch {
	case h.claimed && !sameBar:
		return "its criteria or checks changed midway, at " + schema.Ref(e.Seq)
	case !slices.Equal(h.spec.Review, e.Spec.Review):
		return "you changed who reviews it, at " + schema.Ref(e.Seq)
	}
	return ""
}

func weakApproval(e schema.Event) string {
	pages := e.Meta[schema.MetaPages]
	seen, all, _ := strings.Cut(pages, " of ")
	switch {
	case e.Hand:
		return "it was approved by a tick, with no evidence"
	case e.Meta[schema.MetaNoTerminal] != "":
		return "it was approved in your name by a command with no terminal"
	case seen != all:
		return e.Actor + " approved it having seen only " + pages + " pages of the change"
	}
	return ""
}
