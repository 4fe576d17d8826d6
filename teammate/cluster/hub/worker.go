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
	name, role  string
	changes     chan struct{} // signals that the journal has grown

	life      context.Context
	end       context.CancelFunc
	leaveTeam func()
	leaving   sync.Once

	calls    sync.RWMutex // those that begin or end an attempt run alone
	sending  sync.Mutex
	order    atomic.Pointer[workspace.RemoteOrder] // what the member's worktree is to hold
	hubFault atomic.Bool                           // the hub has met a fault of its own in this attempt
}

// newRemoteWorker joins the team as a member of another machine.
func newRemoteWorker(ctx context.Context, s *tasks.Service, launch tasks.LaunchConfig) (_ *remoteWorker, err error) {
	w := &remoteWorker{name: launch.Name, role: launch.Role, changes: make(chan struct{}, 1)}
	w.coordinator, w.leaveTeam, err = s.Coordinate(ctx, launch, w.changes)
	if err != nil {
		return nil, err
	}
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
		w.leaveTeam()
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

// saveSnapshot keeps the member's work on the job of its latest order. unpack brings the objects.
func (w *remoteWorker) saveSnapshot(s *tasks.Service, job workspace.Job, files workspace.Files, unpack func() error) error {
	w.sending.Lock()
	defer w.sending.Unlock()
	if err := w.gone(); err != nil {
		return err
	}
	order := w.order.Load()
	if order == nil || job.Task == "" || job != order.Job {
		return schema.Refuse(schema.CodeStale, "discard the snapshot", "the snapshot is not of %s's current task", w.name)
	}
	if err := unpack(); err != nil {
		return schema.Refuse(schema.CodeNoArtifact, "undo the change that the error names", "the hub cannot take this work: %v", err)
	}
	return s.Workspaces().Receive(context.WithoutCancel(w.life), w.name, *order, files)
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
