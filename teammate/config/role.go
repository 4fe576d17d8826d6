package config

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"baton/schema"
)

// Tools lists the built-in tools that a role may name.
var Tools = []string{
	"read_file", "list_files", "search", "send", "block", "write_file", "edit_file", "run", "submit", "handoff",
	"approve", "reject", "read_diff", "add_task", "cancel_task", "skill", "remember", "fetch", "web_search",
}

// roleFile is the front matter of a role.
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

// readRole adds a role, which may use the tools of the team's MCP servers, and returns its name.
func (l *Library) readRole(r *reader, doc document, servers map[string]Server) string {
	var f roleFile
	if !r.decode(doc.front, &f) {
		return ""
	}
	name := strings.ToLower(cmp.Or(f.Name, stem(r.file)))

	// Now that the name is known, read the file again, over the role that it overrides, or else a coder's tools.
	base, overrides := l.Roles[name]
	if !overrides {
		base.Tools = l.Roles[schema.Coder].Tools
	}
	f = roleFile{
		Description: base.Description,
		Tools:       base.Tools,
		Model:       base.Model,
		Skills:      base.Skills,
		Writes:      base.Writes,
		Network:     new(!base.Offline),
		Subscribes:  base.Subscribes,
		Publishes:   base.Publishes,
	}
	r.decode(doc.front, &f)

	role := schema.Role{
		Name:        name,
		Description: f.Description,
		Prompt:      cmp.Or(doc.body, base.Prompt),
		Tools:       names(f.Tools),
		Model:       f.Model,
		Skills:      names(f.Skills),
		Writes:      r.globs("writes", f.Writes),
		Offline:     !*f.Network,
		Subscribes:  topics(f.Subscribes),
		Publishes:   topics(f.Publishes),
	}
	l.validateRole(r, role, servers)
	l.Roles[name] = role
	return name
}

func (l *Library) validateRole(r *reader, role schema.Role, servers map[string]Server) {
	if !validTeammateName(role.Name) {
		r.fail(r.lines["name"], "use letters, digits and dashes", "%q cannot be a role's name", role.Name)
	}
	for _, tool := range role.Tools {
		server, _, _ := strings.Cut(tool, ".")
		if !slices.Contains(Tools, tool) && servers[server].String() == "" {
			r.fail(r.lines["tools"], schema.Suggest(tool, Tools), "there is no tool %q", tool)
		}
	}
	for _, skill := range role.Skills {
		if _, ok := l.Skills[skill]; !ok {
			r.fail(r.lines["skills"], schema.Suggest(skill, slices.Sorted(maps.Keys(l.Skills))), "there is no skill %q", skill)
		}
	}
	if !role.Can("submit") && !role.Can("approve") {
		r.warn(r.lines["tools"], "add submit, or approve and reject, to its tools", "this role can finish nothing")
	}
}

// topics splits values as [names] does, and gives each the form "#topic".
func topics(values []string) []string {
	var out []string
	for _, name := range names(values) {
		out = append(out, "#"+strings.ToLower(strings.TrimPrefix(name, "#")))
	}
	return out
}

// claudeAgentFile is the front matter of a role in Claude Code's format. Its model names a Claude model, and is left out.
type claudeAgentFile struct {
	Name        string   `yaml:"name"`
	Description string   `yaml:"description"`
	Tools       []string `yaml:"tools"`
	Disallowed  []string `yaml:"disallowedtools"`
	Skills      []string `yaml:"skills"`
}

// claudeTools gives baton's tool for each of Claude Code's.
var claudeTools = map[string]string{
	"Read":      "read_file",
	"Glob":      "list_files",
	"LS":        "list_files",
	"Grep":      "search",
	"Write":     "write_file",
	"Edit":      "edit_file",
	"MultiEdit": "edit_file",
	"Bash":      "run",
	"WebFetch":  "fetch",
	"WebSearch": "web_search",
	"Skill":     "skill",
}

// readClaudeAgent adds a role in Claude Code's format, and gives it the tools that move a task.
func (l *Library) readClaudeAgent(r *reader, doc document) {
	var f claudeAgentFile
	if !r.decode(quoteDescription(doc.front), &f) {
		return
	}
	role := schema.Role{
		Name:        strings.ToLower(cmp.Or(f.Name, stem(r.file))),
		Description: f.Description,
		Prompt:      doc.body,
		Tools:       []string{"send", "block", "submit"},
		Skills:      names(f.Skills),
	}
	for _, name := range f.allowedTools() {
		if tool := claudeTools[name]; tool != "" && !role.Can(tool) {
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

// allowedTools lists the agent's tools by Claude Code's names. A file that names none has them all.
func (f claudeAgentFile) allowedTools() []string {
	tools := names(f.Tools)
	if f.Tools == nil {
		tools = slices.Sorted(maps.Keys(claudeTools))
	}
	disallowed := names(f.Disallowed)
	return slices.DeleteFunc(tools, func(tool string) bool { return slices.Contains(disallowed, tool) })
}

// quoteDescription quotes a bare description with a colon in it, which Claude Code allows and YAML does not.
// Valid YAML is returned as it is.
func quoteDescription(front string) string {
	if yaml.Unmarshal([]byte(front), new(yaml.Node)) == nil {
		return front
	}
	const key = "description: "
	bare := regexp.MustCompile(`(?m)^description: [^"'|>\n].*: .*$`)
	return bare.ReplaceAllStringFunc(front, func(line string) string {
		return key + strconv.Quote(strings.TrimPrefix(line, key))
	})
}
