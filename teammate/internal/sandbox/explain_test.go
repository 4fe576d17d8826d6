//go:build unix

package sandbox

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

// homely returns a shell with a worktree and a protected checkout, for a person with some credentials.
func homely(t *testing.T) Shell {
	survey() // before HOME changes
	root, _ := filepath.EvalSymlinks(t.TempDir())
	for _, name := range []string{"home/.npmrc", "home/.netrc", "home/.aws/config", "home/.cache/old/x", "tree/x", "checkout/x"} {
		path := filepath.Join(root, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, nil, 0o644); err != nil {
			t.Fatal(err)
		}
	}
	t.Setenv("HOME", root+"/home")
	t.Setenv("DATABASE_URL", "postgres://db")
	return Shell{Policy: Policy{Own: root + "/tree", Protect: []string{root + "/checkout"}}, Time: time.Minute}
}

func explained(t *testing.T, s Shell, command string) string {
	t.Helper()
	result, err := s.Run(t.Context(), s.Own, command, "")
	if err != nil {
		t.Fatal(err)
	}
	return s.Explain(command, result)
}

func TestExplainNamesCauseAndCure(t *testing.T) {
	if err := Available(); err != nil {
		t.Skip(err)
	}
	s := homely(t)
	for command, want := range map[string]string{
		"no-such-tool --version":                  "no-such-tool was not found",
		"env no-such-tool":                        "no-such-tool was not found",
		".venv/bin/pytest":                        ".venv/bin/pytest was not found",
		"cat ~/.aws/config":                       "allow: {read: [~/.aws]}",
		": npm; false":                            "allow: {read: [~/.npmrc]}",
		"echo '401 Unauthorized'; false":          "allow: {read: [~/.netrc]}",
		"echo > ~/.cache/old/y":                   ": put `allow: {write: [~/.cache/old]}`",
		"mkdir ~/.cache/new":                      "make ~/.cache/new, and put `allow: {write: [~/.cache/new]}`",
		`touch "$(dirname "$PWD")/checkout/y"`:    "which no setting opens",
		`: "${DATABASE_URL:?}"`:                   "allow: {env: [DATABASE_URL]}",
		"echo 'Could not resolve host: x'; false": "The network could not be reached",
		"echo 'want 4, got 5'; false":             "",
		"echo \"$PWD/x: Permission denied\"; ! :": "",
		"no-such-tool; : npm":                     "",
	} {
		got := explained(t, s, command)
		if !strings.Contains(got, want) || (want == "") != (got == "") {
			t.Errorf("%s: got %q, want %q", command, got, want)
		}
	}
}

func TestTheCureThatExplainGivesWorks(t *testing.T) {
	s := homely(t)
	s.Reveal = []string{"~/.aws", "~/.npmrc"}
	s.Write = []string{"~/.cache/old"}
	s.Env = []string{"DATABASE_URL"}
	const command = `cat ~/.aws/config ~/.npmrc && echo > ~/.cache/old/y && : "${DATABASE_URL:?}" npm`
	if result, err := s.Run(t.Context(), s.Own, command, ""); err != nil || result.Fault != "" {
		t.Fatal(result, err)
	}
	if got := explained(t, s, command+"; echo DATABASE_URL; false"); got != "" {
		t.Errorf("nothing is kept from it, and it is told %q", got)
	}
}

func TestExplainKnowsTheTimeLimit(t *testing.T) {
	s := homely(t)
	s.Time = 10 * time.Millisecond
	if got := explained(t, s, "sleep 60"); !strings.Contains(got, "limits: {command: {time:") {
		t.Errorf("got %q", got)
	}
}

func TestARegistryIsPassedOnWithoutALogin(t *testing.T) {
	t.Setenv("PIP_INDEX_URL", "https://packages.example/simple")
	t.Setenv("UV_INDEX", "https://me:secret@packages.example/simple")
	env := toolVariables("/private")
	if !slices.Contains(env, "PIP_INDEX_URL=https://packages.example/simple") || strings.Contains(strings.Join(env, " "), "secret") {
		t.Errorf("got %q", env)
	}
}

func TestAMovedCredentialIsHiddenToo(t *testing.T) {
	if err := Available(); err != nil {
		t.Skip(err)
	}
	s := homely(t)
	t.Setenv("CODEX_HOME", os.Getenv("HOME")+"/.cache/old")
	if got := explained(t, s, "cat ~/.cache/old/x"); !strings.Contains(got, "allow: {read: [~/.cache/old]}") {
		t.Errorf("got %q", got)
	}
}
