package crew

// This file is what a run does when it serves other machines.

import (
	"context"
	"slices"
	"time"

	"baton/schema"
	"baton/teammate/internal/config"
	"baton/teammate/internal/desk"
	"baton/teammate/internal/hub"
)

// serving is the hub of a run. A run that serves nobody has a nil one.
type serving struct {
	hub     *hub.Hub
	started bool
	unfit   map[string]bool // the roles in which the hub cannot stand in, for want of a model
}

// openHub connects to the server that the options name, if any.
func (l *launcher) openHub(ctx context.Context) error {
	if l.options.Serve == "" {
		return nil
	}
	h, err := hub.Open(ctx, l.site, l.options.Serve, l.options.Version, l.wake)
	if err != nil {
		return err
	}
	l.serving = &serving{hub: h, unfit: map[string]bool{}}
	return nil
}

// over reports whether a run that is ending has left nothing that a machine could do.
func (l *launcher) over() bool {
	b, err := l.site.Ledger.Board()
	return l.rested || err == nil && len(desk.ForTheRun(b)) == 0
}

// serve lets machines in, and counts their authors among those whom the reviewers grow with.
func (l *launcher) serve() error {
	s := l.serving
	if s == nil {
		return nil
	}
	if !s.started {
		s.started = true
		s.hub.Start()
		l.options.say("Other machines can join, each from an empty folder: baton join %s", s.hub.Invitation())
	}
	l.roster.joined = len(s.hub.Playing(schema.Coder))
	return s.hub.Use(l.site)
}

// standIn mans a run that leaves the work to others: it hires only for the reviews that no machine can give.
func (l *launcher) standIn(ctx context.Context, b *schema.Board) {
	wanting := l.unreviewed(b)
	if len(wanting) == 0 {
		return
	}
	for _, m := range slices.Concat(l.roster.Listed, l.roster.extras(b)) {
		if !wanting[m.Role] || !l.canThink(ctx, m) {
			continue
		}
		if h := l.staff.hire(m); h != nil {
			h.needed = time.Now()
			h.dismissed = h.dismissed && h.running()
		}
	}
}

// unreviewed returns the roles whose review some task lacks, and can get from no machine.
func (l *launcher) unreviewed(b *schema.Board) map[string]bool {
	roles := map[string]bool{}
	players := map[string][]string{}
	for _, t := range desk.ForTheRun(b) {
		if t.State != schema.Review {
			continue
		}
		fresh := func(name string) bool {
			approved := slices.ContainsFunc(t.Approvals, func(a schema.Approval) bool { return a.By == name })
			return !approved && !slices.Contains(t.Authors, name)
		}
		for _, role := range b.Missing(t) {
			if _, asked := players[role]; !asked {
				players[role] = l.serving.hub.Playing(role)
			}
			if l.roster.reviews(role) && !slices.ContainsFunc(players[role], fresh) {
				roles[role] = true
			}
		}
	}
	return roles
}

// canThink reports whether the hub has a model or an agent for a teammate, and says once if it has not.
func (l *launcher) canThink(ctx context.Context, m config.Teammate) bool {
	if err := l.models.checkOne(ctx, l.roster, m); err != nil {
		l.serving.unfit[m.Role] = true
		l.options.say("Reviews wait for a machine that joins with --role %s, since the hub cannot give them: %v", m.Role, err)
	}
	return !l.serving.unfit[m.Role]
}

// machinesRest reports whether the other machines have nothing to do, and no work waits for one to come.
func (l *launcher) machinesRest(b *schema.Board) bool {
	if l.serving == nil {
		return true
	}
	forTeammate := func(t *schema.Task) bool {
		if t.State == schema.Review {
			return !t.Held() && t.Lost == "" && slices.ContainsFunc(b.Missing(t), l.roster.reviews)
		}
		return b.Ready(t) && t.Taken == "" && (t.For == "" || config.MachineOf(t.For) != "")
	}
	awaited := l.options.NoWorkers && b.Pause.Why == "" && slices.ContainsFunc(desk.ForTheRun(b), forTeammate)
	return !awaited && l.serving.hub.Quiet(b)
}
