package story

// This file finds the task that somebody asks about.

import (
	"fmt"
	"path/filepath"
	"strconv"
	"strings"

	"baton/ledger"
	"baton/ledger/git"
	"baton/schema"
)

const fetchRecords = "git fetch origin 'refs/baton/*:refs/baton/*'"

// Why tells the story of a task, of FILE:LINE, or of a commit.
func Why(l *ledger.Ledger, subject string) (*Story, error) {
	records, err := l.Records()
	if err != nil {
		return nil, err
	}
	s, err := fullestStory(records, subject)
	if s != nil || err != nil {
		return s, err
	}
	if l.Repo == nil {
		return nil, unknown(records, subject)
	}
	if file, n, ok := fileAndLine(subject); ok {
		o, err := blame(l.Repo, file, n)
		if err != nil {
			return nil, err
		}
		return trace(l, o, subject+"  "+o.text)
	}
	if commit := l.Repo.Resolve(subject); commit != "" {
		return trace(l, &origin{commit: commit}, fmt.Sprintf("commit %.7s", commit))
	}
	return nil, unknown(records, subject)
}

// fullestStory returns the story of a task, or nil if no record has it. The
// clone that did the work knows more than one that imported the result.
func fullestStory(records []*ledger.Ledger, id string) (*Story, error) {
	var first *Story
	for _, record := range records {
		s, err := about(record, id, nil)
		if lacksTask := schema.Code(err) != ""; lacksTask {
			continue
		}
		if err != nil {
			return nil, err
		}
		t := s.board.Task(id)
		if workedOnThere := !t.Imported && len(t.Authors) > 0; workedOnThere {
			return s, nil
		}
		if first == nil {
			first = s
		}
	}
	return first, nil
}

func fileAndLine(subject string) (file string, n int, ok bool) {
	colon := strings.LastIndex(subject, ":")
	if colon <= 0 {
		return "", 0, false
	}
	n, err := strconv.Atoi(subject[colon+1:])
	return subject[:colon], n, err == nil
}

// unknown refuses a subject that is no task, line or commit.
func unknown(records []*ledger.Ledger, subject string) error {
	remedy := "nothing has happened here yet; in a clone, run: " + fetchRecords
	if len(records) > 0 {
		b, err := records[0].Board()
		if err != nil {
			return err
		}
		remedy = "give FILE:LINE, a commit, or a task: " + schema.Suggest(subject, b.IDs())
	}
	return schema.Refuse(schema.BadInput, remedy, "the journal has no task %q, and that is no line or commit", subject)
}

// trace tells the story of the task that an origin comes from.
func trace(l *ledger.Ledger, o *origin, subject string) (*Story, error) {
	if o.commit == "" {
		return notLanded(subject, "it is not committed."), nil
	}
	landed, how := landedBy(l.Repo, o)
	if landed.Task == "" {
		return traceByCommit(l, o, subject)
	}
	if !filepath.IsLocal(landed.Ledger) {
		return notLanded(subject, "its trailers name no ledger of this repository."), nil
	}
	return traceByApproval(l.Root, o, landed, subject+how)
}

// traceByApproval follows a landing's trailers, into the ledger that they name.
func traceByApproval(root string, o *origin, landed git.Landed, subject string) (*Story, error) {
	l, err := ledger.Open(filepath.Join(root, landed.Ledger))
	if err != nil {
		return nil, err
	}
	o.approval = landed.Approval
	s, err := storyByHash(l, o, landed.Approval, subject)
	if s != nil || err != nil {
		return s, err
	}
	return nil, schema.Refuse(schema.BadInput, "run: "+fetchRecords,
		"commit %.7s says that it landed %s of %s, but that journal is not here", o.commit, landed.Task, landed.Ledger)
}

// traceByCommit looks for a commit that has no trailers, as when it was submitted where it stood.
func traceByCommit(l *ledger.Ledger, o *origin, subject string) (*Story, error) {
	s, err := storyByHash(l, o, o.commit, subject)
	if s != nil || err != nil {
		return s, err
	}
	by, _ := l.Repo.Run("log", "-1", "--no-show-signature", "--format=%h, by %an on %as: %s", o.commit)
	return notLanded(subject, "it comes from commit "+by), nil
}

// storyByHash tells of the task that approved, submitted, landed or undid an origin,
// among the events that hold a hash. It returns nil if there is none.
func storyByHash(l *ledger.Ledger, o *origin, hash, subject string) (*Story, error) {
	records, err := l.Records()
	if err != nil {
		return nil, err
	}
	for _, record := range records {
		for e := range record.Events(0, hashNeedle(hash)) {
			if !o.comesFrom(e) {
				continue
			}
			s, err := about(record, e.Task, o)
			if err != nil {
				return nil, err
			}
			s.Subject = subject
			return s, nil
		}
	}
	return nil, nil
}

func (o *origin) comesFrom(e schema.Event) bool {
	submitsOrUndoes := e.Kind == schema.Submit || e.Kind == schema.Reopen
	return e.Hash == o.approval || e.Kind == schema.Land || submitsOrUndoes && schema.Find(e.Artifacts, schema.Commit).Hash == o.commit
}

func notLanded(subject, why string) *Story {
	return &Story{Subject: subject + "\nbaton did not land this: " + why, Steps: []Step{}, Weak: []string{}}
}
