package mcpserver

import (
	"context"

	"baton/cmd/baton/internal/output"
	"baton/schema"
	"baton/teammate"
	"baton/teammate/tool"
)

type claimArgs struct {
	ID     string `json:"id,omitempty" jsonschema:"the task; by default the next that is ready"`
	Review bool   `json:"review,omitempty" jsonschema:"take only a review"`
	waitArgs
}

func (s *server) claim(ctx context.Context, in claimArgs) (any, error) {
	var a teammate.Assignment
	err := s.until(ctx, in.timeout(), func() (done bool, err error) {
		a, err = s.tryClaim(ctx, in)
		return err == nil, err
	})
	if err != nil {
		return nil, err
	}
	guide, err := s.local.Service.Guide(s.local.Actor())
	if err != nil {
		return nil, err
	}
	return output.Assignment{Task: *blind(a.Task), Brief: guide + "\n" + a.Brief, Worktree: a.Worktree}, nil
}

// tryClaim claims the first ready review or task that the caller asked for.
func (s *server) tryClaim(ctx context.Context, in claimArgs) (a teammate.Assignment, err error) {
	if in.Wait != nil {
		if err := s.notYetReady(ctx, in.ID); err != nil {
			return a, err
		}
	}
	for _, want := range s.wants(in) {
		a, err = s.local.Claim(ctx, want)
		if schema.Code(err) != schema.NothingReady {
			break
		}
	}
	return a, err
}

// notYetReady refuses a task that waits for another, without claiming it.
// A refused claim would write an event, and that event would wake the wait at once.
func (s *server) notYetReady(ctx context.Context, id string) error {
	view, _ := s.local.Service.Ledger.Read(ctx) // the claim itself reports an unreadable ledger
	if view == nil {
		return nil
	}
	t := view.Task(id)
	if t == nil || t.State != schema.Pending {
		return nil
	}
	if waits := view.Waits(t); waits != "" {
		return schema.Refuse(schema.NothingReady, "wait, or pick a ready task", "%s %s", t.ID, waits)
	}
	return nil
}

// wants lists what to claim, in order. Reviews come first, since other members wait for them.
func (s *server) wants(in claimArgs) []teammate.ClaimRequest {
	work := teammate.ClaimRequest{ID: in.ID, Worktree: s.local.Service.Ledger.Repo != nil}
	review := work
	review.Review = true
	switch {
	case !s.role.Can(tool.Approve):
		return []teammate.ClaimRequest{work}
	case in.Review || !s.role.Can(tool.Submit):
		return []teammate.ClaimRequest{review}
	case in.ID != "":
		return []teammate.ClaimRequest{work}
	}
	return []teammate.ClaimRequest{review, work}
}
