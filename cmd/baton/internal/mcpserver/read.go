package mcpserver

// This file holds the tools that read tasks and mail.

import (
	"context"

	"baton/cmd/baton/internal/listing"
	"baton/cmd/baton/internal/story"
	"baton/schema"
)

type listArgs struct {
	Ready bool `json:"ready,omitempty" jsonschema:"only those that can be claimed, the next first"`
}

func (s *server) list(ctx context.Context, in listArgs) (any, error) {
	view, err := s.local.Service.Ledger.Read(ctx)
	if err != nil {
		return nil, err
	}
	tasks := listing.Filter{Ready: in.Ready}.Tasks(view.Board)
	return listing.Collect(view.Board, tasks, view.Lines()), nil
}

type showArgs struct {
	taskArgs
	Page int `json:"page,omitempty" jsonschema:"a page of its diff, from 1"`
}

// task returns a task as the file has it, or on a joined machine as the hub does.
func (s *server) task(ctx context.Context, id string) (*schema.Task, error) {
	if s.local == nil {
		return s.attempt.Task(ctx, id)
	}
	view, err := s.local.Service.Ledger.Read(ctx)
	if err != nil {
		return nil, err
	}
	return view.Lookup(id)
}

func (s *server) show(ctx context.Context, in showArgs) (any, error) {
	t, err := s.task(ctx, in.ID)
	if err != nil {
		return nil, err
	}
	if in.Page == 0 {
		return blind(t), nil
	}
	return s.attempt.DiffPage(ctx, t.ID, in.Page)
}

func (s *server) why(ctx context.Context, in taskArgs) (any, error) {
	explained, err := story.Why(ctx, s.local.Service.Ledger, in.ID)
	if err != nil {
		return nil, err
	}
	if explained.State == schema.Review {
		return nil, schema.Refuse(schema.CodeInReview, "use show",
			"the story of %s is hidden while it is in review, so that verdicts stay independent", explained.Task)
	}
	return explained.Text(), nil
}

func (s *server) inbox(ctx context.Context, in waitArgs) (any, error) {
	messages := []schema.Message{}
	err := s.until(ctx, in.timeout(), func() (bool, error) {
		unread, err := s.attempt.Inbox(ctx)
		messages = append(messages, unread...)
		return len(unread) > 0, err
	})
	if err != nil {
		return nil, err
	}
	return messages, s.attempt.Ack(ctx, messages)
}
