package mergequeue

// This file makes the commit that lands a task.

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"baton/ledger"
	"baton/ledger/git"
	"baton/schema"
	"baton/teammate/config"
)

const (
	maxSubject = 200
	maxBody    = 8000
)

var errRejected = errors.New("the task has gone back to its author")

// A policy is what the person's git asks of a commit.
type policy struct {
	hooks  git.Hooks
	signed bool
}

func policyOf(ctx context.Context, repo *git.Repo) policy {
	return policy{hooks: repo.Hooks(ctx), signed: repo.Signs(ctx)}
}

// commit makes the commit that lands the task on a parent, unless an earlier try has.
func (l *landing) commit(ctx context.Context, parent string, p policy) (err error) {
	defer l.session.End()
	l.merged.Base = parent
	if l.task.Landing != "" && l.repo.Resolve(ctx, l.task.Landing+"^") == parent {
		l.merged.Hash = l.task.Landing
		return nil
	}
	message, err := l.message(ctx, p.hooks, l.merged)
	if err != nil {
		return err
	}
	l.merged.Hash, err = p.sign(ctx, l.repo, l.merged.Hash, message, parent)
	return err
}

// sign makes a commit, signed if the person's are.
func (p policy) sign(ctx context.Context, repo *git.Repo, tree, message, parent string) (string, error) {
	if !p.signed {
		return repo.Commit(ctx, tree, message, parent)
	}
	commit, err := repo.SignedCommit(ctx, tree, message, parent)
	if err != nil {
		return "", schema.InfrastructureFault("unlock your key, or mend user.signingkey", "its commit cannot be signed: %v", err)
	}
	return commit, nil
}

// message returns the commit's message, as the commit-msg hook leaves it.
func (l *landing) message(ctx context.Context, hooks git.Hooks, merged schema.Artifact) (string, error) {
	draft := Message(ctx, l.Ledger, l.Team.Commit, l.task, l.Ledger.Report(l.task))
	message, outcome, err := l.session.CommitMsg(ctx, hooks, merged, draft)
	if err != nil {
		return "", err
	}
	if outcome.Failed != "" {
		if err := l.reject(ctx, outcome.Events, outcome.Failed); err != nil {
			return "", err
		}
		return "", errRejected
	}
	if !slices.Equal(ownTrailers(message), ownTrailers(draft)) {
		return "", schema.InfrastructureFault("have it leave them alone", "the commit-msg hook changes the Baton- lines of the message")
	}
	return message, nil
}

func ownTrailers(message string) []string {
	return regexp.MustCompile(`(?m)^\s*Baton-\w+: .*$`).FindAllString(message, -1)
}

// Message returns the message of a task's commit. Before the task is approved, that is a draft.
func Message(ctx context.Context, l *ledger.Ledger, policy config.Commit, t *schema.Task, summary string) string {
	summary = schema.Printable(schema.Mask(strings.ReplaceAll(summary, "\r\n", "\n")))
	first, rest, _ := strings.Cut(strings.TrimSpace(summary), "\n")
	subject, body := subjectOf(policy.Subject, t, first), summary
	switch {
	case t.Exec != "": // the rest is what its command printed
		body = first
	case policy.Subject == config.SubjectSummary:
		body = rest
	}
	asked := usersWords(l, t)
	subject = defused(inert(subject, asked), ownWords)
	body = defused(inert(strings.TrimSpace(clip(body)), asked), anyTrailer)
	paragraphs := []string{subject, body, credit(t), trailers(ctx, l, policy, t)}
	return strings.Join(slices.DeleteFunc(paragraphs, func(p string) bool { return p == "" }), "\n\n") + "\n"
}

func subjectOf(template string, t *schema.Task, first string) string {
	title := schema.MaskKnown(t.Title)
	switch {
	case template == config.SubjectSummary && first != "" && t.Exec == "":
		return schema.Line(first, maxSubject)
	case template == config.SubjectSummary: // nobody wrote one
		return schema.Line(title, maxSubject)
	case template == "":
		return ledger.Subject(t.ID, title)
	}
	return schema.Line(strings.NewReplacer("{id}", t.ID, "{title}", title, "{summary}", first).Replace(template), maxSubject)
}

func clip(body string) string {
	if len(body) <= maxBody {
		return body
	}
	return strings.ToValidUTF8(body[:maxBody], "") + "…"
}

func credit(t *schema.Task) string {
	var approvers []string
	for _, a := range t.Approvals {
		if a.By == schema.Baton {
			a.By = schema.Checks
		}
		approvers = append(approvers, a.By)
	}
	if len(approvers) == 0 {
		return fmt.Sprintf("By %s.", strings.Join(t.Authors, " and "))
	}
	return fmt.Sprintf("By %s, approved by %s.", strings.Join(t.Authors, " and "), strings.Join(approvers, " and "))
}

func trailers(ctx context.Context, l *ledger.Ledger, policy config.Commit, t *schema.Task) string {
	lines := []string{git.LedgerTrailer + ": " + l.Name, git.TaskTrailer + ": " + t.ID}
	if b, err := l.Board(); err == nil { // the write that comes next tells of a ledger that cannot be read
		if issue := b.Keyed(schema.KeyIssue, t.ID); issue != "" {
			lines = slices.Insert(lines, 0, "Refs: "+issue)
		}
	}
	if policy.Subject != "" {
		lines = append(lines, git.TitleTrailer+": "+inert(git.Title(schema.MaskKnown(t.Title)), usersWords(l, t)))
	}
	if t.Grade != "" {
		lines = append(lines, git.GradeTrailer+": "+t.Grade)
	}
	if len(t.Approvals) > 0 {
		lines = append(lines, git.ApprovalTrailer+": "+approval(t))
	}
	if policy.Signoff {
		name, email := l.Repo.User(ctx)
		lines = append(lines, fmt.Sprintf("Signed-off-by: %s <%s>", name, email))
	}
	return strings.Join(lines, "\n")
}

// approval returns the hash of the event that completed a task's approvals.
func approval(t *schema.Task) string { return t.Approvals[len(t.Approvals)-1].Hash }
