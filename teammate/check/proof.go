package check

// This file measures what the checks show about a change that has passed them.
//
//	            old tests   new tests
//	old code    A           B
//	new code    C           D

import (
	"context"
	"slices"

	"baton/ledger/git"
	"baton/schema"
	"baton/teammate/change"
)

// A proof is the trees of one change.
type proof struct {
	*Session
	head, base, tree string
	files            change.Files
	holdable         bool // its author is neither the person nor a command
	grading          *schema.Grading
}

// Grade returns what the checks show about artifacts on which they have passed. byPerson says that the work is their own.
func (s *Session) Grade(ctx context.Context, artifacts []schema.Artifact, passed Outcome, byPerson bool) (*schema.Grading, error) {
	paths := change.Paths(artifacts)
	g := &schema.Grading{Trials: slices.Clone(passed.trials)}
	p := &proof{Session: s, grading: g, holdable: !byPerson && s.task.Exec == ""}
	if err := p.find(ctx, artifacts); err != nil {
		return nil, err
	}
	if p.tree != "" {
		g.Code = len(p.files.Of(change.Code)) > 0
		if err := p.measure(ctx); err != nil {
			return nil, err
		}
	} else { // outside git, there is no other tree to try
		sorter := change.NewSorter(s.runner.Site, s.task)
		g.Code = slices.ContainsFunc(paths, func(path string) bool { return sorter.KindOf(path) == change.Code })
	}
	if s.Settles(paths) && !byPerson {
		g.Holds = append(g.Holds, s.Lacks(g)...)
	}
	for i, trial := range g.Trials { // as their events have them
		g.Trials[i].Check = schema.Mask(trial.Check)
	}
	return g, nil
}

// Settles reports whether no check on those paths is left for a later stage.
func (s *Session) Settles(paths []string) bool {
	return len(s.Due(paths)) == len(s.dueAt(AtLanding, paths))
}

// Lacks returns a hold if the person asks for proof, and a grading has none.
func (s *Session) Lacks(g *schema.Grading) []schema.Hold {
	if s.proof == "" || !g.Code || g.Grade() == schema.Proven {
		return nil
	}
	return []schema.Hold{{Cause: schema.HoldUnproven}}
}

// find finds the change and its base. A tester's tests are part of the base.
func (p *proof) find(ctx context.Context, artifacts []schema.Artifact) (err error) {
	site := p.runner.Site
	commit := schema.Find(artifacts, schema.Commit)
	switch {
	case commit.Hash != "":
		p.head = commit.Base
		p.tree = commit.Hash
	case schema.Find(artifacts, schema.File).Hash != "" && p.task.Base != "":
		p.head = p.task.Base
		p.tree, err = change.TreeOf(ctx, site, p.head, artifacts)
	}
	if err != nil || p.tree == "" {
		return err
	}
	p.base = p.head
	if tests := p.task.Tests; tests.Hash != "" {
		withTests, conflicts, err := site.Ledger.Repo.Apply(ctx, tests.Base, tests.Hash, p.head)
		if err != nil {
			return err
		}
		if len(conflicts) == 0 {
			p.base = withTests
		}
	}
	p.files, err = change.NewSorter(site, p.task).Sort(ctx, p.base, p.tree)
	return err
}

// variant returns a subject that is a tree with other entries at some paths.
func (p *proof) variant(ctx context.Context, mark, tree string, entries map[string]git.Entry) (subject, error) {
	amended, err := p.runner.Site.Ledger.Repo.Amend(ctx, tree, entries)
	if err != nil {
		return subject{}, err
	}
	return p.subject(ctx, p.head, amended, mark)
}

// on runs a check on such a variant.
func (p *proof) on(ctx context.Context, check, mark, tree string, entries map[string]git.Entry) (schema.Run, error) {
	subject, err := p.variant(ctx, mark, tree, entries)
	if err != nil {
		return schema.Run{}, err
	}
	r, err := p.try(ctx, subject, probe{name: check, command: check})
	return r.Run, err
}

// measure tries each check on B, and then on the trees that tell whether old tests still hold.
func (p *proof) measure(ctx context.Context) error {
	for i := range p.grading.Trials {
		if err := p.tryWithoutCode(ctx, &p.grading.Trials[i]); err != nil {
			return err
		}
	}
	for i := range p.grading.Trials {
		if err := p.tryOldTests(ctx, &p.grading.Trials[i]); err != nil {
			return err
		}
	}
	return nil
}

// tryWithoutCode runs a check on B. It may have passed on more than the change: in the person's folder, or
// on top of a batch. Then a failure on B or C means something only if it passes on the change alone too.
func (p *proof) tryWithoutCode(ctx context.Context, trial *schema.Trial) error {
	bare, err := p.on(ctx, trial.Check, treeB, p.base, p.files.WithoutCode())
	if err != nil {
		return err
	}
	if p.stage == AtSubmit && trial.Change.Tree != "" || bare.Verdict != schema.Red && len(p.files.Touched()) == 0 {
		trial.NewTests = bare
		return nil
	}
	alone, err := p.on(ctx, trial.Check, "", p.tree, nil)
	if alone.Verdict == schema.Green {
		trial.NewTests = bare
		trial.Change = alone
	}
	return err
}

// Fails runs the checks on a tester's tests, and returns those that fail with them.
func (s *Session) Fails(ctx context.Context, tests schema.Artifact) (Outcome, error) {
	on, err := s.subject(ctx, tests.Base, tests.Hash, treeB)
	if err != nil {
		return Outcome{}, err
	}
	var outcome Outcome
	for _, command := range s.dueAt(AtLanding, tests.Paths) {
		r, err := s.try(ctx, on, probe{name: command, command: command})
		if err != nil {
			return outcome, err
		}
		outcome.add(r)
		if r.Verdict == schema.Red {
			outcome.Failed = command
			return outcome, s.machineFault(ctx, on, command, r)
		}
	}
	return outcome, nil
}
