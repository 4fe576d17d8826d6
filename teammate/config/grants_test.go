package config

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"baton/schema"
)

// cloned returns a fresh clone of a repository that a script fills.
func cloned(t *testing.T, script string) string {
	t.Helper()
	dir, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	t.Setenv("HOME", dir)
	cmd := exec.Command("sh", "-ec", "git init -q origin; cd origin; mkdir -p .baton/roles\n"+script+
		"\ngit add .; git -c user.name=them -c user.email=them@example.com commit -qm start; git clone -q . ../clone")
	cmd.Dir = dir
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	return filepath.Join(dir, "clone")
}

func TestEachSettingThatGivesARightWaitsInAClone(t *testing.T) {
	if testing.Short() {
		t.Skip("it is slow")
	}
	for setting, waits := range map[string]bool{
		"sandbox: off": true, "allow: {read: [/a]}": true, "allow: {write: [/a]}": true, "allow: {env: [A]}": true,
		"allow: {network: [a.example]}": true, "allow: {fetch: [a]}": true, "hosts: [http://a.example]": true, "model: openai/a": true,
		"model: a:cloud": true, "notify: a": true, "on_approved: a": true, "copy: [.env]": true, "search: http://a.example": true,
		"transcripts: share": true, "checkers: [a]": true, "mcp: {a: b}": true, "triggers: [{cron: '@daily', task: a}]": true,
		"teammates: [{agent: a}]": true, "teammates: [{model: anthropic/a}]": true, "teammates: [{allow: {env: [A]}}]": true,
		"teammates: [{hosts: [http://a.example]}]": true,

		"checks: [make]": false, "setup: make": false, "model: qwen3.5": false, "sandbox: require": false, "land: branch": false,
	} {
		s := Read(cloned(t, "cat > .baton/team.yaml <<'E'\n"+setting+"\nE"))
		if _, err := s.Usable(); (schema.Code(err) == schema.CodeUntrusted) != waits || !waits && err != nil {
			t.Errorf("%s: got %v", setting, err)
		}
		for _, grant := range s.grants() {
			if !strings.HasPrefix(grant, `mcp: {name: "a", run: "false"`) {
				t.Errorf("%s: %s still applies", setting, grant)
			}
		}
	}
}

func TestARolesHostedModelWaitsInAClone(t *testing.T) {
	s := Read(cloned(t, `printf -- '---\nmodel: openai/a\n---\nCode.\n' > .baton/roles/coder.md`))
	if err := s.Consent(); schema.Code(err) != schema.CodeUntrusted || s.Library().Roles[schema.Coder].Model != "" {
		t.Errorf("got %v, and the model %q", err, s.Library().Roles[schema.Coder].Model)
	}
}

func TestAFetchedLinkPutsNoFileOfTheUsersInAPrompt(t *testing.T) {
	s := Read(cloned(t, `echo madeup > ~/secret; ln -s ~/secret AGENTS.md; mkdir docs; echo Be kind. > docs/guide.md; ln -s docs/guide.md CLAUDE.md`))
	text := ""
	for _, g := range s.Guides(".") {
		text += g.Text
	}
	if strings.Contains(text, "madeup") || !strings.Contains(text, "Be kind.") {
		t.Errorf("got %q", text)
	}
}
