// Package rule holds the second and third of the three times that a rule acts:
// at a tool call, and on the finished artifact. The first is the prompt.
package rule

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"baton/schema"
	"baton/teammate/change"
	"baton/teammate/config"
	"baton/teammate/seat"
	"baton/teammate/site"
)

// Stage is where a rule acts.
type Stage string

// The stages.
const (
	AtTool     Stage = "tool"     // before a tool call acts
	AtArtifact Stage = "artifact" // on a submission
	AtReview   Stage = "review"   // by adding an approver
	AtLanding  Stage = "landing"  // on a submission that is older than the rule
)

// The names under which baton's own rules are recorded.
const (
	offLimits = "off-limits"
	writes    = "writes"
)

// Judge applies the rules to what one member does on one task. Each hit is an event.
type Judge struct {
	Site    *site.Site
	Clerk   *site.Clerk
	Library *config.Library
	Task    string // "" if the member has none
}

func (j Judge) record(ctx context.Context, rule string, stage Stage, text string) error {
	e := j.Clerk.Request(schema.RuleHit, j.Task, text)
	e.Meta = map[string]string{schema.MetaRule: rule, schema.MetaStage: string(stage)}
	_, err := j.Site.Ledger.Record(ctx, e)
	return err
}

// Hit records that a rule has acted, and returns its refusal.
func (j Judge) Hit(ctx context.Context, rule string, stage Stage, refusal error) error {
	if err := j.record(ctx, rule, stage, refusal.Error()); err != nil {
		return err
	}
	return refusal
}

func matches(exprs []*regexp.Regexp, text string) bool {
	return slices.ContainsFunc(exprs, func(re *regexp.Regexp) bool { return re.MatchString(text) })
}

// Command refuses a command that a rule denies.
func (j Judge) Command(ctx context.Context, command string) error {
	for _, rule := range j.Library.Rules {
		if matches(rule.DenyRun, command) {
			return j.Hit(ctx, rule.Name, AtTool, schema.Refuse(schema.CodeRule, schema.Line(rule.Text, 400),
				"the rule %s denies the command %s", rule.Name, schema.Line(command, 120)))
		}
	}
	return nil
}

// Edit applies the role and the rules to a tool's change of one file.
func (j Judge) Edit(ctx context.Context, edit seat.Edit) error {
	tree := j.Site.Home.Find(j.Clerk.Name)
	if schema.Match(j.Site.OffLimits(), edit.Path) || tree != nil && tree.IsCopied(edit.Path) {
		return j.outOfBounds(ctx, AtTool, edit.Path)
	}
	if err := j.writable(ctx, AtTool, edit.Path); err != nil {
		return err
	}
	if len(j.Library.Rules) == 0 {
		return nil
	}
	return j.Patch(ctx, AtTool, udiff.Unified("a/"+edit.Path, "b/"+edit.Path, edit.Old, edit.New))
}

// Patch refuses the first added line that a rule forbids.
func (j Judge) Patch(ctx context.Context, stage Stage, patch string) error {
	for line := range change.Lines(patch) {
		for _, rule := range j.Library.Rules {
			if line.Added && rule.Covers(line.Path) && matches(rule.Forbid, line.Text) {
				return j.Hit(ctx, rule.Name, stage, schema.Refuse(schema.CodeRule, schema.Line(rule.Text, 400),
					"the rule %s forbids `%s:%d`: %s", rule.Name, line.Path, line.Number, schema.Line(line.Text, 120)))
			}
		}
	}
	return nil
}

func (j Judge) outOfBounds(ctx context.Context, stage Stage, path string) error {
	return j.Hit(ctx, offLimits, stage, schema.Refuse(schema.CodeRule, "leave it alone", "%s is never part of a teammate's change", path))
}

// writable refuses a path that the member's role may not change.
func (j Judge) writable(ctx context.Context, stage Stage, path string) error {
	if path == ".git" || strings.HasPrefix(path, ".git/") {
		return j.outOfBounds(ctx, stage, path)
	}
	role := j.Library.Roles[j.Clerk.Role()]
	namedTest := role.Name == schema.Tester && schema.Match(j.Site.Team.Tests, path)
	if role.Writes == nil || namedTest || schema.Match(role.Writes, path) {
		return nil
	}
	remedy := "undo that; it may change only " + strings.Join(role.Writes, ", ")
	if len(role.Writes) == 0 {
		remedy = "undo that; it changes no files"
	}
	return j.Hit(ctx, writes, stage, schema.Refuse(schema.CodeRule, remedy, "a %s may not change %s", role.Name, path))
}

// Change applies the rules to a finished change, however it was made, and
// returns the approvers that they add.
func (j Judge) Change(ctx context.Context, c change.Change) (gates []string, err error) {
	paths := change.Paths(c.Artifacts)
	for _, path := range paths {
		if err := j.writable(ctx, AtArtifact, path); err != nil {
			return nil, err
		}
	}
	if len(j.Library.Rules) > 0 {
		patch, err := c.AsText(ctx, j.Site.Ledger.Repo)
		if err != nil {
			return nil, err
		}
		if err := j.Patch(ctx, AtArtifact, patch); err != nil {
			return nil, err
		}
	}
	if err := conflictMark(c.Diff); err != nil {
		return nil, j.Clerk.Refuse(ctx, schema.Submit, j.Task, err)
	}
	return j.gates(ctx, paths)
}

func conflictMark(patch string) error {
	for line := range change.Lines(patch) {
		marked := strings.HasPrefix(line.Text, "<<<<<<< ") || strings.HasPrefix(line.Text, ">>>>>>> ")
		if line.Added && marked {
			return schema.Refuse(schema.CodeConflict, "resolve the conflict", "`%s:%d` is a conflict mark", line.Path, line.Number)
		}
	}
	return nil
}

func (j Judge) gates(ctx context.Context, paths []string) (gates []string, err error) {
	for _, rule := range j.Library.Rules {
		i := slices.IndexFunc(paths, rule.Covers)
		if i < 0 || len(rule.Review) == 0 {
			continue
		}
		gates = append(gates, rule.Review...)
		text := fmt.Sprintf("the rule %s has %s review the change to %s", rule.Name, strings.Join(rule.Review, ", "), paths[i])
		if err := j.record(ctx, rule.Name, AtReview, text); err != nil {
			return nil, err
		}
	}
	return gates, nil
}

// Since says how a task falls foul of a rule made since it was submitted, or "".
func (j Judge) Since(ctx context.Context, t *schema.Task) string {
	paths := change.Paths(t.Artifacts)
	for _, rule := range j.Library.Rules {
		for _, name := range rule.Review {
			if slices.ContainsFunc(paths, rule.Covers) && !slices.Contains(t.Gates, name) {
				return fmt.Sprintf("the rule %s now has %s review this change, so submit it again", rule.Name, name)
			}
		}
	}
	if err := j.Patch(ctx, AtLanding, j.Site.Object(t.Artifacts, schema.Diff)); err != nil {
		return err.Error()
	}
	return ""
}
