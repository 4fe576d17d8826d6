package site

import (
	"fmt"
	"os"
	"path/filepath"

	"baton/ledger/disk"
	"baton/teammate/config"
	"baton/teammate/trust"
)

// Reread returns the site with team.yaml as it now stands. That is s itself if the file
// has not changed, or if it cannot be used, which the error then explains. A site never
// changes, so whoever is using s may go on with it.
func (s *Site) Reread() (*Site, error) {
	team := s.Team.Reread()
	if team == nil {
		return s, nil
	}
	if _, err := team.Usable(); err != nil {
		return s, err
	}
	fresh := *s
	fresh.Team = team
	fresh.Roll.team = team.Team
	return &fresh, nil
}

func (s *Site) runSettingsPath() string { return filepath.Join(s.Locks(), "run.yaml") }

// KeepSettings stores the run's settings, for the teammates that it has yet to start.
func (s *Site) KeepSettings() error {
	if err := disk.WriteFile("settings", s.runSettingsPath(), s.Team.Source()); err != nil {
		return fmt.Errorf("storing the run's settings: %w", err)
	}
	return nil
}

// AdoptRunSettings gives a new teammate the run's settings, if team.yaml has become unusable since. Nothing may be using s yet.
func (s *Site) AdoptRunSettings() error {
	if _, unusable := s.Team.Usable(); unusable == nil || !s.Running() {
		return nil
	}
	source, err := os.ReadFile(s.runSettingsPath())
	if err != nil {
		return fmt.Errorf("reading the run's settings: %w", err)
	}
	s.Team = config.Restore(s.Ledger.Root, source)
	s.Roll.team = s.Team.Team
	return nil
}

// Trust records the user's consent to some grants, and takes them up. Nothing may be using s yet.
func (s *Site) Trust(grants []trust.Grant) error {
	if err := trust.Record(s.Ledger.Root, grants); err != nil {
		return err
	}
	s.Team = config.Read(s.Ledger.Root)
	s.Roll.team = s.Team.Team
	return nil
}
