package agent

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"baton/schema"
	"baton/teammate/config"
	"baton/teammate/sandbox"
)

// This file opens the sandbox as far as an agent needs.

// A directory is where an agent keeps its settings, its login or its sessions. Each teammate gets a private one,
// with the settings and the login, and without the user's past sessions. Only a renewed login is written back.
type directory struct {
	defaultPath string // the default, relative to the home directory
	variable    string // a variable that names another directory
	subpath     string // the path relative to that directory
	cache       bool   // it holds only downloads
}

func (d directory) path() string {
	if moved := os.Getenv(d.variable); filepath.IsAbs(moved) {
		return filepath.Join(moved, d.subpath)
	}
	return filepath.Join(os.Getenv("HOME"), d.defaultPath)
}

var (
	// settingsExtensions are those of the files that are copied from the top of an agent's directory.
	settingsExtensions = []string{".json", ".jsonc", ".toml", ".yaml", ".md", ".env", ".lock", ""}
	// extensions are the directories in it that hold the user's additions to the agent, and are read-only.
	extensions = strings.Fields(`agent agents bin command commands extensions hooks mode modes node_modules output-styles
		plugin plugins policies prompts rules skill skills themes tool tools`)
	logins = []string{"auth.json", ".credentials.json", "oauth_creds.json"}
)

// providers are the hosts of the common providers and of their logins, by the word that a preset uses for each.
var providers = map[string]string{
	"anthropic": "api.anthropic.com console.anthropic.com platform.claude.com claude.ai",
	"openai":    "api.openai.com auth.openai.com chatgpt.com",
	"google":    "generativelanguage.googleapis.com cloudcode-pa.googleapis.com oauth2.googleapis.com www.googleapis.com aiplatform.googleapis.com",
	"qwen":      "dashscope.aliyuncs.com dashscope-intl.aliyuncs.com coding.dashscope.aliyuncs.com chat.qwen.ai portal.qwen.ai",
	"others":    "openrouter.ai api.deepseek.com api.mistral.ai api.groq.com api.x.ai api.githubcopilot.com opencode.ai models.dev",
}

// providerURL finds the address of a model's server in an agent's settings or variables.
var providerURL = schema.Pattern(`(?i)(?:base[_-]?url|api[_-]?(?:base|url)|endpoint)["']?\s*[:=]\s*["']?(https?://[^\s"',]+)`)

// Grant returns a shell that can use the agent's program, files, variables and provider, and what the user allows this teammate.
func (p Preset) Grant(shell sandbox.Shell, allow config.Allow) sandbox.Shell {
	shell.Programs = append(slices.Clip(shell.Programs), p.Command)
	shell.Write = slices.Concat(shell.Write, allow.Write)
	shell.Read = slices.Concat(shell.Read, allow.Read)
	shell.Network = slices.Concat(shell.Network, allow.Network)
	shell.Env = slices.Concat(shell.Env, p.variables(), allow.Env)
	if len(p.directories) > 0 {
		shell.Private = []string{"~"} // an agent saves ~/.claude.json, for one, by renaming a new file beside it
	}
	for _, d := range p.directories {
		d.grant(&shell.Policy)
	}
	shell.Provider = p.providerHosts(shell.Policy)
	return shell
}

func (d directory) grant(policy *sandbox.Policy) {
	dir := d.path()
	if d.cache {
		policy.Caches = append(policy.Caches, dir)
		return
	}
	if filepath.Ext(dir) == ".json" {
		policy.Copy = append(policy.Copy, dir)
		return
	}
	policy.Private = append(policy.Private, dir)
	entries, _ := os.ReadDir(dir) // the agent may never have run
	for _, e := range entries {
		const largest = 16 << 20
		path := filepath.Join(dir, e.Name())
		info, err := os.Stat(path)
		switch {
		case err != nil:
		case info.IsDir() && slices.Contains(extensions, e.Name()):
			policy.Read = append(policy.Read, path)
		case info.Mode().IsRegular() && info.Size() <= largest && slices.Contains(settingsExtensions, filepath.Ext(path)):
			policy.Copy = append(policy.Copy, path)
		}
		if slices.Contains(logins, e.Name()) {
			policy.Logins = append(policy.Logins, path)
		}
	}
}

// providerHosts lists the hosts of the agent's usual providers, and those that its settings and variables name.
func (p Preset) providerHosts(policy sandbox.Policy) (hosts []string) {
	for _, name := range slices.Sorted(maps.Keys(providers)) {
		if p.provider == "" || p.provider == name {
			hosts = append(hosts, strings.Fields(providers[name])...)
		}
	}
	settings := p.Command + "\n"
	for _, entry := range policy.Env {
		if !strings.Contains(entry, "=") {
			entry += "=" + os.Getenv(entry)
		}
		settings += entry + "\n"
	}
	for _, path := range policy.Copy {
		data, _ := os.ReadFile(path) // then the agent cannot read it either
		settings += string(data) + "\n"
	}
	for _, match := range providerURL().FindAllStringSubmatch(settings, -1) {
		hosts = append(hosts, match[1])
	}
	return hosts
}

func (p Preset) variables() []string {
	env := slices.Clone(p.set) // first, since a later one wins
	for _, d := range p.directories {
		env = append(env, d.variable)
	}
	for _, variable := range os.Environ() {
		if slices.ContainsFunc(p.prefixes, func(prefix string) bool { return strings.HasPrefix(variable, prefix) }) {
			env = append(env, variable)
		}
	}
	return env
}

// Script returns what a shell in the sandbox runs, to start the agent.
func (p Preset) Script() string {
	return p.prelude + "\n" + p.Command
}
