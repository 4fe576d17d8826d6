// Package config reads a team's settings from the person's checkout: team.yaml,
// roles, skills and rules. Anything that it cannot take at its word is a
// finding with a file, a line and a remedy; nothing is skipped in silence.
package config

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/robfig/cron/v3"

	"baton/ledger"
	"baton/schema"
)

// Team is team.yaml, with its defaults filled in.
type Team struct {
	Model       Model             `yaml:",inline"`
	Checks      []Check           `yaml:"checks"`
	Teammates   []Teammate        `yaml:"teammates"`
	Copy        []string          `yaml:"copy"`
	Setup       string            `yaml:"setup"`
	Into        string            `yaml:"into"`
	Land        string            `yaml:"land" oneof:"commit branch"`
	OnApproved  string            `yaml:"on_approved"`
	Notify      string            `yaml:"notify"`
	Settle      time.Duration     `yaml:"settle"`
	Lease       time.Duration     `yaml:"lease"`
	Sandbox     string            `yaml:"sandbox" oneof:"auto require off"`
	Allow       Allow             `yaml:"allow"`
	Search      string            `yaml:"search"`
	MCP         map[string]string `yaml:"mcp"`
	Transcripts string            `yaml:"transcripts" oneof:"local share"`
	Triggers    []Trigger         `yaml:"triggers"`
	Listen      string            `yaml:"listen"`
	Limits      Limits            `yaml:"limits"`

	root string
}

// Model says which model to use, where and how. A teammate's overrides the team's.
type Model struct {
	Name    string `yaml:"model"`
	Hosts   []Host `yaml:"hosts"`
	Context int    `yaml:"context"`
	Actions string `yaml:"actions" oneof:"tools schema"`
	Think   *bool  `yaml:"think"`
}

// Host is a server of models. It may be written as its URL alone.
type Host struct {
	URL    string `yaml:"url"`
	API    string `yaml:"api" oneof:"ollama openai"`
	KeyEnv string `yaml:"key_env"`
	Slots  int    `yaml:"slots"`
}

// Check is a command that must pass. It may be written as the command alone.
type Check struct {
	Run string `yaml:"run"`
	At  string `yaml:"at" oneof:"submit landing"`
}

// Teammate is one entry of the roster. It may be written as its role alone.
type Teammate struct {
	Role     string `yaml:"role"`
	Name     string `yaml:"name"`
	Count    int    `yaml:"count"`
	Model    Model  `yaml:",inline"`
	Agent    string `yaml:"agent"`
	Protocol string `yaml:"protocol" oneof:"acp stdin"`
	Allow    Allow  `yaml:"allow"`
	Line     int    `yaml:"-"`
}

// Allow opens holes in the sandbox, and in fetch's guard.
type Allow struct {
	Write []string `yaml:"write"`
	Read  []string `yaml:"read"`
	Env   []string `yaml:"env"`
	Fetch []string `yaml:"fetch"`
}

// Trigger adds a task or publishes a message, on a schedule or a webhook.
type Trigger struct {
	Cron      string `yaml:"cron"`
	Webhook   string `yaml:"webhook" oneof:"github slack"`
	SecretEnv string `yaml:"secret_env"`
	Event     string `yaml:"event"`
	Task      string `yaml:"task"`
	Role      string `yaml:"role"`
	Publish   string `yaml:"publish"`
	Text      string `yaml:"text"`
	Line      int    `yaml:"-"`
}

// Limits bound every loop. For tokens, time and a run's tasks, 0 is no limit.
type Limits struct {
	Task struct {
		Attempts int `yaml:"attempts"`
		Turns    int `yaml:"turns"`
		Tokens   int `yaml:"tokens"`
	} `yaml:"task"`
	Run struct {
		Tokens   int           `yaml:"tokens"`
		Time     time.Duration `yaml:"time"`
		Tasks    int           `yaml:"tasks"`
		Depth    int           `yaml:"depth"`
		Replans  int           `yaml:"replans"`
		Restarts int           `yaml:"restarts"`
	} `yaml:"run"`
	Command struct {
		Time   time.Duration `yaml:"time"`
		Output int           `yaml:"output"`
	} `yaml:"command"`
	Model struct {
		Silence time.Duration `yaml:"silence"`
		Retries int           `yaml:"retries"`
	} `yaml:"model"`
	Mail struct {
		Replies int `yaml:"replies"`
	} `yaml:"mail"`
	Flow struct {
		Tasks    int `yaml:"tasks"`
		Parallel int `yaml:"parallel"`
		Steps    int `yaml:"steps"`
	} `yaml:"flow"`
}

