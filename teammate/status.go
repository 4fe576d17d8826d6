package teammate

import (
	"cmp"
	"slices"
	"strings"

	"baton/schema"
)

// Need is a task that cannot move without the person.
type Need struct {
	ID    string       `json:"id"`
	Title string       `json:"title"`
	State schema.State `json:"state"`
	Why   string       `json:"why"`
}

// open reports whether t is work that is still to be finished.
func open(b *schema.Board, t *schema.Task) bool {
	return !t.State.Ended() && !t.Archived && !b.Group(t) && !b.LeftOut(t)
}

func unfinished(b *schema.Board) (n int) {
	for _, t := range b.Tasks {
		if open(b, t) {
			n++
		}
	}
	return n
}

// Needs lists the tasks that wait for the person, and why.
func Needs(b *schema.Board) []Need {
	quiet := *b
	quiet.Stopped = false
	needs, notices := []Need{}, quiet.Notices()
	for _, t := range b.Tasks {
		why := notices[t.ID]
		switch {
		case !open(b, t):
			continue
		case t.State == schema.Blocked:
			why = t.Reason
		case why != "" || !b.Stopped:
		case t.State == schema.Review:
			why = "waits for a review by " + strings.Join(b.Missing(t), ", ")
		case t.Held():
			why = "is claimed by " + t.Owner
		case t.Taken != "" || t.For != "" && b.Ready(t):
			why = "is for " + cmp.Or(t.For, t.Taken)
		}
		if why != "" {
			needs = append(needs, Need{t.ID, t.Title, t.State, why})
		}
	}
	return needs
}

// Status is the ledger and its team at a glance.
type Status struct {
	File     string               `json:"file"`
	StateDir string               `json:"state_dir"`
	Problem  string               `json:"problem,omitempty"`
	Running  bool                 `json:"running"`
	Counts   map[schema.State]int `json:"counts"`
	Needs    []Need               `json:"needs"`
	Members  []Presence           `json:"members"`
	Kept     []Kept               `json:"kept"`
	Tokens   Tokens               `json:"tokens"`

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

// Status returns the ledger and its team at a glance. It changes nothing.
func (s *Seat) Status() (Status, error) {
	view, err := s.Ledger.Read()
	if err != nil {
		return Status{}, err
	}
	b := view.Board
	st := Status{
		File: s.Ledger.Path, StateDir: s.Ledger.Dir, Running: s.Running(), Counts: map[schema.State]int{}, Needs: Needs(b), Kept: []Kept{}, Board: b,
		Tokens: Tokens{Run: b.Spent, Budget: s.team.Limits.Run.Tokens, Coordination: b.Talked, ByRole: map[string]int{}, ByTask: map[string]int{}},
	}
	if err := cmp.Or(view.Problem, view.Unlisted()); err != nil {
		st.Problem = err.Error()
	}
	st.Members = slices.DeleteFunc(s.Members(b), func(p Presence) bool { return p.Name == schema.Human && p.Task == "" && p.Unread == 0 })
	for _, t := range b.Tasks {
		if !t.Archived && !b.Group(t) && !b.LeftOut(t) {
			st.Counts[t.State]++
		}
		if work := schema.Find(t.Work, schema.Commit); work.Hash != "" && t.State != schema.Review && !t.Held() {
			st.Kept = append(st.Kept, Kept{t.ID, t.State, work.Hash})
		}
		if t.Tokens > 0 {
			st.Tokens.ByTask[t.ID] = t.Tokens
		}
	}
	for role, n := range b.Costs {
		st.Tokens.ByRole[role], st.Tokens.Total = n, st.Tokens.Total+n
	}
	return st, nil
}
