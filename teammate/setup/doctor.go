package setup

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"

	"baton/ledger/disk"
	"baton/teammate/agent"
	"baton/teammate/config"
	"baton/teammate/model"
	"baton/teammate/sandbox"
	"baton/teammate/tasks"
	"baton/teammate/workspace"
)

// The levels of a [Diagnosis].
const (
	ok   = "ok"
	warn = "warn"
	fail = "fail"
)

// Diagnosis is what the doctor found about one thing.
type Diagnosis struct {
	Topic  string `json:"topic"`
	Level  string `json:"level"` // ok, warn or fail
	Detail string `json:"detail"`
}

// A doctor gathers diagnoses of a site.
type doctor struct {
	service  *tasks.Service
	found    []Diagnosis
	programs map[string]bool // whether each that was looked for is there
}

// Doctor checks all that a team depends on. Each finding comes with its remedy.
func Doctor(ctx context.Context, s *tasks.Service) []Diagnosis {
	d := &doctor{service: s, programs: map[string]bool{}}
	tip := d.git(ctx)
	d.settings(ctx)
	d.fileSystem()
	roomy := d.folders()
	canRun := d.sandbox()
	if tip != "" {
		d.signing(ctx, tip)
	}
	if !d.trust() {
		return d.found
	}
	if tip != "" && roomy && canRun && config.Fatal(s.Team.Findings) == nil {
		d.rehearse(ctx, tip)
	}
	d.unrehearsed(ctx)
	d.brains(ctx)
	return d.found
}

func (d *doctor) say(topic, level, format string, args ...any) {
	d.found = append(d.found, Diagnosis{Topic: topic, Level: level, Detail: fmt.Sprintf(format, args...)})
}

// judge says err at a level, or if there is none, that all is fine.
func (d *doctor) judge(topic, level string, err error, fine string) {
	if err != nil {
		d.say(topic, level, "%v", err)
	} else {
		d.say(topic, ok, "%s", fine)
	}
}

// git returns the commit that work would start from, or "".
func (d *doctor) git(ctx context.Context) (tip string) {
	if d.service.Ledger.Repo == nil {
		d.say("git", fail, "this is not a git repository; run git init, and make a first commit")
		return ""
	}
	if err := workspace.CheckGit(ctx, d.service.Ledger.Repo); err != nil {
		d.say("git", fail, "%v", err)
		return ""
	}
	target, err := d.service.Target(ctx, "")
	d.judge("git", fail, err, "work lands on "+target.Branch)
	return target.Tip
}

func (d *doctor) settings(ctx context.Context) {
	findings, _, err := Lint(ctx, d.service)
	d.judge("ledger", fail, err, d.service.Ledger.Path)
	for _, f := range findings {
		level := warn
		if f.Fatal {
			level = fail
		}
		d.say("settings", level, "%s", f)
	}
	if len(findings) == 0 {
		lib := d.service.Team.Library()
		d.say("settings", ok, "%d roles, %d skills, %d rules", len(lib.Roles), len(lib.Skills), len(lib.Rules))
	}
}

func (d *doctor) fileSystem() {
	const topic = "file system"
	switch swaps, err := disk.CanSwap(filepath.Dir(d.service.Ledger.Path)); {
	case err != nil:
		d.say(topic, warn, "%v; make the ledger's folder writable, or free some space", err)
	case !swaps:
		d.say(topic, warn, "files cannot be exchanged here, so baton links and renames, "+
			"and a save by rename in that instant can be lost; keep the ledger on a local disk")
	default:
		d.say(topic, ok, "files can be exchanged, so no save is lost")
	}
}

// sandbox reports whether commands can run.
func (d *doctor) sandbox() bool {
	policy := d.service.Team.Policy()
	if err := policy.Usable(); err != nil {
		d.say("sandbox", fail, "%v", err)
		return false
	}
	if err := policy.Unconfined(); err != nil {
		d.say("sandbox", warn, "commands are not confined: %v", err)
		return true
	}
	d.say("sandbox", ok, "commands are confined by %s: a test command could not read or write outside the sandbox", policy.Mechanism())
	for _, gap := range sandbox.Gaps() {
		d.say("sandbox", warn, "%s", gap)
	}
	return true
}

// brains checks each model and agent of the roster, once.
func (d *doctor) brains(ctx context.Context) {
	team := d.service.Team
	lib := team.Library()
	seen := map[string]bool{}
	for _, m := range team.Roster(0) {
		settings := team.ModelFor(lib, m)
		key := fmt.Sprint(m.Agent, settings.Name, settings.Hosts)
		if seen[key] {
			continue
		}
		seen[key] = true
		if m.Agent == "" {
			d.model(ctx, settings)
			continue
		}
		preset := agent.Find(m.Agent)
		d.judge("agent", fail, preset.Installed(), preset.Command)
	}
}

func (d *doctor) model(ctx context.Context, settings config.Model) {
	client, err := model.Open(ctx, settings, d.service.Team.Limits, d.service.Ledger.LockDir())
	_, missing := exec.LookPath("ollama")
	switch {
	case err == nil && client.Warning != nil:
		d.say("model", fail, "%v", client.Warning)
	case err == nil:
		d.say("model", ok, "%s, with a context of %d tokens", client.Name, client.Window)
	case !errors.Is(err, model.ErrOutage), model.Hosted(settings):
		d.say("model", fail, "%v", err)
	case !model.Local(settings):
		d.say("ollama", fail, "%v", err)
	case missing == nil:
		d.say("ollama", warn, "it is installed but not running, so the model was not checked; baton run starts it, or run ollama serve")
	default:
		d.say("ollama", fail, "it is not installed; get it from https://ollama.com/download, or point OLLAMA_HOST at a server")
	}
}

// trust reports whether the settings may be tried. Those that came through git could send a key anywhere.
func (d *doctor) trust() bool {
	err := d.service.Team.Consent()
	if err != nil {
		d.say("trust", fail, "%v\nUntil then, setup, the checks and the model are not tried.", err)
	}
	return err == nil
}
