// Package status makes read-only views of a ledger and its team.
package status

import (
	"cmp"
	"context"
	"slices"

	"baton/ledger"
	"baton/schema"
	"baton/teammate/check"
	"baton/teammate/config"
	"baton/teammate/scheduler"
	"baton/teammate/workspace"
)

// Status sums up the ledger and its team.
type Status struct {
	File     string               `json:"file"`
	StateDir string               `json:"state_dir"`
	Problem  string               `json:"problem,omitempty"`
	Running  bool                 `json:"running"`
	Counts   map[schema.State]int `json:"counts"`
	Needs    []Need               `json:"needs"`
	Paused   string               `json:"paused,omitempty"` // a fault that has paused the whole team
	Landed   []Standing           `json:"landed"`           // the latest first
	Active   []Standing           `json:"active"`
	Checking []check.Running      `json:"checking,omitempty"`
	Members  []scheduler.Presence `json:"members"`
	Kept     []Kept               `json:"kept"`
	Tokens   Tokens               `json:"tokens"`
	Usage    Usage                `json:"usage"`

	Board *schema.Board `json:"-"`
}

// Kept is work that has not landed, and that nobody is working on.
type Kept struct {
	ID     string       `json:"id"`
	State  schema.State `json:"state"`
	Commit string       `json:"commit"`
}

// Of returns the status of a ledger and its team. It changes nothing.
func Of(ctx context.Context, l *ledger.Ledger, limits config.Limits, members scheduler.Registry, worktrees workspace.Manager) (Status, error) {
	view, err := l.Read(ctx)
	if err != nil {
		return Status{}, err
	}
	b := view.Board
	edits, err := worktrees.AllSavedEdits()
	l.WarnIf(err)
	st := Status{
		File:     l.Path,
		StateDir: l.Dir,
		Running:  l.Running(),
		Counts:   map[schema.State]int{},
		Needs:    Needs(b),
		Paused:   b.Pause.Why,
		Landed:   landed(b),
		Checking: check.ListRunning(l),
		Members:  slices.DeleteFunc(members.Presences(b), idleUser),
		Kept:     append(kept(b), keptInSubmodules(b, edits)...),
		Tokens:   tokens(b, limits.Run.Tokens),
		Usage:    usage(b, limits),
		Board:    b,
	}
	st.Active = active(b, st.Needs)
	if problem := cmp.Or(view.Problem, view.Unlisted()); problem != nil {
		st.Problem = problem.Error()
	}
	for _, t := range b.Tasks {
		if b.IsWork(t) {
			st.Counts[t.State]++
		}
	}
	return st, nil
}

func idleUser(p scheduler.Presence) bool {
	return p.Name == schema.Human && p.Task == "" && p.Unread == 0
}

func kept(b *schema.Board) []Kept {
	all := []Kept{}
	for _, t := range b.Tasks {
		if work := schema.Find(t.Work, schema.Commit); work.Hash != "" && t.State != schema.Review && !t.Held() {
			all = append(all, Kept{ID: t.ID, State: t.State, Commit: work.Hash})
		}
		if t.Late != "" && !t.Archived {
			all = append(all, Kept{ID: t.ID, State: t.State, Commit: t.Late})
		}
	}
	return all
}

// keptInSubmodules lists the edits inside submodules that nobody is working on.
func keptInSubmodules(b *schema.Board, saved []workspace.SavedEdits) (all []Kept) {
	for _, edits := range saved {
		if t := b.Task(edits.Task); t != nil && !t.Archived && (edits.Member != "" || t.State != schema.InProgress) {
			all = append(all, Kept{ID: t.ID, State: t.State, Commit: edits.Commit})
		}
	}
	return all
}
