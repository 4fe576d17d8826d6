package config

import (
	"cmp"
	"path"
)

// Skill is a piece of know-how that a role can load.
type Skill struct {
	Name        string   `yaml:"name"`
	Description string   `yaml:"description"`
	Checks      []string `yaml:"check"`
	Manual      bool     `yaml:"disable_model_invocation"` // it is not offered, unless a role names it
	Body, Dir   string   `yaml:"-"`

	// The rest of the Agent Skills format, which baton has no use for.
	License       any `yaml:"license"`
	Compatibility any `yaml:"compatibility"`
	Metadata      any `yaml:"metadata"`
	AllowedTools  any `yaml:"allowed_tools"`
}

func (l *Library) readSkill(r *reader, doc document) {
	s := Skill{Body: doc.body, Dir: path.Dir(r.file)}
	if !r.decode(doc.front, &s) {
		return
	}
	s.Name = cmp.Or(s.Name, path.Base(s.Dir))
	if s.Description == "" {
		r.fail(1, "say in it when the skill should be used", "the skill %s has no description", s.Name)
		return
	}
	l.Skills[s.Name] = s
}
