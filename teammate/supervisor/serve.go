package supervisor

// This file is what a run does when it serves other machines.

import (
	"context"
	"slices"
	"time"

	"baton/schema"
	"baton/teammate/cluster/hub"
	"baton/teammate/config"
)

// serving is the hub of a run. A run that serves nobody has a nil one.
type serving struct {
	hub     *hub.Hub
	started bool
	unfit   map[string]bool // the roles in which the hub cannot stand in, for want of a model
	said    map[string]bool // what the user has been told of work that stays on the hub
}

// openHub connects to the server that the options name, if any.
func (l *launcher) openHub(ctx context.Context) error {
	if l.options.Serve == "" {
		return nil
	}
	h, err := hub.Open(ctx, l.service, l.options.Serve, l.options.Version, l.wake)
	if err != nil {
		return err
	}
	l.serving = &serving{hub: h, unfit: map[string]bool{}, said: map[string]bool{}}
	if !l.options.NoWorkers {
		return nil
	}
	if err := h.Delegate(); err != nil {
		h.Close(false)
		return err
	}
	return nil
}

// over reports whether a run that is ending has left nothing that a machine could do.
func (l *launcher) over() bool {
	b, err := l.service.Ledger.Board()
	return l.rested || err == nil && len(b.UnfinishedInRun()) == 0
}

// serve lets machines in, and counts their authors among those whom the reviewers grow with.
func (l *launcher) serve(ctx context.Context) error {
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
	if err := s.hub.Use(l.service); err != nil {
		return err
	}
	return l.explainPlacement(ctx)
}

// explainPlacement tells the user why work stays on the hub, and flags a task that is for a machine all the same.
func (l *launcher) explainPlacement(ctx context.Context) error {
	b, err := l.service.Ledger.Board()
	if err != nil {
		return err
	}
	placement := l.service.Placement(ctx, b)
	if why := placement.OfBranch(); why != "" {
		l.sayOnce("Tasks, reviews and checks stay on the hub, since " + why + ".")
	}
	for _, t := range b.UnfinishedInRun() {
		if config.MachineOf(t.For) == "" || t.Notice != "" || !b.Ready(t) || placement.HubOnly(ctx, t) == "" {
			continue
		}
		text := "waits for you: it is for " + t.For + ", but " + placement.HubOnly(ctx, t) + "; remove its for"
		if _, err := l.service.Ledger.Record(ctx, schema.NewNotice(t.ID, text)); err != nil {
			return err
		}
	}
	return nil
}

func (l *launcher) sayOnce(text string) {
	if !l.serving.said[text] {
		l.serving.said[text] = true
		l.options.say("%s", text)
	}
}

// standIn staffs a run that leaves the work to others: it hires only for the tasks and reviews that no machine can do.
func (l *launcher) standIn(ctx context.Context, b *schema.Board) {
	reviews := l.unreviewed(ctx, b)
	work := l.hubWork(ctx, b)
	if len(reviews)+len(work) == 0 {
		return
	}
	for _, m := range slices.Concat(l.roster.Listed, l.roster.extras(b)) {
		needsModel, hasWork := work[m.Role]
		needsModel = needsModel || reviews[m.Role]
		if !hasWork && !reviews[m.Role] || needsModel && !l.canThink(ctx, m) {
			continue
		}
		if h := l.pool.add(m); h != nil {
			h.needed = time.Now()
			h.dismissed = h.dismissed && h.running()
		}
	}
}

// hubWork returns the roles that have a task to do that stays on the hub, and for each whether one needs a model.
func (l *launcher) hubWork(ctx context.Context, b *schema.Board) map[string]bool {
	roles := map[string]bool{}
	placement := l.service.Placement(ctx, b)
	for _, t := range b.UnfinishedInRun() {
		atHand := b.Ready(t) || t.State == schema.InProgress && t.Live
		if !atHand || t.Taken != "" || config.MachineOf(t.For) != "" || placement.HubOnly(ctx, t) == "" {
			continue
		}
		role := b.RoleOf(t)
		if t.For != "" {
			role = l.service.Team.RoleOf(t.For)
		}
		roles[role] = roles[role] || t.Exec == ""
	}
	return roles
}

// unreviewed returns the roles whose review some task lacks, and can get from no machine.
func (l *launcher) unreviewed(ctx context.Context, b *schema.Board) map[string]bool {
	roles := map[string]bool{}
	players := map[string][]string{}
	placement := l.service.Placement(ctx, b)
	for _, t := range b.UnfinishedInRun() {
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
			if l.roster.reviews(role) && (!slices.ContainsFunc(players[role], fresh) || placement.HubOnly(ctx, t) != "") {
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
		l.options.say("The hub cannot act as a %[1]s: %[2]v. Such work waits for a machine that joins with --role %[1]s, unless it stays on the hub.", m.Role, err)
	}
	return !l.serving.unfit[m.Role]
}

// machinesRest reports whether the other machines have nothing to do, and no work waits for one to come.
func (l *launcher) machinesRest(ctx context.Context, b *schema.Board) bool {
	if l.serving == nil {
		return true
	}
	forTeammate := func(t *schema.Task) bool {
		if t.State == schema.Review {
			return !t.Held() && t.Lost == "" && slices.ContainsFunc(b.Missing(t), l.roster.reviews)
		}
		return b.Ready(t) && t.Taken == "" && (t.For == "" || config.MachineOf(t.For) != "")
	}
	placement := l.service.Placement(ctx, b)
	forMachine := func(t *schema.Task) bool { return forTeammate(t) && placement.HubOnly(ctx, t) == "" }
	awaited := l.options.NoWorkers && b.Pause.Why == "" && slices.ContainsFunc(b.UnfinishedInRun(), forMachine)
	return !awaited && l.serving.hub.Quiet(b)
}
