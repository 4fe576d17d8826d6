package config

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"
)

// load returns the first finding in a team.yaml, or else a few of its settings.
func load(t *testing.T, text string) string {
	t.Helper()
	root := t.TempDir()
	if err := os.Mkdir(filepath.Join(root, ".baton"), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(filepath.Join(root, teamFile), []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
	team, findings := Load(root)
	findings = append(findings, team.Library().Findings...)
	if len(findings) > 0 {
		return findings[0].String()
	}
	return fmt.Sprint(team.Model.Name, team.Checks, len(team.Roster(0)), team.Limits.Run.Time)
}

func TestSettingsAsPeopleTypeThem(t *testing.T) {
	const clean = "model: qwen\nchecks:\n  - \"go vet\"\nteammates:\n  - {role: coder, count: 3}\nlimits:\n  run:\n    time: 8h\n"
	swap := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(clean) }
	const want = "qwen[{go vet }] 3 8h0m0s"
	for name, text := range map[string]string{
		"clean":              clean,
		"CRLF":               swap("\n", "\r\n"),
		"CR":                 swap("\n", "\r"),
		"byte order mark":    "\ufeff" + clean,
		"UTF-16":             "\xff\xfe" + strings.Join(strings.Split(clean, ""), "\x00") + "\x00",
		"capitals":           swap("model", "Model", "coder", "CODER"),
		"a value for a list": swap("\n  - \"go vet\"", " go vet"),
		"document mark":      "---\n" + clean,
	} {
		if got := load(t, text); got != want {
			t.Errorf("%s, %q:\ngot  %s\nwant %s", name, text, got, want)
		}
	}
}

func TestBadSettingsNameTheirLine(t *testing.T) {
	for text, want := range map[string]string{
		"\nmodle: x":                                   `:2: there is no setting "modle"; did you mean model?`,
		"model: a\nmodel: b":                           ":2: model is set twice",
		"teammates:\n  - {role: codr}":                 `:2: there is no role "codr"; did you mean coder?`,
		"teammates: [{name: a}, {name: a}]":            ":1: two teammates are called a",
		"limits:\n  run: {time: 8}":                    `:2: time cannot be "8"; give a time such as`,
		"limits: {run: {tokens: 2,000}}":               `:1: there is no setting "000"`,
		"sandbox: required":                            "did you mean require?",
		"\n\ntriggers: {cron: daily, task: Go}":        `:3: "daily" is not a schedule`,
		"copy: ../secrets":                             "inside the repository",
		"checks:\n\t- go vet":                          ":2: this is not YAML: the line is indented with a tab",
		"limits:\n  run:\n  \ttime: 8h":                ":3: this is not YAML: the line is indented with a tab",
		"```yaml\nmodel: a\n```":                       ":1: this is not YAML: the line is a Markdown code fence",
		"model：qwen":                                   ":1: YAML takes a full-width colon as text",
		"model: a\nsetup：make\nland: branch":           ":2: this line has a full-width colon",
		"checks:\n  - run：go vet":                      ":2: YAML takes a full-width colon as text",
		"limits:\n\u00a0\u00a0run: {}":                 ":2: YAML takes a no-break or full-width space as text",
		"\nsetup: npm\u00a0ci":                         ":2: YAML takes a no-break or full-width space as text",
		"checks:\n  - “go vet”":                        ":2: YAML takes a curly quote as text",
		"\nchecks: [go vet，go test]":                   ":2: YAML takes a full-width comma as text",
		"\nchecks: [\"a\"，\"b\"]":                      ":2: this line has a full-width comma",
		"model: a\n---\n[":                             "this is not YAML",
		"prices: &a [*a]":                              ":1: prices cannot hold a list inside a list",
		"teammates:\n  - {count: 1000000000}":          ":2: count cannot be 1000000000; give at most 256",
		"teammates: [&a {count: 256}, *a, *a, *a, *a]": ":1: a team cannot have 1280 teammates",
		"model: a\n  b: [":                             ":2: this is not YAML",
		"\n# \xc4\xe3\xba\xc3":                         ":2: this is neither UTF-8 nor UTF-16",
	} {
		if got := load(t, text); !strings.Contains(got, want) {
			t.Errorf("%q:\ngot  %s\nwant %s", text, got, want)
		}
	}
}

func TestValidYAMLIsReadAsWritten(t *testing.T) {
	for text, want := range map[string]string{
		`checks: ["grep -q 你好，世界 f"]`:                          "grep -q 你好，世界 f",
		`checks: [grep -q 你好，世界 f]`:                            "grep -q 你好，世界 f",
		`checks: ["echo “a”：b"]`:                               "echo “a”：b",
		`checks: '“a”'`:                                        "“a”",
		"checks: grep -q a，b “c” f":                            "grep -q a，b “c” f",
		"checks: 'grep a\u00a0b f'":                            "grep a\u00a0b f",
		"checks:\n  - |\n    cat <<E\n    \tx：\u00a0\n    E\n": "cat <<E\n\tx：\u00a0\nE\n",
	} {
		if got := load(t, text); !strings.HasPrefix(got, "[{"+want+" }]") {
			t.Errorf("%q:\ngot  %q\nwant %q", text, got, want)
		}
	}
}

func TestFrontMatterIsReadAsWritten(t *testing.T) {
	for _, c := range []struct{ file, front, want string }{
		{".baton/roles/a.md", "description: “Quoted”，and\u00a0more", "“Quoted”，and\u00a0more"},
		{".baton/roles/a.md", "description: |\n  one\n  ---\n  two", "one\n---\ntwo\n"},
		{".claude/agents/a.md", "description: Writes # note: a comment", "Writes"},
		{".claude/agents/a.md", "description: Use when: asked", "Use when: asked"},
	} {
		root := t.TempDir()
		files := fstest.MapFS{c.file: {Data: []byte("---\n" + c.front + "\n---\nYou write.\n")}}
		if err := os.CopyFS(root, files); err != nil {
			t.Fatal(err)
		}
		lib := defaults(root).Library()
		if role := lib.Roles["a"]; role.Description != c.want || role.Prompt != "You write." {
			t.Errorf("%q: got %q and %q, with %v", c.front, role.Description, role.Prompt, lib.Findings)
		}
	}
}
