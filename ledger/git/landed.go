package git

import "strings"

// The trailers of a commit that baton lands.
const (
	LedgerTrailer   = "Baton-Ledger"
	TaskTrailer     = "Baton-Task"
	GradeTrailer    = "Baton-Grade"
	ApprovalTrailer = "Baton-Approval"
)

// Landed is a task that a commit's message names.
type Landed struct {
	Commit, Subject        string
	Ledger, Task, Approval string
	Grade                  string
}

// Landed lists the tasks that the commits selected by git log's args name,
// newest first. It reads trailers anywhere in a message, where a squash
// leaves them.
func (r *Repo) Landed(args ...string) ([]Landed, error) {
	commits, err := r.List(append([]string{"log", "-z", "--no-show-signature", "--format=%H%n%B", "-F", "--grep=" + TaskTrailer + ": "}, args...)...)
	var all []Landed
	for _, commit := range commits {
		id, message, _ := strings.Cut(commit, "\n")
		subject, body, _ := strings.Cut(message, "\n")
		l := Landed{Commit: id, Subject: subject}
		for line := range strings.Lines(body) {
			switch key, value, _ := strings.Cut(strings.TrimSpace(line), ": "); key {
			case LedgerTrailer:
				l.Ledger = value
			case TaskTrailer:
				l.Task = value
			case GradeTrailer:
				l.Grade = value
			case ApprovalTrailer:
				l.Approval = value
				all = append(all, l)
				l.Grade = ""
			}
		}
	}
	return all, err
}
