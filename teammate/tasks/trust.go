package tasks

import (
	"context"
	"slices"

	"baton/schema"
	"baton/teammate"
	"baton/teammate/trust"
)

// This file takes the user's consent to what git has brought.

// Trusted is what the user has just agreed to.
type Trusted struct {
	Settings []trust.Grant `json:"settings"`
	Tasks    []TrustedTask `json:"tasks"`
}

// TrustedTask is a task that no longer waits for the user's consent.
type TrustedTask struct {
	ID       string   `json:"id"`
	Title    string   `json:"title"`
	Commands []string `json:"commands"`
}

// Trust agrees to the settings that came through git, and releases the tasks that git brought beside a running team.
func (s *Service) Trust(ctx context.Context, actor teammate.Actor) (Trusted, error) {
	if !actor.IsUser() {
		return Trusted{}, schema.Refuse(schema.CodeUserOnly, "ask the user", "only the user can trust settings or tasks")
	}
	trusted := Trusted{Settings: append([]trust.Grant{}, s.Team.Untrusted()...), Tasks: []TrustedTask{}}
	s, err := s.TrustSettings(trusted.Settings)
	if err != nil || !s.Ledger.Started() {
		return trusted, err
	}
	released, err := s.unblockAll(ctx, actor, "you trusted it", func(t *schema.Task) bool { return t.Untrusted })
	for _, t := range released {
		commands := slices.DeleteFunc(append([]string{t.Exec}, t.Checks...), func(command string) bool { return command == "" })
		trusted.Tasks = append(trusted.Tasks, TrustedTask{ID: t.ID, Title: t.Title, Commands: commands})
	}
	return trusted, err
}
