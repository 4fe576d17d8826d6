package tasks

// This file takes in a tester's tests, for a task whose tests come first.

import (
	"context"
	"strings"

	"baton/schema"
	"baton/teammate/change"
	"baton/teammate/prose"
)

// writesTests reports whether the submission is a tester's, before there is any code.
func (sub *submission) writesTests(b *schema.Board) bool {
	return b.AwaitsTests(sub.task) && !sub.actor.IsUser() && sub.actor.Role != schema.Coder
}

// evaluateTests returns the event that passes the task on to a coder, if the change is tests that fail.
func (sub *submission) evaluateTests(ctx context.Context) (none schema.Event, _ error) {
	tests := schema.Find(sub.change.Artifacts, schema.Commit)
	if err := sub.onlyTests(ctx, tests); err != nil {
		return none, err
	}
	if len(sub.session.Due(tests.Paths))+len(sub.task.Checks)+len(sub.Team.Checks) == 0 {
		return none, schema.Refuse(schema.CodeCheckFailed, "call block, so that the user adds one", "there is no check that would run these tests")
	}
	outcome, err := sub.session.RunOnTests(ctx, tests)
	if err != nil {
		return none, err
	}
	if outcome.Failed == "" {
		return none, schema.Refuse(schema.CodeCheckFailed, "test what the task asks for, where a check finds it",
			"no check fails with these tests, though the code is yet to be written:\n%s", prose.Tail(outcome.Output, 1000))
	}
	reason := "its tests are written, and `" + outcome.Failed + "` fails with them, so it goes to a coder. " + sub.excerpt()
	return schema.NewTestsRelease(sub.task.ID, reason, tests).CausedBy(outcome.Events...), nil
}

func (sub *submission) onlyTests(ctx context.Context, commit schema.Artifact) error {
	if commit.Hash == "" {
		return schema.Refuse(schema.CodeNoArtifact, "write them in a worktree, or submit a commit", "%s needs its tests first, and there are none", sub.task.ID)
	}
	files, err := sub.classifier().Classify(ctx, commit.Base, commit.Hash)
	if err != nil {
		return err
	}
	if code := files.Of(change.Code); len(code) > 0 {
		return schema.Refuse(schema.CodeRule, "undo that, and leave it to the coder", "%s needs its tests first, and `%s` is code", sub.task.ID, code[0].Path)
	}
	if len(files.Of(change.Tests)) == 0 {
		return schema.Refuse(schema.CodeNoArtifact, "write one", "%s needs its tests first, and there are none", sub.task.ID)
	}
	return nil
}

// testsFirst says what its part is to whoever takes up a task whose tests come first.
func testsFirst(b *schema.Board, t *schema.Task) string {
	switch {
	case b.AwaitsTests(t):
		return "Write only tests, for what this task asks. The code does not exist yet, so they must fail now, and pass once it does. " +
			"Then submit: a coder writes the code."
	case t.Tests.Hash != "":
		return "A tester wrote these before the code: " + strings.Join(t.Tests.Paths, ", ") + ". The code has to pass them as they are."
	}
	return ""
}
