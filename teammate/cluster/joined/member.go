package joined

// This file runs one teammate.

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"baton/teammate/agent"
	"baton/teammate/cluster/remote"
	"baton/teammate/config"
	"baton/teammate/model"
	"baton/teammate/worker"
)

// self returns a teammate's own settings: the flags, over the directory's team.yaml.
func (m *machine) self(role string) config.Teammate {
	o, team := m.options, m.dir.team
	self := team.Template(role)
	self.Model = config.Model{Name: o.Model, Actions: o.Actions}.WithDefaults(self.Model).WithDefaults(team.Model)
	self.Agent = cmp.Or(o.Agent, self.Agent)
	return self
}

// modelOf returns the model that the machine names, or else the hub's, on the machine's own hosts.
func modelOf(self config.Teammate, fromHub config.Model) config.Model {
	if self.Model.Name != "" {
		return self.Model
	}
	fromHub.Hosts = nil
	chosen := self.Model.WithDefaults(fromHub)
	chosen.Listed = fromHub.Listed
	return chosen
}

// readyModels starts Ollama if need be, and refuses a model or an agent that the machine names and lacks.
// If it names none, its tasks may all be commands.
func (m *machine) readyModels(s *remote.Session) error {
	if m.options.Workers == 0 {
		return nil
	}
	for _, role := range m.options.Roles {
		self := m.self(role)
		err := m.ready(s, self)
		if err != nil && (self.Agent != "" || self.Model.Name != "") {
			return err
		}
		if err != nil {
			m.say("A %s here has no model yet: %v", role, err)
		}
	}
	return nil
}

func (m *machine) ready(s *remote.Session, self config.Teammate) error {
	if self.Agent != "" {
		return agent.Find(self.Agent).Installed()
	}
	settings := modelOf(self, s.Model)
	stop, err := model.Serve(s.Work, settings)
	if err != nil {
		return err
	}
	if stop != nil {
		m.stops = append(m.stops, stop)
		m.say("Started ollama serve, until baton ends.")
	}
	_, err = model.Open(s.Work, settings, m.dir.team.Limits, m.dir.locks())
	return err
}

// superviseWorker runs the nth teammate in a role, and starts it again if it fails, up to a limit.
func (m *machine) superviseWorker(store *store, role string, n int) error {
	s := store.session
	self := m.self(role)
	self.Name = config.MemberOn(m.options.Name, role, n)
	spec := remote.MemberSpec{Role: role, Number: n, Agent: self.Agent, Sandbox: m.dir.team.Policy().Mechanism()}
	for restarts := 0; ; restarts++ {
		if err := s.Hub().AddMember(s.Life, spec); err != nil {
			return err
		}
		err := m.runWorker(store, self)
		_ = s.Hub().RemoveMember(s.Life, self.Name) // otherwise it ends with the session
		if s.Work.Err() != nil {
			return nil //nolint:nilerr // the session says why
		}
		if restarts == m.dir.team.Limits.Run.Restarts {
			return fmt.Errorf("%s failed %d times, and is not started again: %w", self.Name, restarts+1, err)
		}
		m.say("%s failed, and is started again: %v", self.Name, err)
		remote.Sleep(s.Work, time.Second)
	}
}

// runWorker runs a worker until it ends, and then sends what it was working on.
func (m *machine) runWorker(store *store, self config.Teammate) error {
	c := &coordinator{Coordinator: store.session.Coordinator(self.Name), store: store, self: self, say: m.say}
	ctx, cancel := context.WithCancel(store.session.Work)
	defer cancel()
	go c.keepSending(ctx)
	err := worker.Work(ctx, c, m.serve)
	_ = c.sendLast(ctx) // the hub keeps what was sent before
	return err
}
