package tasks

import (
	"context"
	"slices"
	"strings"
	"testing"

	"baton/schema"
	"baton/teammate"
)

const checked = "- [ ] T1 Write\n  - check: `test -s a.txt`\n"

func TestASubmissionLandsOnceAnotherMemberApproves(t *testing.T) {
	team := newTeam(t, checked)
	team.write("T1", "a.txt", "a\n")
	team.Check(team.submit("ada", "T1"))
	team.is("T1", schema.Review)
	if err := team.approve("ada"); schema.Code(err) == "" {
		t.Fatalf("the author's own approval gave %v", err)
	}
	team.Check(team.approve("bo"))
	team.is("T1", schema.Completed)
	if got := team.Sh("git show main:a.txt"); got != "a" {
		t.Errorf("the branch has %q", got)
	}
	check := team.Events(schema.Check)[0]
	if causes := team.Events(schema.Submit)[0].Causes; check.Actor != schema.Baton || !slices.Contains(causes, schema.Ref(check.Seq)) {
		t.Errorf("the submission has the causes %v, and its check is %+v", causes, check)
	}
}

func TestEachStepOfASubmissionCanRefuseIt(t *testing.T) {
	const rule = "---\nforbid: [TODO]\n---\nLeave nothing for later.\n"
	for name, c := range map[string]struct {
		content, code string
		recordedAs    schema.Kind
	}{
		"a rule":          {"TODO\n", schema.CodeRule, schema.RuleHit},
		"a conflict mark": {"<<<<<<< ours\n", schema.CodeConflict, schema.Refused},
		"a check":         {"", schema.CodeCheckFailed, schema.Refused},
	} {
		t.Run(name, func(t *testing.T) {
			team := newTeam(t, checked, ".baton/rules/later.md", rule)
			team.write("T1", "a.txt", c.content)
			team.Refused(team.submit("ada", "T1"), c.code)
			team.is("T1", schema.InProgress)
			if recorded := len(team.Events(c.recordedAs)); recorded != 1 || len(team.Events(schema.RuleHit))+len(team.Events(schema.Refused)) != 1 {
				t.Errorf("it was recorded %d times as %s", recorded, c.recordedAs)
			}
		})
	}
}

func TestAWarningRefusesOnlyOnce(t *testing.T) {
	team := newTeam(t, checked)
	team.write("T1", "a.txt", "token = ghp_"+strings.Repeat("a1B2", 9)+"\n")
	team.Refused(team.submit("ada", "T1"), schema.CodeWarned)
	team.Check(team.submit("ada", "T1"))
	if !team.Task("T1").HeldFor(schema.HoldSecret) {
		t.Errorf("the holds are %v", team.Task("T1").Holds())
	}
}

func TestOnlyTheOwnerCanSubmitAndNoCheckIsSpentOnAnother(t *testing.T) {
	team := newTeam(t, checked)
	team.write("T1", "a.txt", "a\n")
	team.Refused(team.submit("bo", "T1"), schema.CodeNotOwner)
	if checks := team.Events(schema.Check); len(checks) > 0 {
		t.Errorf("%d checks ran", len(checks))
	}
}

func TestRejectedWorkCannotBeSubmittedUnchanged(t *testing.T) {
	team := newTeam(t, checked)
	team.write("T1", "a.txt", "a\n")
	team.Check(team.submit("ada", "T1"))
	_, err := team.service.Reject(t.Context(), team.actor("bo"), "T1", []string{"say more"})
	team.Check(err)
	team.write("T1")
	team.Refused(team.submit("ada", "T1"), schema.CodeUnchanged)
}

func TestACancelledSubmissionRecordsNothing(t *testing.T) {
	team := newTeam(t, "- [ ] T1 Write\n")
	team.write("T1", "a.txt", "a\n")
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := team.service.Submit(ctx, team.actor("ada"), "T1", teammate.Submission{}); err == nil {
		t.Error("it was submitted")
	}
	team.is("T1", schema.InProgress)
}

func TestOnlyAnApprovalOrASubmissionRunsTheMergeQueue(t *testing.T) {
	team := newTeam(t, checked)
	team.write("T1", "a.txt", "a\n")
	team.Check(team.submit("ada", "T1"))
	team.Write("a.txt", "the user's own\n")
	team.Check(team.approve("bo"))
	team.is("T1", schema.Review)

	team.Sh("rm a.txt")
	_, err := team.service.Add(t.Context(), team.actor("bo"), schema.Spec{Title: "More"})
	team.Check(err)
	team.is("T1", schema.Review)

	team.write("T2", "b.txt", "b\n")
	team.Check(team.submit("ada", "T2"))
	team.is("T1", schema.Completed)
}

func TestUndoRevertsAndReopens(t *testing.T) {
	team := newTeam(t, checked+"- [ ] T2 Build on it\n  - after: T1\n")
	team.write("T1", "a.txt", "a\n")
	team.Check(team.submit("ada", "T1"))
	team.Check(team.approve("bo"))
	team.write("T2", "b.txt", "b\n")
	_, err := team.service.Undo(t.Context(), team.actor("bo"), "T1", "wrong", false)
	team.Refused(err, schema.CodeUserOnly)

	_, err = team.service.Undo(t.Context(), team.actor(schema.Human), "T1", "wrong", false)
	team.Check(err)
	team.Sh("test ! -e a.txt")
	team.is("T1", schema.Pending)
	team.is("T2", schema.Pending)
	if len(team.Task("T2").Work) == 0 {
		t.Error("the work on T2 was lost")
	}
}
