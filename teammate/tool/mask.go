package tool

// This file keeps a model from writing back the mask that it was shown in place of a secret.

import (
	"context"
	"slices"
	"strings"

	"baton/schema"
	"baton/teammate/model"
)

func refuseMask(outcome string) error {
	return schema.Refuse(schema.BadInput, "leave those lines as they are and edit around them, or have the code read the value when it runs",
		"%s: %s stands for a secret that baton hid from you, and is not the real text", outcome, schema.Masked)
}

// copiesMask reports whether text, which replaces old, adds a mask that baton made.
// The same word is ordinary text if the model thought of it, the task asks for it, or the project uses it.
func (k *Toolset) copiesMask(ctx context.Context, old, text string) bool {
	if strings.Count(text, schema.Masked) <= strings.Count(old, schema.Masked) {
		return false
	}
	lines := linesOf(text)
	hidden := linesOf(schema.Mask(old))
	for _, n := range extraLines(text, countLines(old)) {
		line := lines[n-1]
		if !strings.Contains(line, schema.Masked) {
			continue
		}
		if slices.Contains(hidden, line) || k.copiesLine(ctx, strings.TrimSpace(line)) {
			return true
		}
	}
	return false
}

func (k *Toolset) copiesLine(ctx context.Context, line string) bool {
	if t := k.job.Task; t != nil && strings.Contains(t.Words(), schema.Masked) {
		return false
	}
	before, _ := k.Shown()
	for _, text := range []string{line, schema.Masked} {
		if slices.ContainsFunc(before, func(m model.Message) bool { return strings.Contains(messageText(m), text) }) {
			return !k.inWorktree(ctx, text)
		}
	}
	return false
}

// inWorktree reports whether one of the worktree's files holds a text.
func (k *Toolset) inWorktree(ctx context.Context, text string) bool {
	paths, _ := k.job.Files(ctx, "") // what cannot be listed or read does not hold the text, so the write is refused
	return slices.ContainsFunc(paths, func(path string) bool {
		content, err := k.job.ReadText(path)
		return err == nil && strings.Contains(content, text)
	})
}
