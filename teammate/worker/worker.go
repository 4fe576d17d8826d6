// Package worker is a teammate's life: take a task, fill the seat with a model,
// an agent or a command, and hand the work in. It knows only a [teammate.Coordinator].
package worker

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"baton/schema"
	"baton/teammate"
	"baton/teammate/agent"
	"baton/teammate/loop"
	"baton/teammate/model"
	"baton/teammate/prose"
	"baton/teammate/tool"
	"baton/teammate/workspace"
)

const (
	outagePause = 30 * time.Second
	mailPause   = time.Minute // after mail could not be read
	keptMail    = 5           // messages read while idle, for the next task
)

// Serve offers an attempt as MCP tools on a connection, until that closes.
type Serve func(ctx context.Context, attempt teammate.Attempt, settings teammate.WorkerConfig, conn io.ReadWriteCloser) error

type worker struct {
	coordinator teammate.Coordinator
	serve       Serve
	current     teammate.Attempt // the latest

	client    *model.Client
	heard     []schema.Message // read while idle, and kept for the next task
	mailAfter time.Time        // until then, mail waits for a task
}

// Work does whatever the desk has for it, until ctx ends.
func Work(ctx context.Context, coordinator teammate.Coordinator, serve Serve) error {
	w := &worker{coordinator: coordinator, serve: serve}
	for {
		err := w.step(ctx)
		if schema.IsInfrastructure(err) { // as when work cannot be saved
			err = w.coordinator.Pause(ctx, err.Error())
		}
		switch {
		case ctx.Err() != nil:
			return nil //nolint:nilerr // leaving releases the claim
		case errors.Is(err, model.ErrOutage):
			w.sitOut(ctx)
		case err != nil:
			return err
		}
	}
}

func (w *worker) sitOut(ctx context.Context) {
	_ = w.current.Announce(ctx, teammate.Down) // the next call tells of a desk that fails
	w.client = nil
	select {
	case <-ctx.Done():
	case <-time.After(outagePause):
	}
}

// step waits for one kind, and does it.
func (w *worker) step(ctx context.Context) error {
	kind, err := w.coordinator.Next(ctx, w.mailAfter)
	if err != nil {
		return err
	}
	settings, err := w.coordinator.Config(ctx)
	if err != nil {
		return err
	}
	if w.client != nil && !w.client.Matches(settings.Model, settings.Limits) { // team.yaml has changed
		w.client = nil
	}
	w.current = w.coordinator.Attempt(teammate.NoClaim)
	job := &tool.Job{Attempt: w.current, Config: settings}
	if kind == teammate.WorkMail {
		return w.readMail(ctx, job)
	}
	a, err := w.coordinator.Take(ctx, kind, w.brain(settings))
	if schema.Code(err) == schema.NothingReady { // another was quicker
		return nil
	}
	if err != nil {
		return err
	}
	w.current = w.coordinator.Attempt(a.AttemptID())
	job.Attempt = w.current
	job.Task = a.Task
	job.Brief = a.Brief
	job.Mode = tool.Authoring
	if a.State == schema.Review {
		job.Mode = tool.Reviewing
	}
	return w.seeThrough(ctx, job)
}

// brain names what does the teammate's thinking.
func (w *worker) brain(settings teammate.WorkerConfig) string {
	if w.client != nil {
		return w.client.Name
	}
	return cmp.Or(settings.Teammate.Agent, settings.Model.Name)
}

var errTaken = errors.New("the task was taken away")

// seeThrough sees a claim to its end, whatever that is.
func (w *worker) seeThrough(ctx context.Context, job *tool.Job) error {
	held, stop := w.whileHeld(ctx)
	err := w.attempt(held, job)
	taken := errors.Is(context.Cause(held), errTaken)
	stop()
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if err != nil && !taken {
		if err := w.giveUp(ctx, job.Task.ID, err); err != nil {
			return err
		}
	}
	return w.current.Finish(ctx)
}

// whileHeld returns a context that ends with the claim on the task in hand.
func (w *worker) whileHeld(ctx context.Context) (held context.Context, stop func()) {
	held, cancel := context.WithCancelCause(ctx)
	done := make(chan struct{})
	go func() {
		defer close(done)
		if w.current.AwaitLoss(held) == nil {
			cancel(errTaken)
		}
	}()
	return held, func() {
		cancel(nil)
		<-done
	}
}

