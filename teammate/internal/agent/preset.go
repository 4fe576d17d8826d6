package agent

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"baton/schema"
	"baton/teammate/internal/config"
)

// Preset is how to start an agent, and what it needs inside the sandbox.
type Preset struct {
	Command  string
	Protocol string // acp or stdin

	names    []string
	mark     string   // by which a command of the person's own is known for this agent
	folders  []string // under the home folder
	prefixes []string // of its variables
	set      []string // variables that it needs, unless the person has set them
}

var presets = []Preset{
	{
		names:    []string{"opencode"},
		mark:     "opencode",
		Command:  "opencode acp",
		folders:  []string{".config/opencode", ".local/share/opencode", ".local/state/opencode", ".cache/opencode"},
		prefixes: []string{"OPENCODE_", "OPENAI_", "ANTHROPIC_"},
		set:      []string{`OPENCODE_PERMISSION={"edit":"ask","bash":"ask","webfetch":"ask"}`}, // by default it asks for nothing
	},
	{
		names:    []string{"claude", "claude-code"},
		mark:     "claude",
		Command:  "npx -y @agentclientprotocol/claude-agent-acp",
		folders:  []string{".claude", ".claude.json"},
		prefixes: []string{"ANTHROPIC_", "CLAUDE_"},
	},
	{
		names:    []string{"codex"},
		mark:     "codex",
		Command:  "npx -y @agentclientprotocol/codex-acp",
		folders:  []string{".codex"},
		prefixes: []string{"OPENAI_", "CODEX_"},
	},
	{
		names:    []string{"gemini", "gemini-cli"},
		mark:     "gemini",
		Command:  "gemini --acp",
		folders:  []string{".gemini"},
		prefixes: []string{"GEMINI_", "GOOGLE_API_KEY", "GOOGLE_GEMINI_", "GOOGLE_CLOUD_"},
		set:      []string{"GEMINI_CLI_TRUST_WORKSPACE=true"}, // else it drops MCP servers, and says nothing
	},
	{
		names:    []string{"qwen", "qwen-code"},
		mark:     "qwen",
		Command:  "qwen --acp",
		folders:  []string{".qwen"},
		prefixes: []string{"QWEN_", "OPENAI_", "DASHSCOPE_"},
		set:      []string{"QWEN_CODE_LEGACY_MCP_BLOCKING=1"}, // else its first request may lack baton's tools
	},
}

// Find returns the preset of that name, or one for a command. A command speaks
// ACP if it mentions it.
func Find(nameOrCommand string) Preset {
	lower := strings.ToLower(nameOrCommand)
	for _, p := range presets {
		if slices.Contains(p.names, lower) {
			p.Protocol = config.ProtocolACP
			return p
		}
	}
	p := presetOf(program(lower))
	p.Command = nameOrCommand
	p.Protocol = config.ProtocolStdin
	if strings.Contains(lower, "acp") {
		p.Protocol = config.ProtocolACP
	}
	return p
}

// presetOf returns the preset of the agent that a program is, or an empty one.
func presetOf(program string) Preset {
	for _, p := range presets {
		if strings.HasPrefix(program, p.mark) {
			return p
		}
	}
	return Preset{}
}

// launchers are programs that run the one named after them.
var launchers = []string{"npx", "bunx", "env", "exec"}

// program returns the name of what a command runs, past any launcher.
func program(command string) string {
	for word := range strings.FieldsSeq(command) {
		isFlag := strings.HasPrefix(word, "-")
		isAssignment := strings.Contains(word, "=")
		if !isFlag && !isAssignment && !slices.Contains(launchers, word) {
			return filepath.Base(word)
		}
	}
	return ""
}

// Settings returns the agent's own folders, and makes those that it could not from inside.
func (p Preset) Settings() (paths []string) {
	home, _ := os.UserHomeDir()
	for _, folder := range p.folders {
		path := filepath.Join(home, folder)
		paths = append(paths, path)
		isFile := strings.HasSuffix(folder, ".json")
		if !isFile {
			_ = os.MkdirAll(path, 0o700)
		}
	}
	return paths
}

// Env returns the agent's variables, its key among them.
func (p Preset) Env() []string {
	env := slices.Clone(p.set) // first, since a later one wins
	for _, variable := range os.Environ() {
		if p.owns(variable) {
			env = append(env, variable)
		}
	}
	return env
}

func (p Preset) owns(variable string) bool {
	return slices.ContainsFunc(p.prefixes, func(prefix string) bool { return strings.HasPrefix(variable, prefix) })
}

// Installed refuses a preset whose program is not installed.
func (p Preset) Installed() error {
	program, _, _ := strings.Cut(strings.TrimSpace(p.Command), " ")
	forShell := strings.ContainsAny(program, `/="'$(`) // only the shell knows what that means
	if _, err := exec.LookPath(program); err != nil && !forShell {
		return schema.Refuse(schema.BadInput, "install it, or correct agent in team.yaml", "the agent %s is not on PATH", program)
	}
	return nil
}