const teamFile = ".baton/team.yaml"

func defaults(root string) *Team {
	t := &Team{root: root, Land: "commit", Settle: 2 * time.Second, Lease: 30 * time.Minute, Sandbox: "auto", Listen: "127.0.0.1:8377"}
	l := &t.Limits
	l.Task.Attempts, l.Task.Turns, l.Task.Tokens = 3, 40, 2_000_000
	l.Run.Tasks, l.Run.Depth, l.Run.Replans, l.Run.Restarts = 64, 3, 2, 5
	l.Command.Time, l.Command.Output = 10*time.Minute, 16<<20
	l.Model.Silence, l.Model.Retries = 30*time.Minute, 7
	l.Mail.Replies = 6
	l.Flow.Tasks, l.Flow.Parallel, l.Flow.Steps = 128, 32, 1_000_000
	return t
}

// Load reads team.yaml under root. The team is usable even with findings.
func Load(root string) (*Team, []ledger.Finding) {
	t, r := defaults(root), &reader{file: teamFile}
	raw, err := os.ReadFile(filepath.Join(root, teamFile))
	if errors.Is(err, fs.ErrNotExist) {
		if _, err := os.Stat(filepath.Join(root, ".baton/team.yml")); err == nil {
			r.file = ".baton/team.yml"
			r.fail(1, "rename it to team.yaml", "baton does not read this file")
		}
		return t, r.findings
	}
	if text, ok := r.text(raw, err); ok && r.decode(text, t) {
		t.validate(r)
	}
	return t, r.findings
}

func (t *Team) validate(r *reader) {
	if t.Limits.Task.Attempts < 1 || t.Limits.Task.Turns < 1 || t.Limits.Command.Time <= 0 || t.Limits.Model.Silence <= 0 || t.Limits.Flow.Parallel < 1 {
		r.fail(r.lines["limits"], "give at least 1", "attempts, turns, parallel, and the time for a command or a model cannot be 0")
	}
	for _, path := range t.Copy {
		if !filepath.IsLocal(path) {
			r.fail(r.lines["copy"], "give a path inside the repository", "cannot copy %q", path)
		}
	}
	if slices.ContainsFunc(t.Checks, func(c Check) bool { return strings.TrimSpace(c.Run) == "" }) {
		r.fail(r.lines["checks"], "give its command", "a check is empty")
	}
	hosts := func(line int, hosts []Host) {
		for _, h := range hosts {
			if u, err := url.Parse(h.URL); err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
				r.fail(line, "write it as http://host:port", "%q is not a URL", h.URL)
			}
		}
	}
	hosts(r.lines["hosts"], t.Model.Hosts)
	seen := map[string]bool{}
	for _, m := range t.Roster(0) {
		hosts(m.Line, m.Model.Hosts)
		if err := CheckName(m.Name); err != nil || m.Name == schema.Human {
			r.fail(m.Line, "use letters, digits and dashes", "%q cannot be a teammate's name", m.Name)
		} else if seen[m.Name] {
			r.fail(m.Line, "give each a name of its own", "two teammates are called %s", m.Name)
		}
		seen[m.Name] = true
	}
	for _, tr := range t.Triggers {
		switch _, err := cron.ParseStandard(tr.Cron); {
		case (tr.Cron == "") == (tr.Webhook == ""):
			r.fail(tr.Line, "give cron or webhook", "a trigger needs one source")
		case (tr.Task == "") == (tr.Publish == ""):
			r.fail(tr.Line, "give task or publish", "a trigger needs one thing to do")
		case tr.Cron != "" && err != nil:
			r.fail(tr.Line, `write five fields, as in "0 9 * * 1-5", or "@every 1h"`, "%q is not a schedule (%v)", tr.Cron, err)
		case tr.Webhook != "" && tr.SecretEnv == "":
			r.fail(tr.Line, "name the variable that holds it in secret_env", "a webhook needs a signing secret")
		}
	}
}

