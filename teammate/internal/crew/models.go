package crew

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"

	"baton/schema"
	"baton/teammate/internal/agent"
	"baton/teammate/internal/config"
	"baton/teammate/internal/model"
	"baton/teammate/internal/site"
)

// models gets the models that a run needs ready, and stops what it started for that.
type models struct {
	site    *site.Site
	options Options
	checked map[string]bool

	mu    sync.Mutex
	stops []func()
}

func newModels(s *site.Site, o Options) *models {
	return &models{site: s, options: o, checked: map[string]bool{}}
}

func (m *models) stop() {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, stop := range m.stops {
		stop()
	}
}

// check checks each model and agent that the board needs, once.
func (m *models) check(ctx context.Context, roster Roster, b *schema.Board) error {
	if m.options.NoWorkers {
		return nil
	}
	for _, teammate := range roster.Thinkers(b) {
		if err := m.checkOne(ctx, roster, teammate); err != nil {
			return err
		}
	}
	return nil
}

// checkOne checks a teammate's model or agent, unless that has been checked.
func (m *models) checkOne(ctx context.Context, roster Roster, teammate config.Teammate) error {
	settings := roster.Model(teammate)
	key := fmt.Sprint(teammate.Agent, settings.Name, settings.Hosts, settings.Actions)
	if m.checked[key] {
		return nil
	}
	m.checked[key] = true
	if teammate.Agent == "" {
		return m.ready(ctx, settings)
	}
	if err := agent.Find(teammate.Agent).Installed(); err != nil {
		m.options.say("%v", err) // each task that it takes says so too
	}
	return nil
}

// readyPlanner is [models.ready] for the lead, which no agent can stand in for.
func (m *models) readyPlanner(ctx context.Context, lib *config.Library) error {
	team := m.site.Team
	planner := team.Template(config.Planner)
	err := m.ready(ctx, team.ModelFor(lib, planner))
	if cmp.Or(planner.Agent, m.options.Agent) == "" {
		return err
	}
	if err != nil {
		return fmt.Errorf("planning a goal needs a model, since an agent only does and reviews tasks; write the tasks yourself, or mend this: %w", err)
	}
	m.options.say("A model plans the goal, and the agent does the tasks.")
	return nil
}

// ready makes sure that a model can be used, starting the server and offering a download if need be.
func (m *models) ready(ctx context.Context, settings config.Model) error {
	if err := config.Fatal(m.site.Team.PriceFindings()); err != nil {
		return err
	}
	stop, err := model.Serve(ctx, settings)
	if err != nil {
		return err
	}
	if stop != nil {
		m.mu.Lock()
		m.stops = append(m.stops, stop)
		m.mu.Unlock()
		m.options.say("Started ollama serve, until baton ends.")
	}
	client, err := model.Open(ctx, settings, m.site.Team.Limits, m.site.Locks())
	switch {
	case errors.Is(err, model.ErrNoModel):
		return m.offerPull(ctx, settings, err)
	case err != nil:
		return err
	case settings.Name == "":
		m.options.say("Using the model %s; choose another with --model.", client.Name)
	}
	team := m.site.Team
	costIsLimited := team.Limits.Task.Cost > 0 || team.Limits.Run.Cost > 0
	if costIsLimited && !team.HasPrice(client.Name) && !client.ReportsCost() {
		m.options.say("The cost of %s is unknown, so no limit on cost can stop it; add it to prices in team.yaml.", client.Name)
	}
	return nil
}

// offerPull downloads a model that is missing, if the person agrees.
func (m *models) offerPull(ctx context.Context, settings config.Model, missing error) error {
	settings.Name = cmp.Or(settings.Name, model.Default)
	confirm := m.options.Confirm
	if confirm == nil || !confirm("The model "+settings.Name+" is not installed. Pull it now?") {
		return missing
	}
	if err := model.Pull(ctx, settings, m.options.Progress); err != nil {
		return err
	}
	_, err := model.Open(ctx, settings, m.site.Team.Limits, m.site.Locks())
	return err
}
