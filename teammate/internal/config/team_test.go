package config

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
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
		"tabs":               swap("  ", "\t"),
		"full-width colons":  swap(": ", "：", ":\n", "：\n"),
		"no-break spaces":    swap(" ", "\u00a0"),
		"curly quotes":       swap(`"go vet"`, "“go vet”"),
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
		"\nmodle: x":                            `:2: there is no setting "modle"; did you mean model?`,
		"model: a\nmodel: b":                    ":2: model is set twice",
		"teammates:\n  - {role: codr}":          `:2: there is no role "codr"; did you mean coder?`,
		"teammates: [{name: a}, {name: a}]":     ":1: two teammates are called a",
		"limits:\n  run: {time: 8}":             `:2: time cannot be "8"; give a time such as`,
		"limits: {run: {tokens: 2,000}}":        `:1: there is no setting "000"`,
		"sandbox: required":                     "did you mean require?",
		"\n\ntriggers: {cron: daily, task: Go}": `:3: "daily" is not a schedule`,
		"copy: ../secrets":                      "inside the repository",
		"model: a\n  b: [":                      ":2: this is not YAML",
		"\n# \xc4\xe3\xba\xc3":                  ":2: this is neither UTF-8 nor UTF-16",
	} {
		if got := load(t, text); !strings.Contains(got, want) {
			t.Errorf("%q:\ngot  %s\nwant %s", text, got, want)
		}
	}
}
