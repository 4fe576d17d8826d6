package tasks

// This file holds what a member knows apart from any task: its role, the rules,
// its skills and its own notes.

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"baton/ledger/disk"
	"baton/schema"
	"baton/teammate"
	"baton/teammate/config"
	"baton/teammate/prose"
)

// In bytes.
const (
	maxNotes = 4000
	maxGuide = 12000
)

// Guide returns what a member should know before any task.
func (s *Service) Guide(actor teammate.Actor) (string, error) {
	lib, err := s.Team.Usable()
	return s.guide(actor, lib), err
}

func (s *Service) guide(actor teammate.Actor, lib *config.Library) string {
	role := lib.Roles[actor.Role]
	var doc prose.Document
	fmt.Fprintf(&doc, "You are %s", actor.Name)
	if role.Name != "" {
		fmt.Fprintf(&doc, ", the team's %s", role.Name)
	}
	fmt.Fprintf(&doc, ". Members: %s.\n%s\n", strings.Join(s.Members.Names(), ", "), role.Prompt)
	var rules, skills []string
	for _, rule := range lib.Rules {
		where := ""
		if len(rule.Paths) > 0 {
			where = " (in " + strings.Join(rule.Paths, ", ") + ")"
		}
		rules = append(rules, rule.Name+where+": "+rule.Text)
	}
	for _, name := range lib.SkillsOf(role) {
		skills = append(skills, name+": "+lib.Skills[name].Description)
	}
	notes, err := s.notes(actor)
	s.Ledger.WarnIf(err)
	doc.Section("Rules that nobody may break", prose.Bullets(rules))
	for _, g := range s.Team.Guides(".") {
		doc.Section(g.Path, prose.Clip(g.Text, maxGuide))
	}
	doc.Section("Skills, which the tool skill loads", prose.Bullets(skills))
	doc.Section("Topics that you may send to", strings.Join(role.Publishes, ", "))
	doc.Section("Your own notes from earlier tasks", prose.Tail(notes, maxNotes))
	return doc.String()
}

// guidesFor returns the instructions of the directories that hold some files or globs. They are read
// from the user's checkout, so that no change can rewrite what its reviewer is told.
func guidesFor(team *config.Team, paths []string) (sections []string) {
	dirs := map[string]bool{}
	for _, p := range paths {
		for dir := path.Clean(p); fs.ValidPath(dir) && dir != "."; dir = path.Dir(dir) {
			dirs[dir] = true
		}
	}
	for _, dir := range slices.Sorted(maps.Keys(dirs)) {
		for _, g := range team.Guides(dir) {
			var doc prose.Document
			doc.Section(g.Path+", for work under "+dir+"/", prose.Clip(g.Text, maxGuide/2))
			sections = append(sections, doc.String())
		}
	}
	return sections
}

func (s *Service) notesPath(actor teammate.Actor) string {
	return filepath.Join(s.Ledger.Dir, "notes", actor.Name+".md")
}

// notes returns the member's notes, which the user may have edited.
func (s *Service) notes(actor teammate.Actor) (string, error) {
	data, err := disk.ReadFile(s.notesPath(actor), disk.MaxSettings)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", schema.Refuse(schema.BadInput, disk.Remedy(err), "cannot use the notes of %s: %v", actor.Name, err)
	}
	return string(data), nil
}

// Remember adds a line to the member's notes. The oldest give way.
func (a *Attempt) Remember(_ context.Context, note string) error {
	actor, err := a.live()
	if err != nil {
		return err
	}
	old, err := a.Service.notes(actor)
	if err != nil {
		return err
	}
	text := strings.TrimRight(old, "\n") + "\n- " + schema.Line(schema.Mask(note), 500) + "\n"
	text = strings.TrimLeft(text, "\n")
	for len(text) > maxNotes {
		_, text, _ = strings.Cut(text, "\n")
	}
	return disk.WriteFile("notes", a.Service.notesPath(actor), []byte(text))
}

// Skill returns a skill's text, or a file that comes with it.
func (a *Attempt) Skill(_ context.Context, name, file string) (string, error) {
	lib, err := a.Service.Team.Usable()
	if err != nil {
		return "", err
	}
	if known := lib.SkillsOf(lib.Roles[a.Actor().Role]); !slices.Contains(known, name) {
		return "", schema.Refuse(schema.BadInput, schema.Suggest(name, known), "you have no skill %q", name)
	}
	skill := lib.Skills[name]
	if file == "" {
		var doc prose.Document
		doc.WriteString(skill.Body + "\n")
		doc.Section("Its checks", prose.Bullets(skill.Checks))
		return doc.String(), nil
	}
	root, err := os.OpenRoot(filepath.Join(a.Service.Ledger.Root, skill.Dir))
	if err != nil {
		return "", err
	}
	defer root.Close()
	data, err := disk.ReadFS(root.FS(), path.Clean(file), disk.MaxSettings)
	return string(data), err
}
