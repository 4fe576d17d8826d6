//go:build unix

package sandbox

import (
	"strings"
	"testing"
	"time"
)

func TestExplainNamesCauseAndRemedy(t *testing.T) {
	inEachMode(t, func(m *machine) {
		m.Setenv("DATABASE_URL", "postgres://db")
		m.write("~/.netrc", "machine example.com password madeup")
		for command, want := range map[string]string{
			"no-such-tool --version":                   "no-such-tool was not found",
			"env no-such-tool":                         "no-such-tool was not found",
			".venv/bin/pytest":                         ".venv/bin/pytest was not found",
			"echo '401 Unauthorized'; false":           "allow: {read: [~/.netrc]}",
			`: "${DATABASE_URL:?}"`:                    "allow: {env: [DATABASE_URL]}",
			"echo 'Could not resolve host: x'; false":  `allow: {network: ["HOST:PORT"]}`,
			"echo 'want 4, got 5'; false":              "",
			"echo \"$PWD/x: Permission denied\"; ! :":  "",
			"cat /usr/no-such-file ~/no-such-file":     "",
			"echo \"$HOME: Permission denied\"; false": "",
			"no-such-tool; true":                       "",
		} {
			got := m.Explain(m.try(command))
			if !strings.Contains(got, want) || (want == "") != (got == "") {
				m.Errorf("%s: got %q, want %q", command, got, want)
			}
		}
		m.Env = []string{"DATABASE_URL"}
		if got := m.Explain(m.try(`echo "DATABASE_URL=${DATABASE_URL:?}"; false`)); got != "" {
			m.Errorf("nothing is kept from the command, and it is told %q", got)
		}
	})
}

func TestExplainKnowsTheTimeLimit(t *testing.T) {
	m := newMachine(t)
	m.Off = true
	m.Time = 10 * time.Millisecond
	m.refused("sleep 60", "limits: {command: {time:")
}
