// Package export tells other tools who wrote which lines.
package export

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"baton/ledger"
	"baton/schema"
)

// Who can be behind a change, in the words of Agent Trace.
const (
	byAI      = "ai"
	byHuman   = "human"
	byBoth    = "mixed"
	byUnknown = "unknown" // a command, or a member who may be a user or an agent
)

// An attribution is the lines that one landing contributes to one commit of the history.
type attribution struct {
	landing ledger.Landing
	commit  string
	authorship
	files []fileLines
}

// An authorship is who worked on a task, up to one of its landings.
type authorship struct {
	kind      string
	model     string // every model or agent that took a turn, or else the one that claimed it
	models    []string
	members   []string
	approvers []string
	grade     string
}

type fileLines struct {
	path   string
	ranges []lineRange
}

type lineRange struct {
	Start int `json:"start_line"`
	End   int `json:"end_line"`
}

// attributions lists the landings in the history of HEAD, the oldest first.
func attributions(ctx context.Context, l *ledger.Ledger) ([]attribution, error) {
	landings, err := l.Landings(ctx, "HEAD")
	if err != nil {
		return nil, err
	}
	landings = slices.DeleteFunc(landings, func(g ledger.Landing) bool { return len(g.Carriers) == 0 })
	var commits []string
	authors := map[string]authorship{}
	for _, g := range landings {
		commits = append(commits, g.Commit, g.Carriers[0])
		if _, known := authors[g.Event.Hash]; known {
			continue
		}
		if err := readAuthors(g.Record, authors); err != nil {
			return nil, err
		}
	}
	added, err := l.AddedLines(ctx, commits...)
	if err != nil {
		return nil, fmt.Errorf("reading the lines that the landed commits add: %w", err)
	}
	all := make([]attribution, len(landings))
	for i, g := range slices.Backward(landings) { // in a squash, a line belongs to the last task that added it
		commit := g.Carriers[0]
		var own []ledger.AddedLine
		own, added[commit] = partitionLines(added[commit], added[g.Commit])
		all[i] = attribution{landing: g, commit: commit, authorship: authors[g.Event.Hash], files: inRanges(own)}
	}
	return all, nil
}

// partitionLines divides the lines of a commit into those that a landing also added, and the rest.
func partitionLines(lines, landed []ledger.AddedLine) (own, rest []ledger.AddedLine) {
	left := map[ledger.AddedLine]int{}
	unplaced := func(line ledger.AddedLine) ledger.AddedLine {
		return ledger.AddedLine{Path: line.Path, Text: line.Text}
	}
	for _, line := range landed {
		left[unplaced(line)]++
	}
	for _, line := range lines {
		if left[unplaced(line)] == 0 {
			rest = append(rest, line)
			continue
		}
		left[unplaced(line)]--
		own = append(own, line)
	}
	return own, rest
}

func inRanges(lines []ledger.AddedLine) (files []fileLines) {
	for _, line := range lines {
		if len(files) == 0 || files[len(files)-1].path != line.Path {
			files = append(files, fileLines{path: line.Path})
		}
		f := &files[len(files)-1]
		if last := len(f.ranges) - 1; last >= 0 && f.ranges[last].End+1 == line.Number {
			f.ranges[last].End++
		} else {
			f.ranges = append(f.ranges, lineRange{line.Number, line.Number})
		}
	}
	return files
}

// readAuthors notes who is behind each landing of a record, by the hash of its event.
func readAuthors(record *ledger.Ledger, authors map[string]authorship) error {
	sofar := map[string]authorship{}
	isExec := map[string]bool{}
	for e, err := range record.Events(0) {
		if err != nil {
			return err
		}
		if e.Spec != nil {
			isExec[e.Task] = e.Spec.Exec != ""
		}
		a := sofar[e.Task]
		a.add(e, isExec[e.Task])
		sofar[e.Task] = a
		if e.Kind == schema.Land {
			authors[e.Hash] = a
			delete(sofar, e.Task)
		}
	}
	return nil
}

func (a *authorship) add(e schema.Event, isExec bool) {
	model := e.Meta[schema.MetaModel]
	a.grade = cmp.Or(e.Meta[schema.MetaGrade], a.grade)
	switch {
	case e.Kind == schema.Claim && e.To == schema.InProgress && isExec:
		a.join(e.Actor, "")
	case e.Kind == schema.Claim && e.To == schema.InProgress:
		a.join(e.Actor, model)
	case e.Kind == schema.Handoff:
		a.join(e.Member, "")
	case e.Kind == schema.Turn && slices.Contains(a.members, e.Actor):
		if model != "" && !slices.Contains(a.models, model) {
			a.models = append(a.models, model)
		}
		a.join(e.Actor, model)
	case e.Kind == schema.Submit:
		a.approvers = nil
	case e.Kind == schema.Approve:
		a.approvers = append(a.approvers, e.Actor)
	}
}

func (a *authorship) join(member, model string) {
	if !slices.Contains(a.members, member) {
		a.members = append(a.members, member)
	}
	if model != "" {
		a.model = cmp.Or(strings.Join(a.models, " + "), model)
	}
	switch byUser := slices.Contains(a.members, schema.Human); {
	case byUser && a.model != "":
		a.kind = byBoth
	case a.model != "":
		a.kind = byAI
	case byUser && len(a.members) == 1:
		a.kind = byHuman
	default:
		a.kind = byUnknown
	}
}
