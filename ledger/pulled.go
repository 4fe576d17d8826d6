package ledger

// This file finds the tasks that git has brought, and holds them while a team is running.

import (
	"slices"
	"strings"
	"sync"

	"baton/ledger/git"
	"baton/schema"
)

// untrustedReason is on a task that git has brought beside a running team.
const untrustedReason = "git brought this while the team was running: read it, and run baton trust"

// committed is the file as HEAD has it, with the origin of each line.
type committed struct {
	text     string
	lines    func() []git.BlamedLine
	madeHere func() func(commit string) bool
}

func (l *Ledger) committed() committed {
	if l.Repo == nil {
		return committed{}
	}
	text, _ := l.Repo.Pipe("", "cat-file", "blob", "HEAD:"+l.Name) // the file need not be tracked
	return committed{
		text: text,
		lines: sync.OnceValue(func() []git.BlamedLine {
			lines, _ := l.Repo.Blame(l.Name) // without them, nobody is credited
			return lines
		}),
		madeHere: sync.OnceValue(func() func(string) bool {
			madeHere, _ := l.Repo.MadeHere() // without a reflog, nothing was
			return madeHere
		}),
	}
}

// origin returns the committed line that holds one of some texts, if a commit from elsewhere wrote it.
func (c committed) origin(texts []string) (_ git.BlamedLine, fetched bool) {
	for _, text := range texts {
		if text == "" || !strings.Contains(c.text, text) {
			continue
		}
		holds := func(line git.BlamedLine) bool { return strings.Contains(line.Text, text) }
		lines := c.lines()
		if i := slices.IndexFunc(lines, func(line git.BlamedLine) bool { return holds(line) && !c.madeHere()(line.Commit) }); i >= 0 {
			return lines[i], true
		}
	}
	return git.BlamedLine{}, false
}

// instructions lists the parts of a task that a teammate or a shell acts on.
func instructions(spec *schema.Spec) []string {
	return slices.Concat([]string{spec.Title, spec.Exec}, spec.Checks, spec.Accept, strings.Split(spec.Body, "\n"))
}

// handSpec makes a request that adds or edits a task. old is nil for a new task. If git brought the
// change, the record credits the commit's author, and beside a running team the task waits for the user.
func (s *save) handSpec(e schema.Event, old *schema.Spec) {
	news := instructions(e.Spec)
	if old != nil {
		known := instructions(old)
		news = slices.DeleteFunc(news, func(text string) bool { return slices.Contains(known, text) })
	}
	line, fetched := git.BlamedLine{}, false
	if s.isCommitted(e.Spec.Title, news) {
		line, fetched = s.committed().origin(news)
	}
	if fetched {
		e.User = line.Author
		e.Meta = map[string]string{schema.MetaCommit: line.Commit}
	}
	s.hand(e)
	b := s.tx.Board
	checkedOut := s.stamp == byGit && old == nil
	if running := b.Started > 0 && !b.Stopped; running && (fetched || checkedOut) {
		s.brought = append(s.brought, e.Task)
	}
}

// isCommitted reports whether HEAD's copy of the file gives a task of that title one of some instructions.
// The user may well type a check that another task has.
func (s *save) isCommitted(title string, news []string) bool {
	if len(news) == 0 || s.committed().text == "" {
		return false
	}
	return slices.ContainsFunc(s.committedSpecs()[title], func(committed string) bool {
		return committed != "" && slices.Contains(news, committed)
	})
}

// readCommittedSpecs returns the instructions of the tasks in HEAD's copy of the file, by title.
func (s *save) readCommittedSpecs() map[string][]string {
	byTitle := map[string][]string{}
	doc, problem := s.theirs.Reading().Parse([]byte(s.committed().text))
	if problem != nil {
		return byTitle
	}
	for _, it := range doc.Items {
		byTitle[it.Title] = append(byTitle[it.Title], instructions(&it.Spec)...)
	}
	return byTitle
}

// holdBrought blocks the open tasks that git has brought, and those under them.
func (s *save) holdBrought() {
	b := s.tx.Board
	for queue := s.brought; len(queue) > 0; queue = queue[1:] {
		t := b.Task(queue[0])
		if t == nil {
			continue
		}
		for _, child := range b.Children(t) {
			queue = append(queue, child.ID)
		}
		if !b.Group(t) && !t.State.Ended() && t.State != schema.Blocked {
			meta := map[string]string{schema.MetaCause: schema.CauseTrust}
			_, _ = s.tx.Try(schema.Event{ // baton may block any open task
				Kind: schema.Block, Actor: schema.Baton, Task: t.ID, Text: untrustedReason, Meta: meta, Causes: s.causes,
			})
		}
	}
}
