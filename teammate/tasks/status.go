package tasks

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"baton/schema"
	"baton/teammate/site"
)

// Need is a task that cannot move without the person.
type Need struct {
	ID      string       `json:"id"`
	Title   string       `json:"title"`
	State   schema.State `json:"state"`
	Why     string       `json:"why"`
	Command string       `json:"command"` // what the person would type
}

// isWork reports whether t is a task that somebody is, or was, to do.
func isWork(b *schema.Board, t *schema.Task) bool {
	return !t.Archived && !b.Group(t) && !b.LeftOut(t)
}

// Unfinished lists the tasks that are still to be finished.
func Unfinished(b *schema.Board) (open []*schema.Task) {
	for _, t := range b.Tasks {
		if !t.State.Ended() && isWork(b, t) {
			open = append(open, t)
		}
	}
	return open
}

// ForTheRun lists the unfinished tasks that the run is for.
func ForTheRun(b *schema.Board) []*schema.Task {
	inRun := b.InRun()
	return slices.DeleteFunc(Unfinished(b), func(t *schema.Task) bool { return !inRun(t) })
}

// Needs lists the tasks that wait for the person, and why.
func Needs(b *schema.Board) []Need {
	running := *b
	running.Stopped = false // or every notice would say that the team has stopped
	notices := running.Notices()
	needs := []Need{}
	for _, t := range b.Tasks {
		if t.Lost != "" && !t.Archived {
			needs = append(needs, Need{ID: t.ID, Title: t.Title, State: t.State, Why: notices[t.ID], Command: nextCommand(b, t)})
		}
	}
	for _, t := range Unfinished(b) {
		why := notices[t.ID]
		if t.State == schema.Blocked {
			why = t.Reason
		} else if why == "" && b.Stopped {
			why = leftWaiting(b, t)
		}
		if why != "" {
			needs = append(needs, Need{ID: t.ID, Title: t.Title, State: t.State, Why: why, Command: nextCommand(b, t)})
		}
	}
	return needs
}

// leftWaiting says for whom a task waits that a stopped team could not move, or "".
func leftWaiting(b *schema.Board, t *schema.Task) string {
	switch {
	case t.State == schema.Review:
		return "waits for a review by " + strings.Join(b.Missing(t), ", ")
	case t.Held() && t.Owner == schema.Human:
		return "is yours, to hand in or to release"
	case t.Held():
		return "is claimed by " + t.Owner
	case t.Taken != "" || t.For != "" && b.Ready(t):
		return "is for " + cmp.Or(t.For, t.Taken)
	}
	return ""
}

// Status is the ledger and its team at a glance.
type Status struct {
	File     string               `json:"file"`
	StateDir string               `json:"state_dir"`
	Problem  string               `json:"problem,omitempty"`
	Running  bool                 `json:"running"`
	Counts   map[schema.State]int `json:"counts"`
	Needs    []Need               `json:"needs"`
	Paused   string               `json:"paused,omitempty"` // a fault that holds the whole team up
	Landed   []Standing           `json:"landed"`           // the latest, first
	Active   []Standing           `json:"active"`
	Checking []site.Checking      `json:"checking,omitempty"`
	Members  []site.Presence      `json:"members"`
	Kept     []Kept               `json:"kept"`
	Tokens   Tokens               `json:"tokens"`
	Usage    Usage                `json:"usage"`

	Board *schema.Board `json:"-"`
}

// Kept is work that has not landed, and that nobody is on.
type Kept struct {
	ID     string       `json:"id"`
	State  schema.State `json:"state"`
	Commit string       `json:"commit"`
}

// Tokens is what the models have used.
type Tokens struct {
	Total        int            `json:"total"`
	Run          int            `json:"run"`
	Budget       int            `json:"budget,omitempty"` // for a run
	Coordination int            `json:"coordination"`     // on mail and planning
	ByRole       map[string]int `json:"by_role"`
	ByTask       map[string]int `json:"by_task"`
}

// StatusOf returns a ledger and its team at a glance. It changes nothing.
func StatusOf(ctx context.Context, s *site.Site) (Status, error) {
	view, err := s.Ledger.Read(ctx)
	if err != nil {
		return Status{}, err
	}
	b := view.Board
	st := Status{
		File:     s.Ledger.Path,
		StateDir: s.Ledger.Dir,
		Running:  s.Running(),
		Counts:   map[schema.State]int{},
		Needs:    Needs(b),
		Paused:   b.Pause.Why,
		Landed:   landed(b),
		Checking: s.Checking(),
		Members:  slices.DeleteFunc(s.Roll.Members(b), idlePerson),
		Kept:     append(kept(b), Keeper{s}.keptInSubmodules(b)...),
		Tokens:   tokens(b, s.Team.Limits.Run.Tokens),
		Usage:    usage(b, s.Team.Limits),
		Board:    b,
	}
	st.Active = active(b, st.Needs)
	if problem := cmp.Or(view.Problem, view.Unlisted()); problem != nil {
		st.Problem = problem.Error()
	}
	for _, t := range b.Tasks {
		if isWork(b, t) {
			st.Counts[t.State]++
		}
	}
	return st, nil
}

func idlePerson(p site.Presence) bool { return p.Name == schema.Human && p.Task == "" && p.Unread == 0 }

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

func tokens(b *schema.Board, budget int) Tokens {
	used := Tokens{Run: b.Spent, Budget: budget, Coordination: b.Talked, ByRole: map[string]int{}, ByTask: map[string]int{}}
	for _, t := range b.Tasks {
		if t.Tokens > 0 {
			used.ByTask[t.ID] = t.Tokens
		}
	}
	for role, n := range b.Costs {
		used.ByRole[role] = n
		used.Total += n
	}
	return used
}
