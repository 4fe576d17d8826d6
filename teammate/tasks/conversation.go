package tasks

// This file keeps each open task's conversation, so that its author can go on
// with it. That is no part of the record: without it, a task starts afresh.

import (
	"context"
	"errors"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"baton/schema"
	"baton/teammate/seat"
	"baton/teammate/site"
)

func conversations(s *site.Site) string { return filepath.Join(s.Ledger.Dir, "conversations") }

// conversationPath returns the file of the member's conversation with a model.
// A task has one for each model and role, and new ones when it is reopened.
func (d *Desk) conversationPath(model string) (string, error) {
	t, err := d.site.Task(d.trail.current())
	if err != nil {
		return "", err
	}
	if t.State != schema.InProgress || t.Owner != d.Name() {
		return "", schema.Refuse(schema.CodeWrongState, "claim it first", "only the author of %s has its conversation", t.ID)
	}
	which := schema.Sum([]byte(strings.Join(append([]string{model, d.clerk.Role()}, t.Reopened...), "\n")))
	return filepath.Join(conversations(d.site), url.QueryEscape(t.ID)+"@"+which[:16]), nil
}

// Recall returns the conversation that the author's task in hand has had with a model, or "".
func (d *Desk) Recall(_ context.Context, model string) (string, error) {
	path, err := d.conversationPath(model)
	if err != nil {
		return "", err
	}
	d.keeper.ForgetEnded()
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	return string(data), err
}

// Keep stores that conversation. It is not synced: whoever reads it takes what is whole.
func (d *Desk) Keep(_ context.Context, kept seat.Kept) error {
	path, err := d.conversationPath(kept.Model)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	if !kept.Append {
		if err := os.WriteFile(path+".new", []byte(kept.Text), 0o600); err != nil {
			return err
		}
		return os.Rename(path+".new", path)
	}
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return err
	}
	_, err = f.WriteString(kept.Text)
	return errors.Join(err, f.Close())
}

// ForgetEnded removes the conversations of the tasks that have ended. Their transcripts stay.
func (k Keeper) ForgetEnded() {
	k.forget(func(id string) bool {
		t, err := k.Site.Task(id)
		return err == nil && t.State.Ended()
	})
}

func (k Keeper) forget(done func(id string) bool) {
	entries, _ := os.ReadDir(conversations(k.Site))
	for _, e := range entries {
		escaped, _, _ := strings.Cut(e.Name(), "@")
		if id, err := url.QueryUnescape(escaped); err == nil && done(id) {
			_ = os.Remove(filepath.Join(conversations(k.Site), e.Name())) // the next sweep tries again
		}
	}
}
