package setup

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"baton/ledger/disk"
	"baton/schema"
)

// Where each agent looks for MCP servers, in a project.
var mcpSettings = map[string]string{
	"claude": ".mcp.json", "codex": ".codex/config.toml", "cursor": ".cursor/mcp.json",
	"gemini": ".gemini/settings.json", "opencode": "opencode.json", "qwen": ".qwen/settings.json",
}

// callTime is how long an agent is told to wait for one of baton's tools: submit runs the checks, and claim can wait an hour.
const callTime = time.Hour

const agentsParagraph = `## Working with baton

This repository's tasks are in tasks.md, and the MCP server "baton" moves them. Call claim to get a task, its brief and a
worktree; work only in that worktree; then call submit, or block with a question. Never tick a box yourself: only a review
by somebody else completes a task. When a result mentions unread mail, call inbox.
`

const codexServer = `[mcp_servers.baton]
command = "baton"
args = ["mcp", "--as", %q]
tool_timeout_sec = %d
`

// InitAgent adds baton to an agent's MCP servers and to AGENTS.md under root, keeping what is there.
func InitAgent(root, name string) (did []string, err error) {
	name = strings.TrimSuffix(strings.TrimSuffix(strings.ToLower(name), "-code"), "-cli")
	settings := mcpSettings[name]
	if settings == "" {
		known := slices.Sorted(maps.Keys(mcpSettings))
		return nil, schema.Refuse(schema.BadInput, schema.Suggest(name, known), "baton does not know where %q keeps its MCP servers", name)
	}
	for _, file := range []string{settings, "AGENTS.md"} {
		done, err := connect(root, file, name)
		if err != nil {
			return did, err
		}
		did = append(did, done)
	}
	return did, nil
}

// connect adds baton to one of an agent's files, and says what it did.
func connect(root, file, name string) (did string, err error) {
	path := filepath.Join(root, file)
	old, err := disk.ReadFile(path, disk.MaxData)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", fmt.Errorf("reading %s: %w", file, err)
	}
	var text []byte
	switch filepath.Ext(file) {
	case ".md":
		text = appendOnce(old, agentsParagraph)
	case ".toml":
		text = appendOnce(old, fmt.Sprintf(codexServer, name, int(callTime.Seconds())))
	default:
		text, err = addServer(old, name)
		if err != nil {
			return "", schema.Refuse(schema.BadInput, "add the server by hand, with the command: baton mcp --as "+name,
				"%s is not plain JSON: %v", file, err)
		}
	}
	if bytes.Equal(text, old) {
		return "kept " + file, nil
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return "", err
	}
	return "added baton to " + file, os.WriteFile(path, text, 0o644) // in place, for its mode and any link to it
}

// appendOnce adds text to a file that does not have its first line yet.
func appendOnce(old []byte, text string) []byte {
	if first, _, _ := strings.Cut(text, "\n"); bytes.Contains(old, []byte(first)) {
		return old
	}
	if len(old) == 0 {
		return []byte(text)
	}
	return append(bytes.TrimSuffix(slices.Clone(old), []byte("\n")), "\n\n"+text...)
}

// serverEntry returns baton's entry in an agent's JSON, and the key that it goes under.
// Only an agent whose time limit does not start again at a report of progress is given a longer one.
func serverEntry(name string) (key, entry string) {
	switch name {
	case "opencode":
		return "mcp", fmt.Sprintf(`{"type":"local","command":["baton","mcp","--as",%q]}`, name)
	case "gemini", "qwen":
		return "mcpServers", fmt.Sprintf(`{"command":"baton","args":["mcp","--as",%q],"timeout":%d}`, name, callTime.Milliseconds())
	}
	return "mcpServers", fmt.Sprintf(`{"command":"baton","args":["mcp","--as",%q]}`, name)
}

func addServer(old []byte, name string) ([]byte, error) {
	key, entry := serverEntry(name)
	top, err := object(old)
	if err != nil {
		return nil, err
	}
	servers, err := object(top[key])
	if err != nil || servers["baton"] != nil {
		return old, err
	}
	servers["baton"] = json.RawMessage(entry)
	top[key], err = json.Marshal(servers)
	if err != nil {
		return nil, err
	}
	text, err := json.MarshalIndent(top, "", "  ")
	return append(text, '\n'), err
}

// object reads a JSON object. Empty input and null give an empty object.
func object(data []byte) (map[string]json.RawMessage, error) {
	var keys map[string]json.RawMessage
	if len(bytes.TrimSpace(data)) > 0 {
		if err := json.Unmarshal(data, &keys); err != nil {
			return nil, fmt.Errorf("it is not an object: %w", err)
		}
	}
	if keys == nil {
		keys = map[string]json.RawMessage{}
	}
	return keys, nil
}
