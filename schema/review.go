package schema

import (
	"slices"
	"strconv"
)

// MaxReviewers is the highest count that a review field may ask for.
const MaxReviewers = 16

// Approvers lists who must approve t, one entry for each approval: a role,
// [Human] or [Checks]. It is never empty.
func (b *Board) Approvers(t *Task) []string {
	asked := b.inherit(t, func(s *Spec) bool { return len(s.Review) > 0 }).Review
	if len(asked) == 0 && t.Exec != "" && len(t.Checks) > 0 {
		asked = []string{Checks}
	}
	expand := func(names []string) (out []string) {
		for _, name := range names {
			n, err := strconv.Atoi(name)
			switch {
			case err == nil:
				out = append(out, slices.Repeat([]string{Reviewer}, min(max(n, 1), MaxReviewers))...)
			case name == Checks && len(t.Checks) == 0: // nothing to run is no verdict
				out = append(out, Reviewer)
			case name != Human && name != Checks || !slices.Contains(out, name):
				out = append(out, name)
			}
		}
		return out
	}
	need := expand(asked)
	if len(need) == 0 {
		need = []string{Reviewer}
	}
	for _, gate := range expand(t.Gates) {
		if gate != Human && gate != Checks || !slices.Contains(need, gate) {
			need = append(need, gate)
		}
	}
	return need
}

// Missing lists the approvals that t still needs.
func (b *Board) Missing(t *Task) []string {
	need := b.Approvers(t)
	person := false
	for _, a := range t.Approvals {
		if a.By == Human {
			person = true
		} else if i := slot(need, Member{a.By, a.Role}); i >= 0 {
			need = slices.Delete(need, i, i+1)
		}
	}
	if i := slot(need, Member{Name: Human}); person && i >= 0 {
		need = slices.Delete(need, i, i+1)
	}
	return need
}

// slot returns the index of the approval that m can give, or -1. The person
// can stand in for any one role.
func slot(need []string, m Member) int {
	switch m.Name {
	case Baton:
		return slices.Index(need, Checks)
	case Human:
		if i := slices.Index(need, Human); i >= 0 {
			return i
		}
	}
	return slices.IndexFunc(need, func(role string) bool { return role != Human && role != Checks && m.plays(role) })
}

// wanted reports whether an approval by m would bring t nearer to landing.
func (b *Board) wanted(t *Task, m Member) bool {
	return !slices.Contains(t.Authors, m.Name) && !t.approvedBy(m.Name) && slot(b.Missing(t), m) >= 0
}

// Landable reports whether all that stands between t and completion is
// baton's own work: its checks, and the landing.
func (b *Board) Landable(t *Task) bool {
	if t.State != Review {
		return false
	}
	missing := b.Missing(t)
	return len(missing) == 0 || len(missing) == 1 && missing[0] == Checks
}
