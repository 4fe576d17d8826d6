package tasks

import (
	"context"
	"slices"
	"time"

	"baton/schema"
	"baton/teammate/seat"
	"baton/teammate/site"
)

// A line says which of the ready tasks is one member's to take.
type line struct {
	site    *site.Site
	member  schema.Member
	settles bool // it waits until the person has left a task alone
	warm    bool // it works in a run, and leaves a task to whoever last worked on its files, and with others takes the longest chain first
	lone    bool // it is the team's only author, and sees one task through at a time
}

// next returns the task that the member should take now. If there is none, it
// may say how long until one has settled.
func (l line) next(ctx context.Context, b *schema.Board, review bool) (_ *schema.Task, wait time.Duration) {
	wanted := l.wanted(b)
	placed := l.placed(ctx, b, review)
	queue := b.Queue(l.member, review)
	if l.warm && !l.lone {
		b.LongestChainFirst(queue)
	}
	for _, t := range queue {
		if !wanted(t) || !placed(t) {
			continue
		}
		if left := l.unsettled(t); left > 0 {
			if wait == 0 || left < wait {
				wait = left
			}
			continue
		}
		if review || l.mayStart(ctx, b, t) {
			return t, 0
		}
	}
	return nil, wait
}

// wanted returns a test of whether a task is for the member's run. Somebody outside the run may take any.
func (l line) wanted(b *schema.Board) func(*schema.Task) bool {
	if !l.warm {
		return func(*schema.Task) bool { return true }
	}
	return b.InRun()
}

// placed returns a test of whether a task is for the member's machine.
func (l line) placed(ctx context.Context, b *schema.Board, review bool) func(*schema.Task) bool {
	placement := PlacementOn(ctx, l.site, b)
	switch {
	case isAway(l.member.Name):
		return func(t *schema.Task) bool { return placement.HubOnly(ctx, t) == "" }
	case l.warm && !review && delegates(l.site):
		return func(t *schema.Task) bool { return placement.HubOnly(ctx, t) != "" }
	}
	return func(*schema.Task) bool { return true }
}

// unsettled returns how much longer t has to be left alone.
func (l line) unsettled(t *schema.Task) time.Duration {
	age := time.Since(t.Edited)
	if !l.settles || age < 0 { // a clock that was set back must not hold it up
		return 0
	}
	return l.site.Team.Settle - age
}

func (l line) mayStart(ctx context.Context, b *schema.Board, t *schema.Task) bool {
	begun := len(t.Authors) > 0
	return l.first(ctx, b, t) == "" && (begun || !l.seeingThrough(b))
}

// seeingThrough reports whether a lone author has a task in review that can still move.
func (l line) seeingThrough(b *schema.Board) bool {
	return l.lone && slices.ContainsFunc(b.Tasks, func(t *schema.Task) bool {
		if t.State != schema.Review || t.Author() != l.member.Name {
			return false
		}
		heldUp := t.Notice != "" || t.Awaiting != ""
		leased := t.Owner != "" && !t.Live
		return !heldUp && !leased && !slices.Contains(b.Missing(t), schema.Human) && l.wanted(b)(t)
	})
}

// first returns the idle teammate, other than this one, that t should go to:
// its author after a rejection, else whoever last worked on its files.
func (l line) first(ctx context.Context, b *schema.Board, t *schema.Task) string {
	name := ""
	if t.State == schema.Rejected {
		name = t.Owner
	} else if l.warm && len(t.Files) > 0 {
		name = lastOn(b, t.Files)
	}
	if name == "" || name == l.member.Name {
		return ""
	}
	if !b.Fits(t, schema.Member{Name: name, Role: l.site.Team.RoleOf(name)}) || !l.idle(b, name) {
		return ""
	}
	other := line{site: l.site, member: schema.Member{Name: name}, warm: true}
	if !other.placed(ctx, b, false)(t) {
		return ""
	}
	return name
}

// lastOn returns the author of the latest change to files that match the globs.
func lastOn(b *schema.Board, globs []string) (name string) {
	var latest time.Time
	touched := func(path string) bool { return schema.Match(globs, path) }
	for _, t := range b.Tasks {
		if t.Since.After(latest) && slices.ContainsFunc(schema.Find(t.Artifacts, schema.Commit).Paths, touched) {
			name = t.Author()
			latest = t.Since
		}
	}
	return name
}

// idle reports whether a teammate's loop is about to look for work.
func (l line) idle(b *schema.Board, name string) bool {
	last := l.site.Roll.Beat(name)
	if last.State == seat.Down || !last.Looping() || !l.site.Roll.Alive(name) {
		return false
	}
	return !slices.ContainsFunc(b.Tasks, func(t *schema.Task) bool { return t.Held() && t.Owner == name })
}
