package teammate

// This file finds, before a run spends anything, what would make it fail.

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"os"
	"runtime"
	"slices"

	"baton/ledger"
	"baton/ledger/disk"
	"baton/schema"
	"baton/teammate/internal/agent"
	"baton/teammate/internal/config"
	"baton/teammate/internal/flow"
	"baton/teammate/internal/model"
)

// canLead refuses a seat or a place from which no team can work.
func (s *Seat) canLead(o Options) (*config.Library, error) {
	lib, err := s.library()
	switch {
	case err != nil:
		return nil, err
	case runtime.GOOS == "windows":
		return nil, schema.Refuse(schema.BadInput, "use WSL; the ledger commands work here", "a team cannot run on Windows, which has no sh, process groups or sandbox for it")
	case s.Name != schema.Human:
		return nil, schema.Refuse("person_only", "leave out --as", "only a person can start a team")
	case s.Ledger.Repo == nil && (disk.Exists(s.Ledger.Path) || o.Goal+o.Flow != ""):
		return nil, schema.Refuse(schema.BadInput, "run git init, and make a first commit", "a team lands its work as commits, and %s is not in a git repository", s.Ledger.Root)
	case o.Order != "" && o.Order != "file" && o.Order != "any":
		return nil, schema.Refuse(schema.BadInput, "use file or any", "%q is not an order", o.Order)
	case o.Actions != "" && o.Actions != "tools" && o.Actions != "schema":
		return nil, schema.Refuse(schema.BadInput, "use tools or schema", "%q is not a way to act", o.Actions)
	}
	s.team.Model = config.Model{Name: o.Model, Actions: o.Actions}.Over(s.team.Model)
	if o.Goal+o.Flow != "" && !s.Ledger.Started() && !disk.Exists(s.Ledger.Path) {
		err = os.WriteFile(s.Ledger.Path, []byte("# Tasks\n"), 0o644)
	}
	return lib, cmp.Or(err, s.requireSandbox())
}

func (s *Seat) newLauncher(o Options) (*launcher, *ledger.View, error) {
	l := &launcher{
		Seat: s, Options: o, id: rand.Text(), pool: 1,
		crew: map[string]*hand{}, exits: make(chan *hand), models: map[string]bool{}, nudge: make(chan struct{}, 1),
		summary: Summary{Landed: []*schema.Task{}},
	}
	var err error
	if o.Flow != "" {
		if l.script, err = flow.Load(s.Ledger.Root, o.Flow); err != nil {
			return nil, nil, err
		}
		l.pool, o.Workers = cmp.Or(o.Workers, 4), 0 // they are started as there is work
	}
	if l.lib, err = s.canLead(o); err != nil {
		return nil, nil, err
	}
	view, err := s.Ledger.Read()
	if err != nil {
		return nil, nil, err
	} else if schema.Code(view.Problem) != "" {
		return nil, nil, view.Problem
	} else if err := view.Unlisted(); err != nil {
		return nil, nil, err
	}
	s.Ledger.Strict = false // from here on, a bad save must not stop the team
	for _, m := range s.team.Roster(o.Workers) {
		l.roster = append(l.roster, l.withAgent(m))
	}
	findings := view.Lint(l.lib.RoleNames(), append(s.memberNames(), l.names()...))
	if err := config.Fatal(findings); err != nil {
		return nil, nil, err
	} else if _, _, err := s.target(o.Into, false); err != nil {
		return nil, nil, err
	} else if err := s.checkGit(); err != nil {
		return nil, nil, err
	}
	for _, f := range findings[:min(len(findings), 10)] {
		l.say("%s", f)
	}
	view.Order, view.Optional = o.Order, o.Optional
	view.Reindex()
	if err := s.unconfined(); err != nil {
		l.say("Commands are not confined: %v.", err)
	}
	checked := func(t *schema.Task) bool { return open(view.Board, t) && len(t.Checks) > 0 }
	ruled := func(r config.Rule) bool { return len(r.Checks) > 0 }
	if len(s.team.Checks) == 0 && !slices.ContainsFunc(view.Tasks, checked) && !slices.ContainsFunc(l.lib.Rules, ruled) && unfinished(view.Board) > 0 {
		l.say("There are no checks, so only review stands between a mistake and your branch. Add check: to a task, or run baton init.")
	}
	return l, view, nil
}

func (l *launcher) names() (names []string) {
	for _, m := range l.roster {
		names = append(names, m.Name)
	}
	return names
}

