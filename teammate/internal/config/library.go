package config

import (
	"cmp"
	"embed"
	"io/fs"
	"maps"
	"os"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/bmatcuk/doublestar/v4"

	"baton/ledger"
	"baton/schema"
)

//go:embed roles
var builtin embed.FS

// Tools lists the built-in tools that a role may name.
var Tools = []string{
	"read_file", "list_files", "search", "send", "block", "write_file", "edit_file", "run", "submit", "handoff",
	"approve", "reject", "read_diff", "add_task", "cancel_task", "skill", "remember", "fetch", "web_search",
}

// Library is the roles, skills and rules as they stand now.
type Library struct {
	Roles  map[string]schema.Role
	Skills map[string]Skill
	Rules  []Rule
	Guide  string // AGENTS.md

	Findings []ledger.Finding
}

// Skill is a piece of know-how that a role can load.
type Skill struct {
	Name        string   `yaml:"name"`
	Description string   `yaml:"description"`
	Checks      []string `yaml:"check"`
	Body, Dir   string   `yaml:"-"`

	// The rest of the Agent Skills format, which baton has no use for.
	License       any `yaml:"license"`
	Compatibility any `yaml:"compatibility"`
	Metadata      any `yaml:"metadata"`
	AllowedTools  any `yaml:"allowed_tools"`
}

// Rule is something that nobody may do.
type Rule struct {
	Name, Text      string
	Paths           []string // none means everywhere
	Forbid, DenyRun []*regexp.Regexp
	Checks, Review  []string
}

// Covers reports whether the rule applies to a path.
func (r Rule) Covers(path string) bool { return len(r.Paths) == 0 || schema.Match(r.Paths, path) }

// RoleNames lists the roles in order.
func (l *Library) RoleNames() []string { return slices.Sorted(maps.Keys(l.Roles)) }

var builtinRoles = sync.OnceValue(func() *Library {
	l := &Library{Roles: map[string]schema.Role{}}
	l.each(builtin, "roles/*.md", func(r *reader, front, body string) { l.role(&Team{}, r, front, body) })
	return l
})

// Library reads the roles, skills and rules. A later source overrides an earlier one.
func (t *Team) Library() *Library {
	l := &Library{Roles: maps.Clone(builtinRoles().Roles), Skills: map[string]Skill{}, Findings: slices.Clone(builtinRoles().Findings)}
	root := os.DirFS(t.root)
	l.each(root, ".claude/skills/*/SKILL.md", l.skill)
	l.each(root, ".baton/skills/*/SKILL.md", l.skill)
	l.each(root, ".claude/agents/**/*.md", l.claudeAgent)
	l.each(root, ".baton/roles/**/*.md", func(r *reader, front, body string) { l.role(t, r, front, body) })
	l.each(root, ".baton/rules/**", l.rule)
	if raw, err := fs.ReadFile(root, "AGENTS.md"); err == nil {
		l.Guide, _ = ledger.Decode(raw)
	}
	r := &reader{file: teamFile}
	for _, m := range t.Roster(0) {
		if _, ok := l.Roles[m.Role]; !ok {
			r.fail(m.Line, schema.Suggest(m.Role, l.RoleNames()), "there is no role %q", m.Role)
		}
	}
	for _, tr := range t.Triggers {
		if _, ok := l.Roles[tr.Role]; !ok && tr.Role != "" {
			r.fail(tr.Line, schema.Suggest(tr.Role, l.RoleNames()), "there is no role %q", tr.Role)
		}
	}
	l.Findings = append(l.Findings, slices.Compact(r.findings)...)
	return l
}

// each reads the Markdown files that match a glob. Front matter keeps its line numbers.
func (l *Library) each(fsys fs.FS, glob string, read func(r *reader, front, body string)) {
	names, _ := doublestar.Glob(fsys, glob, doublestar.WithFilesOnly())
	slices.Sort(names)
	for _, name := range names {
		if base := path.Base(name); base[0] == '.' || base[0] == '#' || strings.HasSuffix(base, "~") {
			continue // an editor's
		}
		r := &reader{file: name, lenient: strings.HasPrefix(name, ".claude/")}
		text, ok := r.text(fs.ReadFile(fsys, name))
		lines := strings.SplitAfter(text, "\n")
		fence := func(line string) bool { return strings.TrimSpace(line) == "---" }
		first := slices.IndexFunc(lines, func(line string) bool { return strings.TrimSpace(line) != "" })
		switch end := first + 1 + slices.IndexFunc(lines[first+1:], fence); {
		case !ok:
		case !strings.EqualFold(path.Ext(name), ".md"):
			r.fail(1, "give it the ending .md, or move it away", "this is not a Markdown file")
		case first < 0 || !fence(lines[first]):
			read(r, "", strings.TrimSpace(text))
		case end == first:
			r.fail(first+1, `end it with a line "---"`, "the front matter is never closed")
		default:
			read(r, strings.Repeat("\n", first+1)+strings.Join(lines[first+1:end], ""), strings.TrimSpace(strings.Join(lines[end+1:], "")))
		}
		l.Findings = append(l.Findings, r.findings...)
	}
}

