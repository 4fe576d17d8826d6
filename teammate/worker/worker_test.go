package worker_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"baton/schema"
	"baton/teammate"
	"baton/teammate/agent"
	"baton/teammate/config"
	"baton/teammate/loop"
	"baton/teammate/model"
	"baton/teammate/worker"
	"baton/testdata/tools/fixture"
)

func TestMain(m *testing.M) { fixture.Main(m) }

// team offers one task, and records the calls that decide what becomes of it.
type team struct {
	attempt
	offered bool
}

type attempt struct {
	teammate.Attempt // any other call panics

	task  schema.Task
	dir   string
	fails map[string]error // by method
	lost  bool             // the claim ends while the worktree is being prepared
	calls []string
	stop  func()
}

func (a *attempt) call(name string) error {
	a.calls = append(a.calls, name)
	return a.fails[name]
}

func (t *team) Next(ctx context.Context, _ time.Time) (teammate.WorkKind, error) {
	if t.offered {
		t.stop()
	}
	t.offered = true
	return teammate.WorkTask, ctx.Err()
}

func (t *team) Config(context.Context) (settings teammate.WorkerConfig, _ error) {
	settings.Shell.Time = time.Minute
	return settings, nil
}

func (t *team) Take(context.Context, teammate.WorkKind, string) (teammate.Assignment, error) {
	return teammate.Assignment{Task: &t.task}, t.fails["take"]
}

func (t *team) Attempt(int) teammate.Attempt        { return &t.attempt }
func (t *team) Pause(context.Context, string) error { return t.call("pause") }

func (a *attempt) Prepare(ctx context.Context) (teammate.Workspace, error) {
	if a.lost {
		<-ctx.Done()
		return teammate.Workspace{}, ctx.Err()
	}
	return teammate.Workspace{Dir: a.dir}, a.fails["prepare"]
}

func (a *attempt) AwaitLoss(ctx context.Context) error {
	if !a.lost {
		<-ctx.Done()
	}
	return ctx.Err()
}

func (a *attempt) Announce(_ context.Context, state teammate.Activity) error {
	a.stop() // or the worker would wait for the outage to end
	return a.call(state)
}

func (a *attempt) Stop(_ context.Context, _ teammate.LimitReached) error {
	a.calls = append(a.calls, "stop")
	return refusal(schema.CodeLimit)
}

func (a *attempt) MayRun(context.Context, string) error               { return a.fails["run"] }
func (a *attempt) Task(context.Context, string) (*schema.Task, error) { return &a.task, nil }
func (a *attempt) Requeue(context.Context, string) error              { return a.call("requeue") }
func (a *attempt) Finish(context.Context) error                       { return a.call("finish") }

func (a *attempt) Release(context.Context, string, string) (*schema.Task, error) {
	return nil, a.call("release")
}

func (a *attempt) Block(context.Context, string, string) (*schema.Task, error) {
	return nil, a.call("block")
}

func (a *attempt) Submit(context.Context, string, teammate.Submission) (*schema.Task, error) {
	return nil, a.call("submit")
}

func refusal(code string) error { return schema.Refuse(code, "do something else", "refused") }

func (t *team) work(tb *testing.T) error {
	ctx, stop := context.WithCancel(tb.Context())
	defer stop()
	t.stop = stop
	t.dir = tb.TempDir()
	return worker.Work(ctx, t, nil)
}

func TestHowAnAttemptEnds(t *testing.T) {
	type fails = map[string]error
	diskFull := schema.InfrastructureFault("free some space", "the disk is full")
	for _, c := range []struct {
		name, command string
		fails         fails
		want          []string
	}{
		{"a command passes", "true", nil, []string{"submit", "finish"}},
		{"a command fails", "false", nil, []string{"release", "finish"}},
		{"a rule denies the command", "true", fails{"run": refusal(schema.CodeRule)}, []string{"block", "finish"}},
		{"a check fails", "true", fails{"submit": refusal(schema.CodeCheckFailed)}, []string{"submit", "release", "finish"}},
		{"a warning", "true", fails{"submit": refusal(schema.CodeWarned)}, []string{"submit", "requeue", "finish"}},
		{"nothing changed", "true", fails{"submit": refusal(schema.CodeUnchanged)}, []string{"submit", "stop", "block", "finish"}},
		{"the work cannot be saved", "true", fails{"finish": diskFull}, []string{"submit", "finish", "pause"}},
		{"the machine fails", "", fails{"prepare": diskFull}, []string{"pause", "finish"}},
		{"an outage", "", fails{"prepare": fmt.Errorf("asking: %w", model.ErrOutage)}, []string{"requeue", teammate.Down}},
		{"the budget is spent", "", fails{"prepare": refusal(teammate.CodeSpent)}, []string{"requeue", "finish"}},
		{"an agent's limit", "", fails{"prepare": agent.LimitError{Limit: config.LimitFlowTasks}}, []string{"stop", "block", "finish"}},
		{"an unknown error", "", fails{"prepare": errors.New("unknown")}, []string{"block", "finish"}},
		{"the release is too late", "", fails{"prepare": loop.AttemptError("no"), "release": refusal(schema.CodeNotOwner)}, []string{"release", "finish"}},
		{"another teammate claims first", "", fails{"take": refusal(schema.NothingReady)}, nil},
	} {
		t.Run(c.name, func(t *testing.T) {
			var team team
			team.fails = c.fails
			team.task.Exec = c.command
			if err := team.work(t); err != nil || !slices.Equal(team.calls, c.want) {
				t.Errorf("got %v and the error %v, want %v", team.calls, err, c.want)
			}
		})
	}
}

func TestALostClaimStopsTheAttemptAndSavesItsWork(t *testing.T) {
	var team team
	team.lost = true
	if err := team.work(t); err != nil || !slices.Equal(team.calls, []string{"finish"}) {
		t.Errorf("got %v and the error %v", team.calls, err)
	}
}

func TestTheWorkerEndsIfItCannotEndItsClaim(t *testing.T) {
	broken := errors.New("the coordinator is gone")
	var team team
	team.fails = map[string]error{"prepare": errors.New("unknown"), "block": broken}
	if err := team.work(t); !errors.Is(err, broken) {
		t.Errorf("got %v, want %v", err, broken)
	}
}
