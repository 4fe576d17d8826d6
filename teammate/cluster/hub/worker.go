package hub

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"baton/schema"
	"baton/teammate/cluster/remote"
	"baton/teammate/tasks"
	"baton/teammate/workspace"
)

// A remoteWorker is the hub's end of one member of another machine.
type remoteWorker struct {
	coordinator *tasks.Coordinator
	name        string

	life    context.Context
	end     context.CancelFunc
	unjoin  func()
	leaving sync.Once

	calls    sync.RWMutex // those that begin or end an attempt run alone
	sending  sync.Mutex
	order    atomic.Pointer[workspace.RemoteOrder]
	hubFault atomic.Bool // the hub has met a fault of its own in this attempt
}

// host joins as a member of another machine.
func host(ctx context.Context, s *tasks.Service, launch tasks.LaunchConfig, changes <-chan struct{}) (*remoteWorker, error) {
	coordinator, unjoin, err := s.Coordinate(ctx, launch, changes)
	if err != nil {
		return nil, err
	}
	w := &remoteWorker{coordinator: coordinator, name: launch.Name, unjoin: unjoin}
	w.life, w.end = context.WithCancel(context.Background())
	return w, nil
}

// leave ends the member's calls, and releases its task with the work that it last sent.
func (w *remoteWorker) leave(reason string) {
	w.leaving.Do(func() {
		w.end()
		w.calls.Lock()
		defer w.calls.Unlock()
		w.sending.Lock()
		defer w.sending.Unlock()
		s := w.coordinator.Current().Service
		s.Ledger.WarnIf(s.Workspaces().ReleaseStopped(context.Background(), w.name, reason))
		w.unjoin()
	})
}

func (w *remoteWorker) gone() error {
	if w.life.Err() == nil {
		return nil
	}
	return schema.Refuse(schema.CodeStale, "join again", "%s has left", w.name)
}

// serve makes one of the member's calls, through the authorizer.
func (w *remoteWorker) serve(ctx context.Context, attempt int, req remote.Request) ([]byte, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(w.life, cancel)()
	lock := w.calls.RLocker()
	if slices.Contains([]string{"Next", "Take", "Finish"}, req.Method) {
		lock = &w.calls
	}
	lock.Lock()
	defer lock.Unlock()
	if err := w.gone(); err != nil {
		return nil, err
	}
	return remote.Dispatch(ctx, coordinatorAuthorizer{Coordinator: w.coordinator, worker: w}, attempt, req)
}

// lastOrder returns what the member's worktree is to hold.
func (w *remoteWorker) lastOrder() (workspace.RemoteOrder, bool) {
	if order := w.order.Load(); order != nil {
		return *order, true
	}
	return workspace.RemoteOrder{}, false
}

// deposit keeps the member's work on the job of its latest order. unpack brings the objects.
func (w *remoteWorker) deposit(s *tasks.Service, job workspace.Job, files workspace.Files, unpack func() error) error {
	w.sending.Lock()
	defer w.sending.Unlock()
	if err := w.gone(); err != nil {
		return err
	}
	order, _ := w.lastOrder()
	if job.Task == "" || job != order.Job {
		return schema.Refuse(schema.CodeStale, "it is not needed any more", "that is not the work that %s has in hand", w.name)
	}
	if err := unpack(); err != nil {
		return schema.Refuse(schema.CodeNoArtifact, "undo what it names", "the hub cannot take this work: %v", err)
	}
	return s.Workspaces().Receive(context.WithoutCancel(w.life), w.name, order, files)
}

// noteFault remembers a fault of the hub's. Only for such a fault may the member pause the team.
func (w *remoteWorker) noteFault(err error) error {
	if schema.IsInfrastructure(err) {
		w.hubFault.Store(true)
	}
	return err
}

// can refuses a request that takes a tool which the member's role lacks.
func (w *remoteWorker) can(ctx context.Context, verb schema.Kind, tool string) error {
	attempt := w.coordinator.Current()
	role, err := attempt.Service.Role(attempt.Actor())
	if err != nil || role.Can(tool) {
		return err
	}
	refusal := schema.Refuse(schema.CodeNoTool, "leave it to another role", "a %s has no tool %q", role.Name, tool)
	return attempt.Service.Events(attempt.Actor()).Refuse(ctx, verb, "", refusal)
}