func stem(file string) string { return strings.TrimSuffix(path.Base(file), path.Ext(file)) }

// names splits values that were written as "a, b".
func names(values []string) []string {
	return strings.FieldsFunc(strings.Join(values, ","), func(r rune) bool { return r == ',' || r == ' ' })
}

// globs splits values that were written as "a/**, b/**". An empty list stays one.
func (r *reader) globs(key string, values []string) []string {
	out := values[:0:0]
	for _, value := range values {
		parts := strings.Split(value, ",")
		if strings.Contains(value, "{") {
			parts = strings.Split(value, ", ")
		}
		for _, g := range parts {
			if g = strings.TrimSpace(g); g == "" || !doublestar.ValidatePattern(g) {
				r.fail(r.lines[key], "close its brackets, and leave out empty ones", "%q is not a valid glob", g)
			}
			out = append(out, g)
		}
	}
	return out
}

func (l *Library) skill(r *reader, front, body string) {
	s := Skill{Body: body, Dir: path.Dir(r.file)}
	if !r.decode(front, &s) {
		return
	}
	if s.Name = cmp.Or(s.Name, path.Base(s.Dir)); s.Description == "" {
		r.fail(1, "say in it when the skill should be used", "the skill %s has no description", s.Name)
		return
	}
	l.Skills[s.Name] = s
}

type roleFile struct {
	Name        string   `yaml:"name"`
	Description string   `yaml:"description"`
	Tools       []string `yaml:"tools"`
	Model       string   `yaml:"model"`
	Skills      []string `yaml:"skills"`
	Writes      []string `yaml:"writes"`
	Network     *bool    `yaml:"network"`
	Subscribes  []string `yaml:"subscribes"`
	Publishes   []string `yaml:"publishes"`
}

func topics(values []string) (out []string) {
	for _, name := range names(values) {
		out = append(out, "#"+strings.ToLower(strings.TrimPrefix(name, "#")))
	}
	return out
}

func (l *Library) role(t *Team, r *reader, front, body string) {
	var f roleFile
	if !r.decode(front, &f) {
		return
	}
	// What a file leaves out is as in the role that it overrides, or else a coder's tools.
	old, overrides := l.Roles[strings.ToLower(cmp.Or(f.Name, stem(r.file)))]
	if !overrides {
		old.Tools = l.Roles[schema.Coder].Tools
	}
	f = roleFile{
		Description: old.Description, Tools: old.Tools, Model: old.Model, Skills: old.Skills, Writes: old.Writes,
		Network: new(!old.Offline), Subscribes: old.Subscribes, Publishes: old.Publishes,
	}
	r.decode(front, &f)
	role := schema.Role{
		Name: strings.ToLower(cmp.Or(f.Name, stem(r.file))), Description: f.Description, Prompt: cmp.Or(body, old.Prompt), Tools: names(f.Tools),
		Model: f.Model, Skills: names(f.Skills), Writes: r.globs("writes", f.Writes), Offline: !*f.Network,
		Subscribes: topics(f.Subscribes), Publishes: topics(f.Publishes),
	}
	if CheckName(role.Name) != nil || role.Name == schema.Human {
		r.fail(r.lines["name"], "use letters, digits and dashes", "%q cannot be a role's name", role.Name)
	}
	for _, tool := range role.Tools {
		if server, _, _ := strings.Cut(tool, "."); !slices.Contains(Tools, tool) && t.MCP[server] == "" {
			r.fail(r.lines["tools"], schema.Suggest(tool, Tools), "there is no tool %q", tool)
		}
	}
	for _, name := range role.Skills {
		if _, ok := l.Skills[name]; !ok {
			r.fail(r.lines["skills"], schema.Suggest(name, slices.Sorted(maps.Keys(l.Skills))), "there is no skill %q", name)
		}
	}
	if !role.Can("submit") && !role.Can("approve") {
		r.findings = append(r.findings, ledger.Finding{File: r.file, Line: r.lines["tools"], What: "this role can finish nothing", Fix: "add submit, or approve and reject, to its tools"})
	}
	l.Roles[role.Name] = role
}

