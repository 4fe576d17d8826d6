package teammate

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"baton/ledger/disk"
	"baton/schema"
)

const starterTasks = `# Tasks

Write one task a bullet, then type ` + "`baton run`" + `. You can go on editing while it runs.

<!-- For example:
- [ ] Add a --version flag
  - accept: it prints the version, and exits 0
  - check: ` + "`make test`" + `
-->
`

const starterTeam = `# baton's settings. Every key is optional.

%s
# model: qwen3.5          # on OLLAMA_HOST; by default the best one installed
# teammates:              # by default one coder and one reviewer
#   - {role: coder, count: 2}
#   - {role: reviewer, model: gemma4}
# copy: [.env]            # ignored files that a worktree needs
# limits:
#   task: {attempts: 3, turns: 40}
#   run: {tokens: 2000000, time: 8h}
`

// Init writes a starter ledger and team.yaml, or a lost ledger again from the
// journal. It overwrites nothing, and says what it did.
func (s *Seat) Init() (did []string, err error) {
	l := s.Ledger
	if _, err := l.Records(); err != nil { // which restores a state folder that is gone
		return nil, err
	}
	files := [][2]string{{l.Path, starterTasks}, {filepath.Join(l.Root, ".baton", "team.yaml"), fmt.Sprintf(starterTeam, detect(l.Root))}}
	if view, err := l.Read(); err == nil && view.Problem != nil {
		if restored, err := l.Rewrite(); err != nil {
			return nil, err
		} else if restored {
			did, files = append(did, "wrote "+l.Name+" again from the journal"), files[1:]
		}
	}
	for _, file := range files {
		name, _ := filepath.Rel(l.Root, file[0])
		if disk.Exists(file[0]) {
			did = append(did, "kept "+name)
			continue
		}
		if err := disk.WriteFile("init", file[0], []byte(file[1])); err != nil {
			return did, err
		}
		did = append(did, "wrote "+name)
	}
	return did, nil
}

// detect returns the checks and the setup that a project's files suggest, as YAML.
func detect(root string) string {
	has := func(name string) bool { return disk.Exists(filepath.Join(root, name)) }
	var checks []string
	setup := "# setup: npm ci           # prepares each worktree\n"
	if has("go.mod") {
		checks = append(checks, "go vet ./...", "go test ./...")
	}
	var pkg struct{ Scripts map[string]string }
	if data, err := os.ReadFile(filepath.Join(root, "package.json")); err == nil && json.Unmarshal(data, &pkg) == nil {
		if pkg.Scripts["lint"] != "" {
			checks = append(checks, "npm run lint")
		}
		if test := pkg.Scripts["test"]; test != "" && !strings.Contains(test, "no test specified") {
			checks = append(checks, "npm test")
		}
		if has("package-lock.json") {
			setup = "setup: npm ci\n"
		}
	}
	if has("pyproject.toml") && has("uv.lock") {
		checks = append(checks, "uv run pytest")
	} else if has("pyproject.toml") {
		checks = append(checks, "python3 -m pytest")
	}
	if has("Cargo.toml") {
		checks = append(checks, "cargo test")
	}
	text := "# Each must pass for every task.\n"
	if len(checks) == 0 {
		return text + "# checks: [\"make test\"]\n" + setup
	}
	text += "checks:\n"
	for _, check := range checks {
		text += "  - " + strconv.Quote(check) + "\n"
	}
	return text + setup
}

// Where each agent looks for MCP servers, in a project.
var mcpSettings = map[string]string{
	"claude": ".mcp.json", "codex": ".codex/config.toml", "cursor": ".cursor/mcp.json",
	"gemini": ".gemini/settings.json", "opencode": "opencode.json", "qwen": ".qwen/settings.json",
}

const agentsParagraph = `## Working with baton

This repository's tasks are in tasks.md, and the MCP server "baton" moves them. Call claim to get a task, its brief and a
worktree; work only in that worktree; then call submit, or block with a question. Never tick a box yourself: only a review
by somebody else completes a task. When a result mentions unread mail, call inbox.
`

// InitAgent adds baton to an agent's MCP servers and to AGENTS.md, keeping what is there.
func (s *Seat) InitAgent(name string) (did []string, err error) {
	name = strings.TrimSuffix(strings.TrimSuffix(strings.ToLower(name), "-code"), "-cli")
	settings := mcpSettings[name]
	if settings == "" {
		return nil, schema.Refuse(schema.BadInput, schema.Suggest(name, slices.Sorted(maps.Keys(mcpSettings))), "baton does not know where %q keeps its MCP servers", name)
	}
	for _, file := range []string{settings, "AGENTS.md"} {
		path := filepath.Join(s.Ledger.Root, file)
		old, err := os.ReadFile(path)
		if err != nil && !os.IsNotExist(err) {
			return did, err
		}
		var text []byte
		switch filepath.Ext(file) {
		case ".md":
			text = appendOnce(old, agentsParagraph)
		case ".toml":
			text = appendOnce(old, fmt.Sprintf("[mcp_servers.baton]\ncommand = \"baton\"\nargs = [\"mcp\", \"--as\", %q]\n", name))
		default:
			if text, err = addServer(old, name); err != nil {
				return did, schema.Refuse(schema.BadInput, "add the server by hand, with the command: baton mcp --as "+name, "%s is not plain JSON: %v", file, err)
			}
		}
		if bytes.Equal(text, old) {
			did = append(did, "kept "+file)
			continue
		}
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			return did, err
		} else if err := os.WriteFile(path, text, 0o644); err != nil { // in place, for its mode and any link to it
			return did, err
		}
		did = append(did, "added baton to "+file)
	}
	return did, nil
}

// appendOnce adds text to a file that does not have its first line yet.
func appendOnce(old []byte, text string) []byte {
	if first, _, _ := strings.Cut(text, "\n"); bytes.Contains(old, []byte(first)) {
		return old
	} else if len(old) == 0 {
		return []byte(text)
	}
	return append(bytes.TrimSuffix(slices.Clone(old), []byte("\n")), "\n\n"+text...)
}

func addServer(old []byte, name string) ([]byte, error) {
	key, entry := "mcpServers", fmt.Sprintf(`{"command":"baton","args":["mcp","--as",%q]}`, name)
	if name == "opencode" {
		key, entry = "mcp", fmt.Sprintf(`{"type":"local","command":["baton","mcp","--as",%q]}`, name)
	}
	top, servers := map[string]json.RawMessage{}, map[string]json.RawMessage{}
	if len(bytes.TrimSpace(old)) > 0 {
		if err := json.Unmarshal(old, &top); err != nil || top == nil {
			return nil, fmt.Errorf("it holds no object: %w", err)
		}
	}
	if len(top[key]) > len("null") {
		if err := json.Unmarshal(top[key], &servers); err != nil || servers["baton"] != nil {
			return old, err
		}
	}
	servers["baton"] = json.RawMessage(entry)
	top[key], _ = json.Marshal(servers)
	text, err := json.MarshalIndent(top, "", "  ")
	return append(text, '\n'), err
}
