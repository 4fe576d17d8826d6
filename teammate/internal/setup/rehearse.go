package setup

// This file holds the doctor's rehearsal: setup and each check, once, as a run would have them.

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"baton/ledger/disk"
	"baton/schema"
	"baton/teammate/internal/check"
	"baton/teammate/internal/config"
	"baton/teammate/internal/prose"
	"baton/teammate/internal/sandbox"
	"baton/teammate/internal/tool"
	"baton/teammate/internal/worktree"
)

const (
	stageName   = "_doctor" // no member can have this name
	shownOutput = 800       // bytes, from the end of what a failed command printed
)

// A rehearsal runs the team's commands in a worktree of its own, and leaves nothing in the journal.
type rehearsal struct {
	*doctor
	tip   string
	dir   string
	shell sandbox.Shell
}

func (d *doctor) rehearse(ctx context.Context, tip string) {
	team := d.site.Team
	if len(team.Checks) == 0 {
		d.say("checks", warn, "team.yaml has none, so only a task's own are run; add checks: [\"make test\"], with this project's command")
	}
	if len(team.Checks) == 0 && team.Setup == "" {
		return
	}
	release := disk.TryLock(d.site.Home.LockPath(stageName))
	if release == nil {
		d.say("checks", warn, "they were not tried, since another baton doctor is trying them; wait for it")
		return
	}
	defer release()
	defer d.strike()
	fittings := d.site.Fittings(schema.Baton)
	fittings.Setup = ""
	fittings.Shell = check.Veiled(d.site, fittings.Shell)
	tree, err := d.site.Home.Prepare(ctx, stageName, worktree.Order{Commit: tip, Spotless: true}, fittings)
	if err != nil {
		d.say("worktrees", fail, "%v", err)
		return
	}
	r := rehearsal{doctor: d, tip: tip, dir: tree.Root, shell: tree.Shell(fittings.Shell)}
	r.play(ctx)
}

// strike removes the rehearsal's worktree.
func (d *doctor) strike() {
	if tree := d.site.Home.Find(stageName); tree != nil {
		d.site.Warn(d.site.Home.Remove(tree))
	}
}

func (r rehearsal) play(ctx context.Context) {
	team := r.site.Team
	ready := team.Setup == "" || r.try(ctx, "setup", team.Setup)
	r.shell.Offline = r.someAuthorIsOffline()
	for _, check := range team.Checks {
		switch {
		case ready:
			r.try(ctx, "check", check.Run)
		case r.findProgram(ctx, check.Run):
			r.say("check", warn, "`%s` was not tried; mend setup first", check.Run)
		}
	}
}

func (d *doctor) someAuthorIsOffline() bool {
	roles := d.site.Team.Library().Roles
	return slices.ContainsFunc(d.site.Team.Roster(0), func(m config.Teammate) bool {
		return roles[m.Role].Offline && roles[m.Role].Can(tool.Submit)
	})
}

// try runs a command, says how it went, and reports whether it passed.
func (r rehearsal) try(ctx context.Context, topic, command string) bool {
	began := time.Now()
	result, err := r.shell.Run(ctx, r.dir, command, "")
	if err != nil {
		r.say(topic, fail, "`%s` could not be run: %v", command, err)
		return false
	}
	if result.Fault == "" {
		r.say(topic, ok, "`%s` passed in %.1f s", command, time.Since(began).Seconds())
		return true
	}
	causes := append(r.leftBehind(result.Output), r.shell.Explain(command, result))
	advice := strings.TrimSpace(strings.Join(causes, "\n"))
	if advice == "" {
		advice = fmt.Sprintf("If it fails by hand too, mend that and commit, or change %s in team.yaml.", settingOf(topic))
	}
	r.say(topic, fail, "`%s` failed on commit %.7s (%s)\n%s%s", command, r.tip, result.Fault, quoted(result.Output), advice)
	return false
}

func settingOf(topic string) string {
	if topic == "check" {
		return "checks"
	}
	return topic
}

// quoted returns the end of a command's output, set off from the doctor's own words.
func quoted(output string) (text string) {
	for line := range strings.Lines(prose.Tail(schema.Printable(schema.Mask(output)), shownOutput)) {
		text += "| " + strings.TrimRight(line, "\n") + "\n"
	}
	return text
}

// leftBehind names the files of the person's checkout that the output speaks of, and that no worktree has.
func (r rehearsal) leftBehind(output string) (causes []string) {
	repo := r.site.Ledger.Repo
	others := []string{"ls-files", "-z", "--others", "--exclude-standard", "--directory"}
	untracked, _ := repo.List(others...) // a hint can be done without
	ignored, _ := repo.List(append(others, "--ignored")...)
	for _, entry := range slices.Concat(untracked, ignored) {
		name := strings.TrimSuffix(entry, "/")
		mention := regexp.MustCompile(`(^|[^\w.-])` + regexp.QuoteMeta(strings.ToValidUTF8(name, "")) + `($|[^\w.-]|\.(\s|$))`)
		isPath := strings.ContainsAny(name, "./_") || strings.Contains(output, entry) && name != entry // and not just a word
		if !isPath || !mention.MatchString(output) || disk.Exists(filepath.Join(r.dir, name)) {
			continue
		}
		causes = append(causes, fmt.Sprintf("%s is in your checkout, and not in a worktree: %s.", name, r.cureFor(name, slices.Contains(ignored, entry))))
	}
	return causes
}

func (r rehearsal) cureFor(name string, ignored bool) string {
	info, err := os.Stat(filepath.Join(r.site.Ledger.Root, name))
	switch {
	case err == nil && info.IsDir() && ignored:
		return "have `setup:` make it, or put `copy: [" + name + "]` in team.yaml"
	case ignored:
		return "put `copy: [" + name + "]` in team.yaml"
	}
	return "commit it"
}
