package teammate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"

	"baton/ledger"
	"baton/ledger/disk"
	"baton/schema"
	"baton/teammate/internal/agent"
	"baton/teammate/internal/flow"
	"baton/teammate/internal/model"
	"baton/teammate/internal/sandbox"
)

// Lint lists every problem in the ledger and the settings, and says how the file's order was read.
func (s *Seat) Lint() (findings []ledger.Finding, order string, err error) {
	lib := s.team.Library()
	findings = slices.Concat([]ledger.Finding{}, s.findings, lib.Findings)
	for _, name := range flow.Names(s.Ledger.Root) {
		_, err := flow.Load(s.Ledger.Root, name)
		findings = append(findings, placed(err)...)
	}
	view, err := s.Ledger.Read()
	if err == nil {
		err = view.Problem
	}
	if found := placed(err); found != nil || err != nil {
		if found != nil {
			err = nil
		}
		return append(findings, found...), "", err
	}
	return append(findings, view.Lint(lib.RoleNames(), s.memberNames())...), view.OrderRead(), nil
}

// placed returns the finding in a refusal that starts with a file and a line.
func placed(err error) []ledger.Finding {
	r, ok := errors.AsType[*schema.Refusal](err)
	if !ok {
		return nil
	}
	m := regexp.MustCompile(`^(.+?):(\d+)(?::\d+)?: (.*)`).FindStringSubmatch(r.Message)
	if m == nil {
		return nil
	}
	line, _ := strconv.Atoi(m[2])
	return []ledger.Finding{{File: m[1], Line: line, What: m[3], Fix: r.Remedy, Fatal: true}}
}

// FlowSource returns the source of a flow.
func (s *Seat) FlowSource(name string) (string, error) {
	script, err := flow.Load(s.Ledger.Root, name)
	if err != nil {
		return "", err
	}
	return script.Source, nil
}

// Diagnosis is what [Seat.Doctor] found about one thing.
type Diagnosis struct {
	Topic  string `json:"topic"`
	Level  string `json:"level"` // ok, warn or fail
	Detail string `json:"detail"`
}

// Doctor checks all that a team depends on. Each finding comes with its remedy.
func (s *Seat) Doctor(ctx context.Context) (all []Diagnosis) {
	add := func(topic, level string, err error, fine string) {
		if err == nil {
			all = append(all, Diagnosis{topic, "ok", fine})
		} else {
			all = append(all, Diagnosis{topic, level, err.Error()})
		}
	}
	if s.Ledger.Repo == nil {
		add("git", "fail", errors.New("this is not a git repository; run git init, and make a first commit"), "")
	} else {
		branch, _, err := s.target("", false)
		add("git", "fail", cmp.Or(s.checkGit(), err), "work lands on "+branch)
	}
	findings, _, err := s.Lint()
	add("ledger", "fail", err, s.Ledger.Path)
	for _, f := range findings {
		add("settings", map[bool]string{true: "fail", false: "warn"}[f.Fatal], errors.New(f.String()), "")
	}
	lib := s.team.Library()
	if len(findings) == 0 {
		add("settings", "", nil, fmt.Sprintf("%d roles, %d skills, %d rules", len(lib.Roles), len(lib.Skills), len(lib.Rules)))
	}
	swaps, err := disk.CanSwap(filepath.Dir(s.Ledger.Path))
	if err != nil {
		err = fmt.Errorf("%w; make the ledger's folder writable, or free some space", err)
	} else if !swaps {
		err = errors.New("files cannot be exchanged here, so baton links and renames, and a save by rename in that instant can be lost; keep the ledger on a local disk")
	}
	add("file system", "warn", err, "files can be exchanged, so no save is lost")
	add("sandbox", map[bool]string{true: "fail", false: "warn"}[s.team.Sandbox == "require"], s.trySandbox(ctx), "commands are confined by "+sandbox.Name)

	seen := map[string]bool{}
	for _, m := range s.team.Roster(0) {
		settings := s.modelFor(lib, m)
		if key := fmt.Sprint(m.Agent, settings.Name, settings.Hosts); seen[key] {
			continue
		} else if seen[key] = true; m.Agent != "" {
			add("agent", "fail", findAgent(agent.Find(m.Agent).Command), agent.Find(m.Agent).Command)
			continue
		}
		client, err := s.openModel(ctx, settings)
		local := len(settings.Hosts) == 0 && os.Getenv("OLLAMA_HOST") == ""
		switch _, missing := exec.LookPath("ollama"); {
		case err == nil:
			add("model", "", nil, fmt.Sprintf("%s, with a context of %d tokens", client.Name, client.Window))
		case !errors.Is(err, model.ErrOutage):
			add("model", "fail", err, "")
		case local && missing == nil:
			add("ollama", "warn", errors.New("it is installed but not running, so the model was not checked; baton run starts it, or run ollama serve"), "")
		case local:
			add("ollama", "fail", errors.New("it is not installed; get it from https://ollama.com/download, or point OLLAMA_HOST at a server"), "")
		default:
			add("ollama", "fail", fmt.Errorf("%w; start the server, or correct OLLAMA_HOST or hosts", err), "")
		}
	}
	return all
}

// trySandbox has a real command write where it may, and where it may not.
func (s *Seat) trySandbox(ctx context.Context) error {
	if err := s.unconfined(); err != nil {
		return fmt.Errorf("commands are not confined: %w; run the team in a container, or on a system that has %s", err, sandbox.Name)
	}
	dir, err := os.MkdirTemp("", "baton-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	result, err := s.shell(ctx, s.policy("", false), dir, `: > "$TMPDIR/inside" && ! (: > outside)`, "")
	if err == nil && result.Fault != "" {
		err = fmt.Errorf("a test command was not confined as it should be; check allow.write in team.yaml: %s", tail(result.Output, 300))
	}
	return err
}
