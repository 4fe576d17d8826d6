package setup

// This file runs setup, each check and the user's hooks once for the doctor, as a run would.

import (
	"context"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"baton/ledger/disk"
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
	worktree *check.DryRun
	hooks    git.Hooks
	tip      string
}

func (d *doctor) rehearse(ctx context.Context, tip string) {
	team := d.service.Team
	if len(team.Checks) == 0 {
		d.add("checks", Warn, "team.yaml has none, so only a task's own are run; add checks: [\"make test\"], with this project's command")
	}
	r := &rehearsal{doctor: d, hooks: d.service.Ledger.Repo.Hooks(ctx), tip: tip}
	if len(team.Commands()) == 0 && team.Setup == "" && r.hooks.Find(git.PreCommit) == "" && r.hooks.Find(git.CommitMsg) == "" {
		return
	}
	worktree, err := d.service.Checks(tasks.Baton, nil).BeginDryRun(ctx, tip, d.leastAllowedAuthor())
	if err != nil {
		d.add("checks", Fail, "the checks were not tried: %v", err)
		return
	}
	defer worktree.End()
	r.worktree = worktree
	if r.setUp(ctx) {
		r.tryCommands(ctx)
		return
	}
	for _, command := range team.Commands() {
		if r.findProgram(ctx, command) {
			r.add("check", Warn, "`%s` was not tried; fix the failure above first", command)
		}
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

func (r *rehearsal) tryCommands(ctx context.Context) {
	for _, command := range r.service.Team.Commands() {
		r.try(ctx, "check", "`"+command+"`", func() (check.DryRunResult, error) { return r.worktree.Check(ctx, command) },
			"If the check also fails by hand, fix the code and commit, or change checks in team.yaml.")
	}
	if r.hooks.Find(git.PreCommit) != "" {
		r.try(ctx, "hook", git.PreCommit, func() (check.DryRunResult, error) { return r.worktree.PreCommit(ctx, r.hooks) },
			"The hook runs at each submit. Here nothing was staged; if that is not the cause, fix the hook, or have `setup:` install what it needs.")
	}
	if r.hooks.Find(git.CommitMsg) != "" {
		sample := &schema.Task{ID: "T1", Spec: schema.Spec{Title: "add a flag"}, Authors: []string{"coder-1"}}
		message := mergequeue.Message(ctx, r.service.Ledger, r.service.Team.Commit, sample, "feat: add a flag")
		subject, _, _ := strings.Cut(message, "\n")
		r.try(ctx, "hook", fmt.Sprintf("%s, for %q,", git.CommitMsg, subject), func() (check.DryRunResult, error) { return r.worktree.CommitMsg(ctx, r.hooks, message) },
			"Give the hook the message that it wants with `commit: {subject: summary, signoff: true}` in team.yaml, or a template for the subject.")
	}
}

// setUp reports whether the worktree is ready.
func (r *rehearsal) setUp(ctx context.Context) bool {
	began := time.Now()
	err := r.worktree.SetUp(ctx)
	refusal := schema.Explain(err)
	switch command := r.service.Team.Setup; {
	case schema.Code(err) == schema.CodeSetupFailed:
		lines := slices.Concat([]string{refusal.Message}, r.missingFiles(ctx, refusal.Message), []string{"Fix that, or change setup in team.yaml."})
		r.add("setup", Fail, "%s", schema.Mask(strings.Join(lines, "\n")))
	case err != nil:
		r.add("worktrees", Fail, "%v", err)
	case command != "":
		r.add("setup", OK, "`%s` passed in %.1f s", command, time.Since(began).Seconds())
	}
	return err == nil
}

// try runs a command, and adds its diagnosis. The remedy applies if the machine is not the cause of a failure.
func (r *rehearsal) try(ctx context.Context, topic, name string, run func() (check.DryRunResult, error), remedy string) {
	began := time.Now()
	tried, err := run()
	switch {
	case err != nil:
		r.add(topic, Fail, "%s could not be run: %v", name, err)
	case tried.Fault == "":
		r.add(topic, OK, "%s passed in %.1f s", name, time.Since(began).Seconds())
	default:
		advice := append(r.missingFiles(ctx, tried.Output), tried.Advice, remedy)
		advice = slices.DeleteFunc(advice, func(line string) bool { return line == "" })
		r.add(topic, Fail, "%s failed on commit %.7s (%s)\n%s%s", name, r.tip, tried.Fault, quoted(tried.Output), strings.Join(advice, "\n"))
	}
}

// quoted returns the end of a command's output, set off from the doctor's own words.
func quoted(output string) (text string) {
	for line := range strings.Lines(prose.Tail(schema.Printable(schema.Mask(output)), shownOutput)) {
		text += "| " + strings.TrimRight(line, "\n") + "\n"
	}
	return text
}

// missingFiles names the files of the user's checkout that the output mentions, and that no worktree has.
func (r *rehearsal) missingFiles(ctx context.Context, output string) (causes []string) {
	repo := r.service.Ledger.Repo
	const others = git.Untracked | git.WholeDirs
	untracked, _ := repo.Files(ctx, others|git.SkipIgnored) // without the lists, there is only no hint
	ignored, _ := repo.Files(ctx, others|git.OnlyIgnored)
	for _, entry := range slices.Concat(untracked, ignored) {
		name := strings.TrimSuffix(entry, "/")
		mention := regexp.MustCompile(`(^|[^\w.-])` + regexp.QuoteMeta(strings.ToValidUTF8(name, "")) + `($|[^\w.-]|\.(\s|$))`)
		isPath := strings.ContainsAny(name, "./_") || strings.Contains(output, entry) && name != entry // and not just a word
		if !isPath || !mention.MatchString(output) || schema.Match(r.service.Team.Copy, name) {
			continue
		}
		causes = append(causes, fmt.Sprintf("%s is in your checkout, and not in a worktree: %s.", name, r.remedyFor(name, slices.Contains(ignored, entry))))
	}
	return causes
}

func (r *rehearsal) remedyFor(name string, ignored bool) string {
	switch {
	case ignored && disk.IsDir(filepath.Join(r.service.Ledger.Root, name)):
		return "have `setup:` make it, or put `copy: [" + name + "]` in team.yaml"
	case ignored:
		return "put `copy: [" + name + "]` in team.yaml"
	}
	return "commit it"
}
