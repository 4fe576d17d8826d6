package tasks

// This file answers the morning's questions: what to do about a task, what has landed, and what is going on.

import (
	"slices"
	"strings"
	"time"

	"baton/schema"
	"baton/teammate/prose"
)

// mostLanded is how many of the latest landings a [Status] has.
const mostLanded = 20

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
		return t.State != schema.Completed || t.Imported || t.Lost != "" || t.Forgone || !isWork(b, t)
	})
	slices.SortFunc(tasks, func(t, u *schema.Task) int { return u.Since.Compare(t.Since) })
	all := []Standing{}
	for _, t := range tasks[:min(len(tasks), mostLanded)] {
		all = append(all, standing(t))
	}
	return all
}

// active lists the tasks that are being done, reviewed or landed, and that need nothing of the person.
func active(b *schema.Board, needs []Need) []Standing {
	all := []Standing{}
	for _, t := range Unfinished(b) {
		begun := t.State == schema.InProgress || t.State == schema.Review || t.State == schema.Rejected
		if begun && !slices.ContainsFunc(needs, func(n Need) bool { return n.ID == t.ID }) {
			all = append(all, standing(t))
		}
	}
	return all
}

// nextCommand returns what the person would type for a task that needs them.
func nextCommand(b *schema.Board, t *schema.Task) string {
	id := prose.ShellQuote(t.ID)
	switch {
	case t.Lost != "":
		return "baton reopen " + id + ` --reason "…"`
	case t.Untrusted:
		return "baton trust"
	case t.Planned:
		return "baton plan --yes"
	case t.State == schema.Blocked:
		return "baton answer " + id + ` "…"`
	case t.Awaiting != "":
		return "git merge " + prose.ShellQuote(t.Awaiting)
	case t.State == schema.Review:
		return reviewCommand(b, t)
	case t.Held() && t.Owner == schema.Human:
		return "baton submit " + id
	case t.Halted:
		return "baton run"
	case t.Held() || b.Ready(t):
		return "baton take " + id
	}
	return "baton show " + id
}

func reviewCommand(b *schema.Board, t *schema.Task) string {
	missing := b.Missing(t)
	mayJudge := !slices.Contains(t.Authors, schema.Human)
	noTeammateCan := t.Notice != "" && !t.Halted && !b.Landable(t)
	if !slices.Contains(missing, schema.Human) && !noTeammateCan {
		return "baton run " + prose.ShellQuote(t.ID)
	}
	command := "baton approve " + prose.ShellQuote(t.ID) + strings.Repeat(` --evidence "…"`, len(t.Criteria()))
	if !mayJudge {
		command += " --as NAME"
	}
	return command
}
