package schema

import (
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strconv"
	"time"
)

// Kind says what an event is.
type Kind string

// The verbs, which move a task.
const (
	Claim   Kind = "claim"
	Handoff Kind = "handoff"
	Release Kind = "release"
	Submit  Kind = "submit"
	Approve Kind = "approve"
	Land    Kind = "land"
	Reject  Kind = "reject"
	Block   Kind = "block"
	Answer  Kind = "answer"
	Cancel  Kind = "cancel"
	Reopen  Kind = "reopen"
)

// Events that change what a task is, or what is known of it.
const (
	Add      Kind = "add"
	Imported Kind = "imported"
	Edit     Kind = "edit"
	Move     Kind = "move"    // only its Place changed
	Reorder  Kind = "reorder" // Items take each other's positions, in this order
	Archive  Kind = "archive"
	Restore  Kind = "restore"
	Keep     Kind = "keep"    // work saved after its claim had ended
	Landing  Kind = "landing" // the commit that the branch is about to move to
	Notice   Kind = "notice"
)

// Events that only record.
const (
	Save    Kind = "save" // the person saved the file
	Start   Kind = "start"
	Stop    Kind = "stop"
	Turn    Kind = "turn" // what a model was told, said and spent
	Check   Kind = "check"
	RuleHit Kind = "rule"
	Refused Kind = "refusal"
	Mail    Kind = "mail"
	Read    Kind = "read"
	Limit   Kind = "limit"
	Log     Kind = "log"
)

// Event is one line of the journal. Handed to [Decide] it is a request: who
// wants what, with what to show for it.
type Event struct {
	Seq       int        `json:"seq"`
	Time      time.Time  `json:"time"`
	Actor     string     `json:"actor"`
	Kind      Kind       `json:"kind"`
	Task      string     `json:"task"`
	From      State      `json:"from"`
	To        State      `json:"to"`
	Artifacts []Artifact `json:"artifacts"`
	Causes    []string   `json:"causes"` // "e12" for an event, else a message's id

	User   string            `json:"user,omitempty"` // the git user behind "human"
	Role   string            `json:"role,omitempty"` // the actor's; in a handoff, the new owner's
	Member string            `json:"member,omitempty"`
	Text   string            `json:"text,omitempty"`  // the reason, note, answer, summary or difference
	Items  []string          `json:"items,omitempty"` // evidence, issues, flags or ids
	Gates  []string          `json:"gates,omitempty"`
	Spec   *Spec             `json:"spec,omitempty"`
	Below  string            `json:"below,omitempty"` // the task that an added one follows, if not the last
	Branch string            `json:"branch,omitempty"`
	Key    string            `json:"key,omitempty"`  // no two events share one
	Live   bool              `json:"live,omitempty"` // the owner holds a liveness lock
	Free   bool              `json:"free,omitempty"` // a release that costs no attempt, or an answer that leaves no note
	Hand   bool              `json:"hand,omitempty"` // it came from an edit of the file
	Tokens int               `json:"tokens,omitempty"`
	Meta   map[string]string `json:"meta,omitempty"`

	Version int    `json:"v"`
	Prev    string `json:"prev"`
	Hash    string `json:"hash,omitempty"`
}

// Ref returns the name by which Causes refers to the event at seq.
func Ref(seq int) string { return "e" + strconv.Itoa(seq) }

// Artifact is something that an event carries, named by its content: a git
// commit id for the kinds [Commit] and [Base], else a SHA-256.
type Artifact struct {
	Kind  string   `json:"kind"`
	Hash  string   `json:"hash"`
	Base  string   `json:"base,omitempty"` // the commit that a commit is a change to
	Paths []string `json:"paths,omitempty"`
}

// The kinds of artifact.
const (
	Commit     = "commit"
	Base       = "base"
	File       = "file"
	Report     = "report"
	Diff       = "diff"
	Brief      = "brief"
	Output     = "output"
	Transcript = "transcript"
	Submission = "submission" // the [Digest] of what a reviewer looked at
	Saved      = "saved"      // the file as the person saved it
	Labels     = "labels"     // the id of each task in it, one a line
	Merged     = "merged"     // the save, with what had been written meanwhile
)

// Find returns the first artifact of a kind, or the zero Artifact.
func Find(artifacts []Artifact, kind string) Artifact {
	if i := slices.IndexFunc(artifacts, func(a Artifact) bool { return a.Kind == kind }); i >= 0 {
		return artifacts[i]
	}
	return Artifact{}
}

// Digest names a submission by its content.
func Digest(artifacts []Artifact) string {
	var all []byte
	for _, a := range artifacts {
		all = append(all, a.Kind+" "+a.Hash+"\n"...)
	}
	return Sum(all)
}

// Content names what a submission changes, or else says, wherever it was made.
func Content(artifacts []Artifact) string {
	if diff := Find(artifacts, Diff); diff.Hash != "" {
		return diff.Hash
	}
	return Digest(artifacts)
}

// Sum returns the SHA-256 of data, in hex.
func Sum(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}
