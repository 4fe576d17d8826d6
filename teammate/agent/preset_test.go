package agent

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"baton/schema"
	"baton/teammate/config"
	"baton/teammate/sandbox"
)

func TestFindRecognisesAnAgentAndItsProtocol(t *testing.T) {
	for command, want := range map[string][2]string{
		"Codex":                       {"codex", config.ProtocolACP},
		"env A=1 npx -y gemini --acp": {"gemini", config.ProtocolACP},
		`"/my tools/qwen" -p`:         {"qwen", config.ProtocolStdin},
		"./mine --like codex":         {"", config.ProtocolStdin},
	} {
		p := Find(command)
		name := cmp.Or(p.names...)
		if [2]string{name, p.Protocol} != want {
			t.Errorf("%q is %q over %s", command, name, p.Protocol)
		}
	}
}

func TestOnlyAProgramThatIsKnownToBeMissingPausesTheRun(t *testing.T) {
	for command, want := range map[string]bool{"sh agent.sh": false, "$AGENT": false, "./agent": false, "no-such-agent --acp": true} {
		if err := Find(command).Installed(); schema.IsInfrastructure(err) != want || !want && err != nil {
			t.Errorf("%q gives %v", command, err)
		}
	}
}

func TestAnAgentGetsItsSettingsAndNotItsHistory(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("HOME", t.TempDir())
	t.Setenv("CODEX_HOME", dir)
	t.Setenv("OPENAI_API_KEY", "made-up")
	t.Setenv("ANTHROPIC_API_KEY", "made-up")
	for name, text := range map[string]string{"auth.json": "{}", "config.toml": `base_url = "https://gateway.example/v1"`, "history.jsonl": "{}"} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	shell := Find("codex").Grant(sandbox.Shell{}, config.Allow{})
	login := filepath.Join(dir, "auth.json")
	if !slices.Equal(shell.Copy, []string{login, filepath.Join(dir, "config.toml")}) || !slices.Equal(shell.Logins, []string{login}) {
		t.Errorf("it gets %q, and writes back %q", shell.Copy, shell.Logins)
	}
	if !slices.Contains(shell.Provider, "https://gateway.example/v1") || slices.Contains(shell.Provider, "api.anthropic.com") {
		t.Errorf("it may reach %q", shell.Provider)
	}
	foreign := func(entry string) bool { return strings.HasPrefix(entry, "ANTHROPIC_") }
	if !slices.Contains(shell.Env, "OPENAI_API_KEY=made-up") || slices.ContainsFunc(shell.Env, foreign) {
		t.Error("it must get its own provider's key, and no other")
	}
}
