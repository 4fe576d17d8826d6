package ledger

// This file keeps the journal true to the branches: to their names, and to the work that they hold.

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"baton/ledger/disk"
	"baton/ledger/internal/trace"
	"baton/schema"
)

// A survey is what was last found on the branches. Its file has the traces after it, which are read only if something has moved.
type survey struct {
	Stamp string            `json:"stamp"`
	Lost  map[string]string `json:"lost"` // by task, what has become of its work
	Gone  []string          `json:"gone"` // branches that were deleted, not renamed
}

func (l *Ledger) surveyPath() string { return filepath.Join(l.Dir, "cache", "branches") }

// A lookout reads the branches that a board's tasks are on.
type lookout struct {
	l     *Ledger
	board *schema.Board
	tips  map[string]string // "" for a branch that is gone
	stamp string            // differs whenever a survey might
}

func isFollowed(t *schema.Task) bool {
	return t.State == schema.Completed && t.Landing != "" && t.Branch != ""
}

// lookOut runs no git command, and reads only a small file for each branch.
func (l *Ledger) lookOut(ctx context.Context, b *schema.Board) lookout {
	o := lookout{l: l, board: b, tips: map[string]string{}}
	watch := func(branch string) {
		if _, known := o.tips[branch]; !known && branch != "" {
			o.tips[branch] = l.Repo.Tip(ctx, branch)
		}
	}
	landings := 0
	for _, t := range b.Tasks {
		if isFollowed(t) {
			landings += t.Last
		}
		if isFollowed(t) || t.Held() || t.State == schema.Review {
			watch(t.Branch)
		}
	}
	here := ""
	if len(o.gone()) > 0 {
		here = l.Repo.Branch(ctx)
		watch(here)
	}
	if landings > 0 || here != "" {
		o.stamp = fmt.Sprint(o.tips, here, landings)
	}
	return o
}

func (o lookout) gone() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(o.tips)), func(branch string) bool { return o.tips[branch] != "" })
}

// branchOf returns where a task's work should be: on its branch, or once that is deleted, on the one checked out.
func (o lookout) branchOf(ctx context.Context, t *schema.Task) string {
	if o.tips[t.Branch] == "" {
		return o.l.Repo.Branch(ctx)
	}
	return t.Branch
}

// lastSurvey returns the last survey, and a way to read its traces. A cache that cannot be read is an empty one.
func (l *Ledger) lastSurvey() (last survey, traces func() map[string]trace.Trace) {
	data, _ := os.ReadFile(l.surveyPath())
	head, rest, _ := bytes.Cut(data, []byte("\n"))
	if json.Unmarshal(head, &last) != nil {
		last = survey{}
	}
	return last, func() (traces map[string]trace.Trace) {
		if json.Unmarshal(rest, &traces) != nil {
			return nil
		}
		return traces
	}
}

// survey follows each completed task from the traces before to the tip of its branch.
func (o lookout) survey(ctx context.Context, before map[string]trace.Trace) (survey, map[string]trace.Trace, error) {
	found := survey{Stamp: o.stamp, Lost: map[string]string{}, Gone: o.gone()}
	tasks := slices.DeleteFunc(slices.Clone(o.board.Tasks), func(t *schema.Task) bool { return !isFollowed(t) })
	slices.SortStableFunc(tasks, func(t, u *schema.Task) int { return t.Since.Compare(u.Since) })
	landings := map[string][]trace.Landing{}
	for _, t := range tasks {
		branch := o.branchOf(ctx, t)
		landings[branch] = append(landings[branch], trace.Landing{Commit: t.Landing, Approval: lastApproval(t)})
	}
	traces := map[string]trace.Trace{}
	for branch, all := range landings {
		if o.tips[branch] == "" {
			continue
		}
		next, err := before[branch].Follow(ctx, o.l.Repo, o.tips[branch], all)
		if err != nil {
			return found, nil, fmt.Errorf("cannot tell whether landed work is still on %s: %w", branch, err)
		}
		traces[branch] = next
	}
	for _, t := range tasks {
		branch := o.branchOf(ctx, t)
		if fate, traced := traces[branch].Fates[t.Landing]; traced && !fate.Held() {
			found.Lost[t.ID] = lossOf(t.Landing, branch, fate)
		}
	}
	return found, traces, nil
}