// attempt works on a claimed task. With no error, it has moved the task on.
func (w *worker) attempt(ctx context.Context, job *tool.Job) error {
	prepared, err := w.current.Prepare(ctx)
	if err != nil {
		return err
	}
	job.Dir = prepared.Dir
	job.Brief += prepared.Note
	job.Config.Shell.Env = slices.Concat(job.Config.Shell.Env, prepared.Env)
	switch {
	case job.Task.Exec != "" && job.Mode == tool.Authoring:
		return execute(ctx, job)
	case job.Config.Teammate.Agent != "":
		return delegate(ctx, job, w.serve)
	}
	return w.converse(ctx, job)
}

func (w *worker) converse(ctx context.Context, job *tool.Job) error {
	if w.client == nil {
		client, err := loop.Open(ctx, job.Config)
		if err != nil {
			return err
		}
		w.client = client
	}
	c := loop.Conversation{Job: job, Toolset: tool.NewToolset(job), Client: w.client, Heard: w.heard}
	err := c.Run(ctx)
	w.heard = c.Heard[max(0, len(c.Heard)-keptMail):]
	if job.Mode == tool.Authoring { // it has been told
		w.heard = nil
	}
	return err
}

// giveUp ends a claim whose attempt failed. An outage or a pause costs the task nothing,
// a setback costs an attempt, and anything else is for the person.
func (w *worker) giveUp(ctx context.Context, id string, why error) (err error) {
	if limit, reached := errors.AsType[agent.LimitError](why); reached {
		why = w.current.Stop(ctx, teammate.LimitReached{Limit: limit.Limit, Fact: strings.Replace(why.Error(), limit.Error(), limit.Fact, 1)})
	}
	_, setback := errors.AsType[loop.AttemptError](why)
	outage := errors.Is(why, model.ErrOutage)
	switch {
	case schema.IsInfrastructure(why):
		err = w.coordinator.Pause(ctx, why.Error())
	case setback:
		_, err = w.current.Release(ctx, id, why.Error())
	case outage || schema.Code(why) == teammate.CodeSpent:
		err = w.current.Requeue(ctx, why.Error())
	default:
		_, err = w.current.Block(ctx, id, why.Error())
	}
	takenMeanwhile := schema.Code(err) != ""
	if err != nil && !takenMeanwhile {
		return err
	}
	if outage {
		return why
	}
	return nil
}

// readMail gives an idle teammate one read-only turn on its mail.
func (w *worker) readMail(ctx context.Context, job *tool.Job) error {
	job.Mode = tool.Chatting
	err := w.converse(ctx, job)
	if err != nil && ctx.Err() == nil && schema.Code(err) != schema.CodeLimit {
		w.mailAfter = time.Now().Add(mailPause)
		return w.current.Log(ctx, "its mail has to wait: "+err.Error())
	}
	return nil
}

// execute does a task that is a command.
func execute(ctx context.Context, job *tool.Job) error {
	command := job.Task.Exec
	if err := job.Attempt.MayRun(ctx, command); err != nil {
		return err
	}
	result, err := job.Shell().Run(ctx, job.Dir, command, "")
	if err != nil {
		return err
	}
	result.Output = schema.Mask(result.Output) // a secret that has been cut short is no longer found
	if result.Fault == "" {
		return submitFor(ctx, job, fmt.Sprintf("Ran `%s`.\n%s", command, prose.Tail(result.Output, 8000)))
	}
	if err := workspace.CheckDiskSpace(job.Dir); err != nil {
		return schema.InfrastructureFault("free some space there", "`%s` failed, and %v", command, err)
	}
	said := strings.TrimSpace(prose.Tail(result.Output, 1000) + "\n" + job.Shell().Explain(result))
	return loop.AttemptError(fmt.Sprintf("`%s` failed (%s): %s", command, result.Fault, said))
}

// submitFor submits for something that cannot be told of a refusal, or of steering.
func submitFor(ctx context.Context, job *tool.Job, summary string) error {
	now, err := job.Attempt.Task(ctx, job.Task.ID)
	if err != nil {
		return err
	}
	if len(now.UnreadEdits) > 0 {
		return job.Attempt.Requeue(ctx, "the person changed it meanwhile, so it starts again")
	}
	_, err = job.Attempt.Submit(ctx, job.Task.ID, teammate.Submission{Summary: summary})
	switch schema.Code(err) {
	case "":
		return err
	case schema.CodeWarned: // its next brief has that
		return job.Attempt.Requeue(ctx, err.Error())
	case schema.CodeUnchanged:
		return job.Attempt.Stop(ctx, teammate.Exceeded("", "%v", err))
	}
	return loop.AttemptError(err.Error())
}
