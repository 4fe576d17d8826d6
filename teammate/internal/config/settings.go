package config

import (
	"maps"
	"slices"
	"strings"
	"sync"

	"baton/schema"
)

// Settings is team.yaml as it was read, with whatever is wrong in it.
type Settings struct {
	*Team
	Findings []schema.Finding

	stamp stamp
}

// Read reads the settings under root.
func Read(root string) *Settings {
	version := stampOf(root)
	team, findings := Load(root)
	return &Settings{Team: team, Findings: findings, stamp: version}
}

// Usable returns the roles, skills and rules as they stand in the person's
// checkout, or why the settings cannot be used.
func (s *Settings) Usable() (*Library, error) {
	lib := s.Library()
	return lib, Fatal(slices.Concat(s.Findings, lib.Findings))
}

// HasChecks reports whether the team, a rule or a skill has a check, which may run for a task that has none.
func (t *Team) HasChecks() bool {
	lib := t.Library()
	for _, skill := range lib.Skills {
		if len(skill.Checks) > 0 {
			return true
		}
	}
	return len(t.Checks) > 0 || slices.ContainsFunc(lib.Rules, func(r Rule) bool { return len(r.Checks) > 0 })
}

// RoleOf returns a member's role: the roster's, else the one that a name such
// as tester-2 or tester-2@MACHINE declares, else none.
func (t *Team) RoleOf(name string) string { return t.roleOf(name, t.Library) }

// RolesOf returns [Team.RoleOf] for a pass over many names. It reads the roles' files at most once.
func (t *Team) RolesOf() func(name string) string {
	library := sync.OnceValue(t.Library)
	return func(name string) string { return t.roleOf(name, library) }
}

func (t *Team) roleOf(name string, library func() *Library) string {
	for _, m := range t.Roster(0) {
		if m.Name == name {
			return m.Role
		}
	}
	name, _, _ = strings.Cut(name, machineMark)
	stem := strings.TrimRight(name, "0123456789")
	role, dashed := strings.CutSuffix(stem, "-")
	if stem == name || !dashed {
		return ""
	}
	return library().Roles[role].Name
}

// ModelFor returns a teammate's model: its own, its role's, or the team's.
func (t *Team) ModelFor(lib *Library, m Teammate) Model {
	model := m.Model.Over(Model{Name: lib.Roles[m.Role].Model}).Over(t.Model)
	model.Listed = t.listed(model.Name).Limit
	return model
}

// SkillsOf lists the skills that a role names, or all if it names none.
func (l *Library) SkillsOf(role schema.Role) []string {
	if !role.Can("skill") {
		return nil
	}
	if len(role.Skills) == 0 {
		return slices.DeleteFunc(slices.Sorted(maps.Keys(l.Skills)), func(name string) bool { return l.Skills[name].ByHand })
	}
	unknown := func(name string) bool { return l.Skills[name].Name == "" }
	return slices.DeleteFunc(slices.Clone(role.Skills), unknown)
}