// checkGit refuses a git that is too old to land with, or that does not know the person.
func (s *Seat) checkGit() error {
	version, err := s.Ledger.Repo.Run("version")
	var major, minor int
	if _, scanErr := fmt.Sscanf(version, "git version %d.%d", &major, &minor); err != nil || scanErr == nil && major*100+minor < 238 {
		return schema.Refuse(schema.BadInput, "install git 2.38 or later", "baton cannot land with this git: %s", cmp.Or(version, fmt.Sprint(err)))
	}
	for _, who := range []string{"GIT_AUTHOR_IDENT", "GIT_COMMITTER_IDENT"} {
		if _, err := s.Ledger.Repo.Run("-c", "user.useConfigOnly=true", "var", who); err != nil {
			return schema.Refuse(schema.BadInput, `set one: git config user.name "…" && git config user.email "…"`, "git has no identity to land commits with")
		}
	}
	return nil
}

// thinkers returns the teammates that the open tasks will need a model or an agent from.
func (l *launcher) thinkers(b *schema.Board) (all []config.Teammate) {
	roles := map[string]bool{}
	for _, t := range b.Tasks {
		if t.State.Ended() || t.State == schema.Blocked || t.Taken != "" || t.Held() && !t.Live || !open(b, t) {
			continue
		}
		approvers := b.Approvers(t)
		if t.State == schema.Review {
			approvers = b.Missing(t)
		} else if t.For != "" && l.roleOf(t.For) == "" {
			continue // no teammate will do it
		} else if t.Exec == "" {
			roles[cmp.Or(l.roleOf(t.For), b.RoleOf(t))] = true
		}
		for _, role := range approvers {
			roles[role] = roles[role] || l.lib.Roles[role].Can("approve")
		}
	}
	for _, role := range slices.Sorted(maps.Keys(roles)) {
		players := slices.DeleteFunc(slices.Clone(l.roster), func(m config.Teammate) bool { return m.Role != role })
		if len(players) == 0 {
			players = append(players, l.recruit(role+"-1", role))
		}
		if roles[role] && l.lib.Roles[role].Name != "" {
			all = append(all, players...)
		}
	}
	return all
}

// checkModels checks each model and agent that is needed, once.
func (l *launcher) checkModels(ctx context.Context, b *schema.Board) error {
	for _, m := range l.thinkers(b) {
		settings := l.modelFor(l.lib, m)
		key := fmt.Sprint(m.Agent, settings.Name, settings.Hosts, settings.Actions)
		if l.models[key] {
			continue
		}
		l.models[key] = true
		if m.Agent != "" {
			if err := findAgent(agent.Find(m.Agent).Command); err != nil {
				l.say("%v", err) // each task that it takes says so too
			}
			continue
		}
		stop, err := l.readyModel(ctx, settings, &l.Options)
		if l.stops = append(l.stops, stop); err != nil {
			return err
		}
	}
	return nil
}

// readyModel makes sure that a model can be used, starting the server and
// offering a download if need be. It returns how to stop what it started.
func (s *Seat) readyModel(ctx context.Context, m config.Model, o *Options) (stop func(), err error) {
	if stop, err = model.Serve(ctx, m); stop == nil {
		stop = func() {}
	} else {
		o.say("Started ollama serve, until baton ends.")
	}
	if err != nil {
		return stop, err
	}
	client, err := s.openModel(ctx, m)
	if name := cmp.Or(m.Name, model.Default); errors.Is(err, model.ErrNoModel) && o.Confirm != nil && o.Confirm("The model "+name+" is not installed. Pull it now?") {
		m.Name = name
		if err = model.Pull(ctx, m, o.Progress); err == nil {
			client, err = s.openModel(ctx, m)
		}
	}
	if errors.Is(err, model.ErrOutage) {
		return stop, fmt.Errorf("%w; start the server, or correct OLLAMA_HOST or hosts in team.yaml", err)
	} else if err == nil && m.Name == "" {
		o.say("Using the model %s; choose another with --model.", client.Name)
	}
	return stop, err
}

// checkBase stops a run whose setup or team-wide checks fail before anything has changed.
func (l *launcher) checkBase(ctx context.Context) error {
	b, err := l.Ledger.Board()
	if err != nil || unfinished(b) == 0 && l.Goal+l.Flow == "" {
		return err
	}
	_, tip, err := l.target(l.Into, false)
	if err != nil {
		return err
	}
	var commands []string
	for _, c := range l.team.Checks {
		commands = append(commands, c.Run)
	}
	r := &checkRun{Seat: l.as(schema.Baton), lib: l.lib, task: &schema.Task{}, base: tip, files: tip}
	if len(commands) == 0 && l.team.Setup != "" {
		_, release, err := r.borrow(ctx)
		if err != nil {
			return errors.New(err.Error()) // a failure, not a refusal
		}
		release()
	}
	if err := r.run(ctx, commands, b.Started); err != nil || r.failed == "" {
		return err
	}
	return fmt.Errorf("no attempt was spent, since the base commit %.7s fails already; mend that, or team.yaml: %s", tip, r.failed)
}
