package setup

// This file holds the doctor's rehearsal: setup, each check and the person's hooks, once, as a run would have them.

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"baton/ledger/git"
	"baton/schema"
	"baton/teammate/check"
	"baton/teammate/mergequeue"
	"baton/teammate/prose"
	"baton/teammate/tasks"
	"baton/teammate/tool"
)

// shownOutput is how many bytes are shown, from the end of what a failed command printed.
const shownOutput = 800

// A rehearsal tries the team's commands on the commit that work would start from.
type rehearsal struct {
	*doctor
	stage *check.Rehearsal
	hooks git.Hooks
	tip   string
}

// A cue is one command of a rehearsal.
type cue struct {
	topic, name string
	run         func() (check.Tried, error)
	remedy      string // what to do if the machine is not the cause
}

func (d *doctor) rehearse(ctx context.Context, tip string) {
	team := d.service.Team
	if len(team.Checks) == 0 {
		d.say("checks", warn, "team.yaml has none, so only a task's own are run; add checks: [\"make test\"], with this project's command")
	}
	r := &rehearsal{doctor: d, hooks: d.service.Ledger.Repo.Hooks(ctx), tip: tip}
	cues := r.cues(ctx)
	if len(cues) == 0 && team.Setup == "" {
		return
	}
	stage, err := d.service.Checks(tasks.Baton, nil).Rehearse(ctx, tip, d.leastAllowedAuthor())
	if err != nil {
		d.say("checks", fail, "they were not tried: %v", err)
		return
	}
	defer stage.End()
	r.stage = stage
	if !r.setUp(ctx) {
		r.passOver(ctx)
		return
	}
	for _, c := range cues {
		r.play(ctx, c)
	}
}

// leastAllowedAuthor returns the role of an author who has no network, if there is one.
func (d *doctor) leastAllowedAuthor() schema.Role {
	roles := d.service.Team.Library().Roles
	for _, m := range d.service.Team.Roster(0) {
		if role := roles[m.Role]; role.Offline && role.Can(tool.Submit) {
			return role
		}
	}
	return schema.Role{}
}

func (r *rehearsal) cues(ctx context.Context) (all []cue) {
	for _, command := range r.service.Team.Commands() {
		all = append(all, cue{
			topic:  "check",
			name:   "`" + command + "`",
			run:    func() (check.Tried, error) { return r.stage.Check(ctx, command) },
			remedy: "If it fails by hand too, mend that and commit, or change checks in team.yaml.",
		})
	}
	if r.hooks.Find(git.PreCommit) != "" {
		all = append(all, cue{
			topic:  "hook",
			name:   git.PreCommit,
			run:    func() (check.Tried, error) { return r.stage.PreCommit(ctx, r.hooks) },
			remedy: "It runs at each submit. Here nothing was staged; if that is not the cause, mend the hook, or have `setup:` install what it needs.",
		})
	}
	if r.hooks.Find(git.CommitMsg) != "" {
		message := mergequeue.Message(ctx, r.service.Ledger, r.service.Team.Commit, &schema.Task{ID: "T1", Spec: schema.Spec{Title: "add a flag"}, Authors: []string{"coder-1"}}, "feat: add a flag")
		subject, _, _ := strings.Cut(message, "\n")
		all = append(all, cue{
			topic:  "hook",
			name:   fmt.Sprintf("%s, for %q,", git.CommitMsg, subject),
			run:    func() (check.Tried, error) { return r.stage.CommitMsg(ctx, r.hooks, message) },
			remedy: "Give it the message that it wants with `commit: {subject: summary, signoff: true}` in team.yaml, or a template for the subject.",
		})
	}
	return all
}

// setUp reports whether the worktree is ready.
func (r *rehearsal) setUp(ctx context.Context) bool {
	began := time.Now()
	err := r.stage.SetUp(ctx)
	refusal := schema.Explain(err)
	switch command := r.service.Team.Setup; {
	case schema.Code(err) == schema.CodeSetupFailed:
		lines := slices.Concat([]string{refusal.Message}, r.leftBehind(ctx, refusal.Message), []string{"Mend that, or setup in team.yaml."})
		r.say("setup", fail, "%s", schema.Mask(strings.Join(lines, "\n")))
	case err != nil:
		r.say("worktrees", fail, "%v", err)
	case command != "":
		r.say("setup", ok, "`%s` passed in %.1f s", command, time.Since(began).Seconds())
	}
	return err == nil
}

// passOver says what can be said of the checks without running them.
func (r *rehearsal) passOver(ctx context.Context) {
	for _, command := range r.service.Team.Commands() {
		if r.findProgram(ctx, command) {
			r.say("check", warn, "`%s` was not tried; mend that first", command)
		}
	}
}

// play runs a command, and says how it went.
func (r *rehearsal) play(ctx context.Context, c cue) {
	began := time.Now()
	tried, err := c.run()
	switch {
	case err != nil:
		r.say(c.topic, fail, "%s could not be run: %v", c.name, err)
	case tried.Fault == "":
		r.say(c.topic, ok, "%s passed in %.1f s", c.name, time.Since(began).Seconds())
	default:
		advice := append(r.leftBehind(ctx, tried.Output), tried.Advice, c.remedy)
		advice = slices.DeleteFunc(advice, func(line string) bool { return line == "" })
		r.say(c.topic, fail, "%s failed on commit %.7s (%s)\n%s%s", c.name, r.tip, tried.Fault, quoted(tried.Output), strings.Join(advice, "\n"))
	}
}

// quoted returns the end of a command's output, set off from the doctor's own words.
func quoted(output string) (text string) {
	for line := range strings.Lines(prose.Tail(schema.Printable(schema.Mask(output)), shownOutput)) {
		text += "| " + strings.TrimRight(line, "\n") + "\n"
	}
	return text
}

// leftBehind names the files of the person's checkout that the output speaks of, and that no worktree has.
func (r *rehearsal) leftBehind(ctx context.Context, output string) (causes []string) {
	repo := r.service.Ledger.Repo
	const others = git.Untracked | git.WholeDirs
	untracked, _ := repo.Files(ctx, others|git.SkipIgnored) // a hint can be done without
	ignored, _ := repo.Files(ctx, others|git.OnlyIgnored)
	for _, entry := range slices.Concat(untracked, ignored) {
		name := strings.TrimSuffix(entry, "/")
		mention := regexp.MustCompile(`(^|[^\w.-])` + regexp.QuoteMeta(strings.ToValidUTF8(name, "")) + `($|[^\w.-]|\.(\s|$))`)
		isPath := strings.ContainsAny(name, "./_") || strings.Contains(output, entry) && name != entry // and not just a word
		if !isPath || !mention.MatchString(output) || schema.Match(r.service.Team.Copy, name) {
			continue
		}
		causes = append(causes, fmt.Sprintf("%s is in your checkout, and not in a worktree: %s.", name, r.cureFor(name, slices.Contains(ignored, entry))))
	}
	return causes
}

func (r *rehearsal) cureFor(name string, ignored bool) string {
	info, err := os.Stat(filepath.Join(r.service.Ledger.Root, name))
	switch {
	case err == nil && info.IsDir() && ignored:
		return "have `setup:` make it, or put `copy: [" + name + "]` in team.yaml"
	case ignored:
		return "put `copy: [" + name + "]` in team.yaml"
	}
	return "commit it"
}
