package status

// This file lists what has landed, and what is in progress.

import (
	"slices"
	"time"

	"baton/schema"
)

// maxLanded is how many of the latest landings a [Status] has.
const maxLanded = 20

// Standing is where a task stands, and since when.
type Standing struct {
	ID     string       `json:"id"`
	Title  string       `json:"title"`
	State  schema.State `json:"state"`
	Since  time.Time    `json:"since"`
	Owner  string       `json:"owner,omitempty"`
	Commit string       `json:"commit,omitempty"` // that landed it
	Grade  string       `json:"grade,omitempty"`
}

func standing(t *schema.Task) Standing {
	s := Standing{ID: t.ID, Title: t.Title, State: t.State, Since: t.Since, Owner: t.Owner, Grade: t.Grade}
	if t.State == schema.Completed {
		s.Commit = t.Landing
	}
	return s
}

// landed lists the tasks that were completed last, the latest first.
func landed(b *schema.Board) []Standing {
	tasks := slices.DeleteFunc(slices.Clone(b.Tasks), func(t *schema.Task) bool {
		return t.State != schema.Completed || t.Imported || t.Lost != "" || t.LossAccepted || !b.IsWork(t)
	})
	slices.SortFunc(tasks, func(t, u *schema.Task) int { return u.Since.Compare(t.Since) })
	all := []Standing{}
	for _, t := range tasks[:min(len(tasks), maxLanded)] {
		all = append(all, standing(t))
	}
	return all
}

// active lists the tasks that are being done, reviewed or landed, and that do not wait for the user.
func active(b *schema.Board, needs []Need) []Standing {
	all := []Standing{}
	for _, t := range b.Unfinished() {
		begun := t.State == schema.InProgress || t.State == schema.Review || t.State == schema.Rejected
		if begun && !slices.ContainsFunc(needs, func(n Need) bool { return n.ID == t.ID }) {
			all = append(all, standing(t))
		}
	}
	return all
}
