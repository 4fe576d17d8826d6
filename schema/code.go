package schema

// The codes of refusals that are not a rule's.
const (
	BadInput     = "bad_input"     // the request or a file cannot be understood
	NothingReady = "nothing_ready" // there is no task to take
)

// The codes of refusals by the table of transitions.
const (
	CodeClaimed    = "claimed"     // somebody else holds the task, or is first in line for it
	CodeDuplicate  = "duplicate"   // the id or the key has been used
	CodeGroup      = "group"       // the task only groups others
	CodeNoArtifact = "no_artifact" // the transition lacks what it must carry
	CodeNoEvidence = "no_evidence" // an approval lacks evidence, or cites what is not there
	CodeNoSkip     = "no_skip"     // it would bypass review
	CodeNotFitting = "not_fitting" // it is for another role or member
	CodeNotNeeded  = "not_needed"  // the approval would add nothing
	CodeNotOwner   = "not_owner"   // the member does not hold the task
	CodeNotReady   = "not_ready"   // the task waits for another
	CodeOwnWork    = "own_work"    // an author cannot review
	CodeUserOnly   = "person_only" // only the user may
	CodeStale      = "stale"       // the task has changed since the member looked
	CodeWrongState = "wrong_state" // the verb does not apply to the task's state
)

// The codes of refusals by a command or a tool.
const (
	CodeAlreadyRunning = "already_running" // a team is running on this ledger
	CodeBusy           = "busy"            // the member's worktree holds another task
	CodeCheckFailed    = "check_failed"    // a check did not pass
	CodeConflict       = "conflict"        // the change holds conflict marks, or a revert cannot be made
	CodeDependents     = "dependents"      // landed work depends on what is to be undone
	CodeInReview       = "in_review"       // it would show one reviewer another's verdict
	CodeLimit          = "limit"           // a limit was reached
	CodeNameTaken      = "name_taken"      // a live process has that name
	CodeNoSubscriber   = "no_subscriber"   // nobody subscribes to the topic
	CodeNoTool         = "no_tool"         // the role lacks the tool
	CodeOutside        = "outside"         // the path leaves the worktree
	CodePaused         = "paused"          // no refusal has this: it is how an [InfrastructureError] is shown
	CodeRule           = "rule"            // one of the team's rules, or the role, forbids it
	CodeSetupFailed    = "setup_failed"    // the team's setup command failed
	CodeStray          = "stray"           // something in the worktree cannot be part of a change
	CodeWarned         = "told"            // the author can still fix something; a second submit goes on
	CodeUnchanged      = "unchanged"       // nothing differs from the base, or from what was rejected
	CodeUnknownMember  = "unknown_member"  // nobody has that name
	CodeUnread         = "unread"          // the user has said something that the member has not read
	CodeUnseen         = "unseen"          // the reviewer has not been shown the change
	CodeUntrusted      = "untrusted"       // settings came through git, and the user has not trusted them
	CodeWrongName      = "wrong_name"      // the shell or the worktree is another member's
)
