package land

import (
	"fmt"
	"strings"

	"baton/ledger"
	"baton/ledger/disk"
	"baton/ledger/git"
	"baton/schema"
)

// commit makes the commit that lands the task, unless an earlier try has.
func (l *landing) commit(tree string) (string, error) {
	if l.task.Landing != "" && l.repo.Resolve(l.task.Landing+"^") == l.tip {
		return l.task.Landing, nil
	}
	commit, err := l.repo.Commit(tree, l.message(), l.tip)
	if err != nil {
		return "", err
	}
	if err := l.repo.Pin(commit); err != nil {
		return "", err
	}
	return commit, disk.Step("land.committed", commit)
}

func (l *landing) message() string {
	t := l.task
	var approvers []string
	for _, a := range t.Approvals {
		if a.By == schema.Baton {
			a.By = schema.Checks
		}
		approvers = append(approvers, a.By)
	}
	// On one line, and after a name, the summary cannot pass for a trailer.
	credit := fmt.Sprintf("By %s, approved by %s. %s", strings.Join(t.Authors, " and "), strings.Join(approvers, " and "), schema.Line(t.Summary, 400))
	trailers := fmt.Sprintf("%s: %s\n%s: %s\n%s: %s\n", git.LedgerTrailer, l.site.Ledger.Name, git.TaskTrailer, t.ID, git.ApprovalTrailer, l.approval())
	return ledger.Subject(t.ID, t.Title) + "\n\n" + strings.TrimSpace(credit) + "\n\n" + trailers
}