func lastApproval(t *schema.Task) string {
	if len(t.Approvals) == 0 {
		return ""
	}
	return t.Approvals[len(t.Approvals)-1].Hash
}

func lossOf(landing, branch string, fate trace.Fate) string {
	if len(fate) == 0 {
		return fmt.Sprintf("its work is gone from %s, which no longer has commit %.7s, as after a reset", branch, landing)
	}
	return fmt.Sprintf("its work is gone from %s: it was reverted by commit %.7s", branch, fate.Last())
}

// followBranches records what git has done to the branches since the last write.
func (tx *Tx) followBranches() {
	l := tx.l
	if l.Repo == nil {
		return
	}
	o := l.lookOut(tx.ctx, tx.Board)
	if o.stamp == "" {
		return
	}
	last, traces := l.lastSurvey()
	if last.Stamp != o.stamp && tx.followRenames(o.gone(), last.Gone) {
		o = l.lookOut(tx.ctx, tx.Board)
	}
	if last.Stamp != o.stamp {
		found, after, err := o.survey(tx.ctx, traces())
		if err != nil {
			tx.problem = err
			return
		}
		l.keepSurvey(found, after)
		last = found
	}
	tx.noteLosses(last.Lost)
}

func (l *Ledger) keepSurvey(found survey, traces map[string]trace.Trace) {
	var data bytes.Buffer
	enc := json.NewEncoder(&data)
	if enc.Encode(found) == nil && enc.Encode(traces) == nil {
		disk.Cache(l.surveyPath(), data.Bytes())
	}
}

// followRenames reports whether any of the branches that are gone has only been renamed.
func (tx *Tx) followRenames(gone, deleted []string) (renamed bool) {
	for _, old := range gone {
		if slices.Contains(deleted, old) {
			continue
		}
		if name := tx.l.Repo.Renamed(tx.ctx, old); name != "" {
			_, _ = tx.Try(schema.Event{Kind: schema.Rebranch, Actor: schema.Baton, Text: old, Branch: name}) // no rule refuses it
			renamed = true
		}
	}
	return renamed
}

func (tx *Tx) noteLosses(lost map[string]string) {
	for _, t := range tx.Board.Tasks {
		if t.Lost == "" && len(lost) == 0 {
			continue
		}
		how := lost[t.ID]
		if t.Forgone || (how == "") == (t.Lost == "") {
			continue
		}
		e := schema.Event{Kind: schema.Lost, Actor: schema.Baton, Task: t.ID, Text: how}
		if how == "" {
			e.Kind = schema.Found
		}
		_, _ = tx.Try(e) // only a completed task is followed, and no rule refuses that
	}
}

// checkLosses lists the tasks whose work is gone, and that the person has not decided on.
func (a *Audit) checkLosses(ctx context.Context) {
	if a.l.Repo == nil {
		return
	}
	_, before := a.l.lastSurvey()
	o := a.l.lookOut(ctx, a.board)
	found, traces, err := o.survey(ctx, before())
	if err != nil {
		a.Doubts = append(a.Doubts, err.Error())
	}
	for _, t := range a.board.Tasks {
		how := found.Lost[t.ID]
		if how == "" || t.Forgone {
			continue
		}
		notPulledYet := a.l.foreign && len(traces[o.branchOf(ctx, t)].Fates[t.Landing]) == 0
		if !notPulledYet {
			a.Lost = append(a.Lost, t.ID+" is ticked, but "+how)
		}
	}
}