var claudeTools = map[string]string{
	"Read": "read_file", "Glob": "list_files", "LS": "list_files", "Grep": "search", "Write": "write_file", "Edit": "edit_file",
	"MultiEdit": "edit_file", "Bash": "run", "WebFetch": "fetch", "WebSearch": "web_search", "Skill": "skill",
}

// claudeAgent reads a role in Claude Code's format. Its model names a Claude
// model, and is left out; the tools that move a task are added.
func (l *Library) claudeAgent(r *reader, front, body string) {
	var f struct {
		Name        string   `yaml:"name"`
		Description string   `yaml:"description"`
		Tools       []string `yaml:"tools"`
		Disallowed  []string `yaml:"disallowedtools"`
		Skills      []string `yaml:"skills"`
	}
	// That format allows a description that is not valid YAML.
	front = regexp.MustCompile(`(?m)^description: [^"'|>\n].*: .*$`).ReplaceAllStringFunc(front, func(line string) string {
		return "description: " + strconv.Quote(line[len("description: "):])
	})
	role := schema.Role{Prompt: body, Tools: []string{"send", "block", "submit"}}
	if !r.decode(front, &f) {
		return
	}
	role.Name, role.Description, role.Skills = strings.ToLower(cmp.Or(f.Name, stem(r.file))), f.Description, names(f.Skills)
	if f.Tools == nil {
		f.Tools = slices.Sorted(maps.Keys(claudeTools))
	}
	for _, name := range names(f.Tools) {
		if tool := claudeTools[name]; tool != "" && !role.Can(tool) && !slices.Contains(names(f.Disallowed), name) {
			role.Tools = append(role.Tools, tool)
		}
	}
	if strings.Contains(role.Name, "review") {
		role.Tools = append(role.Tools, "approve", "reject", "read_diff")
	}
	if CheckName(role.Name) == nil {
		l.Roles[role.Name] = role
	}
}

func (l *Library) rule(r *reader, front, body string) {
	var f struct {
		Name        string   `yaml:"name"`
		Description string   `yaml:"description"`
		Paths       []string `yaml:"paths"`
		Forbid      []string `yaml:"forbid"`
		DenyRun     []string `yaml:"deny_run"`
		Check       []string `yaml:"check"`
		Review      []string `yaml:"review"`
	}
	if !r.decode(front, &f) {
		return
	}
	compile := func(key string, exprs []string) (out []*regexp.Regexp) {
		for _, expr := range exprs {
			re, err := regexp.Compile(expr)
			if err != nil || expr == "" || strings.Contains(expr, "\b") {
				r.fail(r.lines[key], "write it in RE2 syntax, between single quotes", "%q is not a usable regexp", expr)
				continue
			}
			out = append(out, re)
		}
		return out
	}
	rule := Rule{
		Name: cmp.Or(f.Name, stem(r.file)), Text: cmp.Or(body, f.Description), Paths: r.globs("paths", f.Paths), Checks: f.Check,
		Forbid: compile("forbid", f.Forbid), DenyRun: compile("deny_run", f.DenyRun), Review: names([]string{strings.ToLower(strings.Join(f.Review, ","))}),
	}
	if rule.Text == "" {
		r.fail(1, "say below the front matter what nobody may do, and why", "the rule has no words")
	}
	if at := regexp.MustCompile(`(?m)^(forbid|deny_run): `).FindStringIndex(body); front == "" && at != nil {
		r.fail(1+strings.Count(body[:at[0]], "\n"), `put it between two "---" lines at the top`, "this is outside the front matter, so it would not be enforced")
	}
	for _, name := range rule.Review {
		approvers := append([]string{schema.Human}, l.RoleNames()...)
		if n, _ := strconv.Atoi(name); n < 1 && !slices.Contains(approvers, name) {
			r.fail(r.lines["review"], schema.Suggest(name, approvers), "%q cannot review", name)
		}
	}
	for i, glob := range rule.Paths { // as in .gitignore, a name with no folder is meant anywhere
		if !strings.Contains(glob, "/") {
			rule.Paths[i] = "**/" + glob
		}
	}
	l.Rules = append(l.Rules, rule)
}
