package schema

import (
	"fmt"
	"strings"
)

// Claimant describes the process that makes a claim.
type Claimant struct {
	Live     bool     // it holds a liveness lock, not a lease
	Takeover bool     // the user takes the task, whoever it is for
	Model    string   // a teammate's model or agent
	Sandbox  string   // what confines a teammate's commands, or [Off]; "" if it is not a teammate
	Machine  string   // the joined machine, if it is not the hub
	Rules    []string // the names of the rules in force
}

// NewClaim claims a task to work on it. Outside git, branch and the commit base are empty.
func NewClaim(task string, c Claimant, brief Artifact, branch, base string) Event {
	e := c.claim(task).WithArtifacts(brief, Artifact{Kind: Base, Hash: base})
	e.Branch = branch
	return e
}

// NewReviewClaim claims a task to review what was submitted.
func NewReviewClaim(task string, c Claimant, submitted []Artifact) Event {
	return c.claim(task).WithArtifacts(submissionOf(submitted)...)
}

func (c Claimant) claim(task string) Event {
	e := Event{Kind: Claim, Task: task, Live: c.Live}
	if c.Takeover {
		e = e.withMeta(MetaCause, CauseTake)
	}
	if c.Sandbox != "" {
		e = e.withMeta(MetaModel, c.Model).withMeta(MetaSandbox, c.Sandbox)
	}
	return e.withOptional(MetaMachine, c.Machine).withOptional(MetaRules, strings.Join(c.Rules, ", "))
}

// NewHandoff passes a task to a new owner, who is live if it holds a liveness lock.
func NewHandoff(task string, to Member, live bool, note string) Event {
	return Event{Kind: Handoff, Task: task, Member: to.Name, Role: to.Role, Live: live, Text: note}
}

// NewRelease gives a task back. The claim counts as an attempt.
func NewRelease(task, reason string) Event {
	return Event{Kind: Release, Actor: Baton, Task: task, Text: reason}
}

// NewFreeRelease gives a task back, and the claim does not count as an attempt.
func NewFreeRelease(task, reason string) Event {
	return Event{Kind: Release, Actor: Baton, Task: task, Text: reason, Free: true}
}

// NewHubOnlyRelease takes a task from a joined machine, and says why only the hub can do it.
func NewHubOnlyRelease(task, reason, why string) Event {
	return NewRelease(task, reason).withMeta(MetaHubOnly, why)
}

// NewTestsRelease passes a task on to a coder, with the commit of a tester's failing tests.
func NewTestsRelease(task, reason string, tests Artifact) Event {
	return NewFreeRelease(task, reason).WithArtifacts(tests).withMeta(MetaTests, Yes)
}

// NewSubmit submits work for review, with flags for its reviewers and the approvers that rules add.
func NewSubmit(task, summary string, work []Artifact, grading *Grading, flags, gates []string) Event {
	e := Event{Kind: Submit, Task: task, Text: summary, Artifacts: work, Grading: grading, Items: flags, Gates: gates}
	return e.withMeta(MetaGrade, grading.Grade())
}

// NewApprove approves what was submitted, with evidence for each criterion.
func NewApprove(task string, submitted []Artifact, evidence []string) Event {
	return Event{Kind: Approve, Task: task, Artifacts: submissionOf(submitted), Items: evidence}
}

// WithPagesSeen adds to an approval how many pages of the change its reviewer was shown.
func (e Event) WithPagesSeen(seen, all int) Event {
	return e.withMeta(MetaPages, fmt.Sprintf("%d of %d", seen, all))
}

// NewReject sends a submission back to its author.
func NewReject(task string, issues ...string) Event {
	return Event{Kind: Reject, Actor: Baton, Task: task, Items: issues}
}

// NewConflictReject sends back a submission that no longer merges, which costs no attempt.
func NewConflictReject(task, issue string) Event {
	return Event{Kind: Reject, Actor: Baton, Task: task, Items: []string{issue}, Free: true}
}

// NewLanding names the commit that is about to land a task. If the commit waits for somebody to
// merge a branch, awaiting names that branch.
func NewLanding(task string, commit Artifact, awaiting string) Event {
	return Event{Kind: Landing, Actor: Baton, Task: task, Artifacts: []Artifact{commit}, Branch: awaiting}
}

// NewLand completes a task with a commit on branch, whose tree passed the checks. Each may be empty.
func NewLand(task, branch string, commit Artifact, tree string) Event {
	e := Event{Kind: Land, Actor: Baton, Task: task, Branch: branch}
	return e.WithArtifacts(commit).withOptional(MetaTree, tree)
}

// NewBlock stops a task until the user answers.
func NewBlock(task, reason string) Event {
	return Event{Kind: Block, Actor: Baton, Task: task, Text: reason}
}

// NewPlanBlock stops a task until the user releases its plan.
func NewPlanBlock(task, reason string) Event {
	return NewBlock(task, reason).withMeta(MetaCause, CausePlan)
}

// NewTrustBlock stops a task that git brought until the user trusts it.
func NewTrustBlock(task, reason string) Event {
	return NewBlock(task, reason).withMeta(MetaCause, CauseTrust)
}

// NewAnswer unblocks a task. The answer becomes one of its notes.
func NewAnswer(task, answer string) Event { return Event{Kind: Answer, Task: task, Text: answer} }

// NewUnblock unblocks a task, and leaves no note on it.
func NewUnblock(task, reason string) Event {
	return Event{Kind: Answer, Task: task, Text: reason, Free: true}
}

// NewCancel drops a task.
func NewCancel(task, reason string) Event { return Event{Kind: Cancel, Task: task, Text: reason} }

// NewReopen makes an ended task pending again, with any issues for its next author.
func NewReopen(task, reason string, issues ...string) Event {
	return Event{Kind: Reopen, Task: task, Text: reason, Items: issues}
}

// NewUndo reopens a task whose work a commit on branch reverts. If nothing was reverted, both are empty.
func NewUndo(task, reason, branch string, revert Artifact) Event {
	e := Event{Kind: Reopen, Task: task, Text: reason, Branch: branch}
	return e.WithArtifacts(revert).withMeta(MetaCause, CauseUndo)
}
