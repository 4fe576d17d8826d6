package git

import (
	"context"
	"strings"

	"baton/schema"
)

// The trailers of a commit that baton lands.
const (
	LedgerTrailer   = "Baton-Ledger"
	TaskTrailer     = "Baton-Task"
	TitleTrailer    = "Baton-Title" // only where the subject does not give it
	GradeTrailer    = "Baton-Grade"
	ApprovalTrailer = "Baton-Approval"
)

// Landed is a task that a commit's message names.
type Landed struct {
	Commit                 string
	Ledger, Task, Approval string
	Grade, Title           string
}

// Title returns a task's title as its commit gives it.
func Title(title string) string {
	const longest = 100
	return schema.Line(title, longest)
}

// Landed lists the tasks that the commits in a range name,
// newest first. It reads trailers anywhere in a message, where a squash
// leaves them.
func (r *Repo) Landed(ctx context.Context, commits Range) ([]Landed, error) {
	out, err := r.walk(ctx, commits, "log", "-z", "--no-show-signature", "--format=%H%n%B", "-F", "--grep="+TaskTrailer+": ")
	var all []Landed
	for _, commit := range split(out) {
		id, message, _ := strings.Cut(commit, "\n")
		subject, body, _ := strings.Cut(message, "\n")
		l := Landed{Commit: id}
		for line := range strings.Lines(body) {
			switch key, value, _ := strings.Cut(strings.TrimSpace(line), ": "); key {
			case LedgerTrailer:
				l.Ledger = value
			case TaskTrailer:
				l.Task = value
				l.Title = strings.TrimPrefix(subject, value+": ")
			case TitleTrailer:
				l.Title = value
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
