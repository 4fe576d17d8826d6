package tasks

import (
	"fmt"
	"os"
	"path/filepath"

	"baton/ledger/disk"
	"baton/teammate/config"
	"baton/teammate/scheduler"
	"baton/teammate/trust"
)

// This file makes a service with other settings. Whoever is using the old one can go on with it.

func (s *Service) withTeam(team *config.Settings) *Service {
	return &Service{Ledger: s.Ledger, Team: team, Worktrees: s.Worktrees, Members: scheduler.NewRegistry(s.Ledger.Dir, team.Team)}
}

// Reload returns a service with team.yaml as it is now. That is s itself if the file has not
// changed, or if it cannot be used, which the error then explains.
func (s *Service) Reload() (*Service, error) {
	team := s.Team.Reread()
	if team == nil {
		return s, nil
	}
	if _, err := team.Usable(); err != nil {
		return s, err
	}
	return s.withTeam(team), nil
}

// TrustSettings records the user's consent to some settings, and returns a service that has them.
func (s *Service) TrustSettings(grants []trust.Grant) (*Service, error) {
	if err := trust.Record(s.Ledger.Root, grants); err != nil {
		return nil, err
	}
	return s.withTeam(config.Read(s.Ledger.Root)), nil
}

func (s *Service) runSettingsPath() string { return filepath.Join(s.Ledger.LockDir(), "run.yaml") }

// SaveRunSettings stores the run's settings, for the teammates that it has yet to start.
func (s *Service) SaveRunSettings() error {
	if err := disk.WriteFile("settings", s.runSettingsPath(), s.Team.Source()); err != nil {
		return fmt.Errorf("storing the run's settings: %w", err)
	}
	return nil
}

// WithRunSettings returns the service for a new teammate: s, or if team.yaml has become unusable, one with the run's settings.
func (s *Service) WithRunSettings() (*Service, error) {
	if _, unusable := s.Team.Usable(); unusable == nil || !s.Ledger.Running() {
		return s, nil
	}
	source, err := os.ReadFile(s.runSettingsPath())
	if err != nil {
		return nil, fmt.Errorf("reading the run's settings: %w", err)
	}
	return s.withTeam(config.Restore(s.Ledger.Root, source)), nil
}