// CheckName refuses what cannot be a member's name.
func CheckName(name string) error {
	odd := strings.ContainsFunc(name, func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("-_.", r)
	})
	if odd || name == "" || len(name) > 64 || strings.Trim(name, "-_.") != name || name == schema.Baton || name == schema.Checks || name == "all" {
		return schema.Refuse(schema.BadInput, `use letters, digits and dashes, and not "baton", "checks" or "all"`, "%q cannot be a member's name", name)
	}
	return nil
}

// Roster lists the teammates one by one. If workers is above 0, that is how
// many coders there are.
func (t *Team) Roster(workers int) (roster []Teammate) {
	entries := t.Teammates
	if len(entries) == 0 {
		entries = []Teammate{{Role: schema.Coder}, {Role: schema.Reviewer}}
	}
	numbered, coders := map[string]int{}, 0
	add := func(m Teammate) {
		if m.Role == schema.Coder {
			if coders++; workers > 0 && coders > workers {
				return
			}
		}
		if stem := cmp.Or(m.Name, m.Role); m.Name == "" || m.Count > 1 {
			numbered[stem]++
			m.Name = fmt.Sprint(stem, "-", numbered[stem])
		}
		roster = append(roster, m)
	}
	for _, m := range entries {
		m.Role, m.Name = strings.ToLower(cmp.Or(m.Role, schema.Coder)), strings.ToLower(m.Name)
		for range min(max(m.Count, 1), 256) {
			add(m)
		}
	}
	for coders < workers {
		add(t.Template(schema.Coder))
	}
	return roster
}

// Template returns the entry that a further teammate in a role is made from.
func (t *Team) Template(role string) Teammate {
	for _, m := range t.Teammates {
		if m.Name == "" && strings.EqualFold(cmp.Or(m.Role, schema.Coder), role) {
			m.Role, m.Count = role, 0
			return m
		}
	}
	return Teammate{Role: role}
}

// Over returns m with what it leaves open taken from base.
func (m Model) Over(base Model) Model {
	if len(m.Hosts) == 0 {
		m.Hosts = base.Hosts
	}
	m.Name, m.Context = cmp.Or(m.Name, base.Name), cmp.Or(m.Context, base.Context)
	m.Actions, m.Think = cmp.Or(m.Actions, base.Actions), cmp.Or(m.Think, base.Think)
	return m
}

// Fatal returns the first finding that stops a run, as a refusal, or nil.
func Fatal(findings []ledger.Finding) error {
	for _, f := range findings {
		if f.Fatal {
			return schema.Refuse(schema.BadInput, f.Fix, "%s:%d: %s", f.File, f.Line, f.What)
		}
	}
	return nil
}

// reader gathers the findings in one file.
type reader struct {
	file     string
	lenient  bool           // it is another tool's file, with keys of its own
	lines    map[string]int // of each top-level key
	findings []ledger.Finding
}

func (r *reader) fail(line int, fix, format string, args ...any) {
	r.findings = append(r.findings, ledger.Finding{File: r.file, Line: max(line, 1), What: fmt.Sprintf(format, args...), Fix: fix, Fatal: !r.lenient})
}

func (r *reader) text(raw []byte, err error) (string, bool) {
	if err != nil {
		r.fail(1, "make it readable, or remove it", "%v", err)
		return "", false
	}
	text, finding := ledger.Decode(raw)
	if finding != nil {
		r.fail(finding.Line, finding.Fix, "%s", finding.What)
	}
	return strings.ReplaceAll(text, "\r\n", "\n"), finding == nil
}
