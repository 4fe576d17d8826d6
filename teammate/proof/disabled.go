package proof

// This file finds whether a new test file disables an old test that was failing.

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"baton/schema"
	"baton/teammate/change"
	"baton/teammate/check"
)

// tryWithoutNewTests also removes the new tests from OldTests, if an old test fails on Base. A check may fail just because
// the new tests are missing. So the tests that the check names stay, and a failure counts only if its output names an old test.
func (p *proof) tryWithoutNewTests(ctx context.Context, trial *schema.Trial, touched change.Files) (err error) {
	added := p.files.NewTests().Where(func(f change.File) bool { return !strings.Contains(trial.Check, path.Base(f.Path)) })
	if len(added) == 0 || !p.holdable {
		return nil
	}
	trial.Base, err = p.runOn(ctx, trial.Check, check.OnBase, p.base, nil)
	if err != nil {
		return err
	}
	if failed, err := p.failsAnOldTest(ctx, trial.Base); err != nil || !failed {
		return err
	}
	suspects := slices.Concat(touched, added)
	run, err := p.runOn(ctx, trial.Check, check.OnOldTests, p.tree, suspects.Restored())
	if err != nil {
		return err
	}
	if run.Verdict == schema.VerdictUnclear {
		trial.OldTests = run
		return nil
	}
	if failed, err := p.failsAnOldTest(ctx, run); err != nil || !failed {
		return err
	}
	trial.OldTests = run
	return p.judge(ctx, trial, suspects)
}

// failsAnOldTest reports whether a run failed, and its output names a file of the base's tests.
func (p *proof) failsAnOldTest(ctx context.Context, run schema.Run) (bool, error) {
	if run.Verdict != schema.VerdictFailed {
		return false, nil
	}
	recorded, err := p.ledger.Object(run.Output)
	if err != nil {
		return false, fmt.Errorf("reading a check's output: %w", err)
	}
	_, output, _ := strings.Cut(string(recorded), "\n") // the first line is the command
	tests, err := p.oldPaths(ctx, change.Tests)
	named := func(test string) bool { return path.Ext(test) != "" && strings.Contains(output, path.Base(test)) }
	return slices.ContainsFunc(tests, named), err
}
