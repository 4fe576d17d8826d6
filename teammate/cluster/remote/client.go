package remote

import (
	"context"
	"time"

	"baton/schema"
	"baton/teammate/seat"
)

// A client is a desk at the other end of a wire.
type client struct {
	send func(ctx context.Context, request []byte) (response []byte, err error)
}

func (c client) Task(ctx context.Context, id string) (*schema.Task, error) {
	return call[*schema.Task](ctx, c, "Task", id)
}

func (c client) Add(ctx context.Context, spec schema.Spec) (*schema.Task, error) {
	return call[*schema.Task](ctx, c, "Add", spec)
}

func (c client) Claim(ctx context.Context, want seat.Want) (seat.Assignment, error) {
	return call[seat.Assignment](ctx, c, "Claim", want)
}

func (c client) Submit(ctx context.Context, id string, sub seat.Submission) (*schema.Task, error) {
	return call[*schema.Task](ctx, c, "Submit", id, sub)
}

func (c client) DiffPage(ctx context.Context, id string, page int) (string, error) {
	return call[string](ctx, c, "DiffPage", id, page)
}

func (c client) Approve(ctx context.Context, id string, evidence []string) (*schema.Task, error) {
	return call[*schema.Task](ctx, c, "Approve", id, evidence)
}

func (c client) Reject(ctx context.Context, id string, issues []string) (*schema.Task, error) {
	return call[*schema.Task](ctx, c, "Reject", id, issues)
}

func (c client) Handoff(ctx context.Context, id, to, note string) (*schema.Task, error) {
	return call[*schema.Task](ctx, c, "Handoff", id, to, note)
}

func (c client) Release(ctx context.Context, id, reason string) (*schema.Task, error) {
	return call[*schema.Task](ctx, c, "Release", id, reason)
}

func (c client) Block(ctx context.Context, id, reason string) (*schema.Task, error) {
	return call[*schema.Task](ctx, c, "Block", id, reason)
}

func (c client) Answer(ctx context.Context, id, text string) (*schema.Task, error) {
	return call[*schema.Task](ctx, c, "Answer", id, text)
}

func (c client) Cancel(ctx context.Context, id, reason string) (*schema.Task, error) {
	return call[*schema.Task](ctx, c, "Cancel", id, reason)
}

func (c client) Reopen(ctx context.Context, id, reason string) (*schema.Task, error) {
	return call[*schema.Task](ctx, c, "Reopen", id, reason)
}

func (c client) Send(ctx context.Context, letter seat.Letter) ([]schema.Message, error) {
	return call[[]schema.Message](ctx, c, "Send", letter)
}

func (c client) Inbox(ctx context.Context) ([]schema.Message, error) {
	return call[[]schema.Message](ctx, c, "Inbox")
}

func (c client) Ack(ctx context.Context, messages []schema.Message) error {
	return do(ctx, c, "Ack", messages)
}

func (c client) MayWrite(ctx context.Context, edit seat.Edit) error {
	return do(ctx, c, "MayWrite", edit)
}

func (c client) MayRun(ctx context.Context, command string) error {
	return do(ctx, c, "MayRun", command)
}

func (c client) Refuse(ctx context.Context, refusal schema.Refusal) error {
	return do(ctx, c, "Refuse", refusal)
}

func (c client) Stop(ctx context.Context, reached seat.Reached) error {
	return do(ctx, c, "Stop", reached)
}

func (c client) Next(ctx context.Context, mailAfter time.Time) (seat.Duty, error) {
	return call[seat.Duty](ctx, c, "Next", mailAfter)
}

func (c client) Charter(ctx context.Context) (seat.Charter, error) {
	return call[seat.Charter](ctx, c, "Charter")
}

func (c client) Take(ctx context.Context, duty seat.Duty, model string) (seat.Assignment, error) {
	return call[seat.Assignment](ctx, c, "Take", duty, model)
}

func (c client) AwaitLoss(ctx context.Context) error {
	return do(ctx, c, "AwaitLoss")
}

func (c client) Begin(ctx context.Context) (seat.Bench, error) {
	return call[seat.Bench](ctx, c, "Begin")
}

func (c client) Browse(ctx context.Context) (seat.Bench, error) {
	return call[seat.Bench](ctx, c, "Browse")
}

func (c client) Files(ctx context.Context) ([]string, error) {
	return call[[]string](ctx, c, "Files")
}

func (c client) ReviewBrief(ctx context.Context, bare bool) (seat.Review, error) {
	return call[seat.Review](ctx, c, "ReviewBrief", bare)
}

func (c client) Skill(ctx context.Context, name, file string) (string, error) {
	return call[string](ctx, c, "Skill", name, file)
}

func (c client) Remember(ctx context.Context, note string) error {
	return do(ctx, c, "Remember", note)
}

func (c client) StartTurn(ctx context.Context, turn int) error {
	return do(ctx, c, "StartTurn", turn)
}

func (c client) RecordTurn(ctx context.Context, turn seat.Turn) error {
	return do(ctx, c, "RecordTurn", turn)
}

func (c client) Announce(ctx context.Context, state seat.Activity) error {
	return do(ctx, c, "Announce", state)
}

func (c client) Log(ctx context.Context, text string) error {
	return do(ctx, c, "Log", text)
}

func (c client) Retire(ctx context.Context, reason string) error {
	return do(ctx, c, "Retire", reason)
}

func (c client) Finish(ctx context.Context) error {
	return do(ctx, c, "Finish")
}

func (c client) Pause(ctx context.Context, why string) error {
	return do(ctx, c, "Pause", why)
}
