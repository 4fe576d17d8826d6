package teammate

import (
	"context"
	"io"
	"time"

	"baton/schema"
	"baton/teammate/cluster/joined"
	"baton/teammate/seat"
)

// JoinOptions says how to join a team on another machine.
type JoinOptions = joined.Options

// Join works for the hub of a team on another machine, from the current folder, until its run
// is over or ctx ends. The seats that serve is given have no Ledger, and offer only what a desk does.
func Join(ctx context.Context, o JoinOptions, serve Serve) error {
	return joined.Run(ctx, o, func(ctx context.Context, name string, d seat.Desk, conn io.ReadWriteCloser) error {
		return serve(ctx, &Seat{Name: name, desk: d}, conn)
	})
}

// Task returns a task as it now stands.
func (s *Seat) Task(ctx context.Context, id string) (*schema.Task, error) {
	return s.desk.Task(ctx, id)
}

// everySecond is [Seat.Changes] where there is no journal to watch.
func everySecond(ctx context.Context) <-chan struct{} {
	ticks := make(chan struct{})
	go func() {
		for ctx.Err() == nil {
			time.Sleep(time.Second)
			select {
			case <-ctx.Done():
			case ticks <- struct{}{}:
			}
		}
	}()
	return ticks
}
