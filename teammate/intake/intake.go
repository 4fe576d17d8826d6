// Package intake brings work in from outside: the stories of a prd.json, GitHub's
// issues, and what was said of a task's pull request. It only ever reads them.
//
// All of that text is a stranger's. It is quoted, and sets no field that runs anything.
package intake

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"baton/schema"
	"baton/teammate"
	"baton/teammate/tasks"
)

// GitHub is the source that is no file.
const GitHub = "github"

// Order says what to import.
type Order struct {
	Source       string   // a file, or [GitHub]
	Labels       []string // that an issue must all have
	FeedbackOnly bool     // add no issues
}

// Result is what an import did.
type Result struct {
	Added    []*schema.Task `json:"added"`
	Known    []string       `json:"known"`     // the tasks of what had been imported before
	SentBack []*schema.Task `json:"sent_back"` // by feedback on their pull requests
	Notes    []string       `json:"notes"`     // on what was left out, and why
}

func (r *Result) note(format string, args ...any) {
	r.Notes = append(r.Notes, fmt.Sprintf(format, args...))
}

func (r *Result) count(tasks []tasks.Arrived) {
	for _, t := range tasks {
		if t.New {
			r.Added = append(r.Added, t.Task)
		} else {
			r.Known = append(r.Known, t.ID)
		}
	}
}

// Import brings in what has not come in before. Beside an error, the result says what was done until then.
func Import(ctx context.Context, s *tasks.Service, user teammate.Actor, o Order) (Result, error) {
	r := Result{Added: []*schema.Task{}, Known: []string{}, SentBack: []*schema.Task{}, Notes: []string{}}
	var err error
	switch {
	case !user.IsUser():
		err = schema.Refuse(schema.CodeUserOnly, "ask the person to do it", "only a person can import")
	case slices.ContainsFunc(o.Labels, func(label string) bool { return strings.Trim(label, " ,") == "" }): // it would select every issue
		err = schema.Refuse(schema.BadInput, "name a label, or leave --label out", "a label cannot be empty")
	case o.Source == GitHub:
		err = fromGitHub(ctx, s, user, o, &r)
	case len(o.Labels) > 0 || o.FeedbackOnly:
		err = schema.Refuse(schema.BadInput, "leave them out", "--label and --feedback are only for baton import github")
	default:
		err = fromStories(ctx, s, user, o.Source, &r)
	}
	return r, err
}

func fromGitHub(ctx context.Context, s *tasks.Service, user teammate.Actor, o Order, r *Result) error {
	client := gh{dir: s.Ledger.Root}
	if !o.FeedbackOnly {
		if err := takeIssues(ctx, client, s, user, o.Labels, r); err != nil {
			return err
		}
	}
	waiting, err := s.Awaiting(ctx, user)
	if err != nil {
		return err
	}
	for _, t := range waiting {
		if err := takeFeedback(ctx, client, s, user, t, r); err != nil {
			return err
		}
	}
	return nil
}
