package main

// This file drives the built program, by its command line alone.

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"baton/schema"
)

// A baton is the program, as the user runs it in the scratch clone.
type baton struct {
	program  string
	ledger   string
	modelURL string
}

func (b baton) command(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, b.program, args...)
	cmd.Dir = filepath.Dir(b.ledger)
	cmd.Env = append(environment(), "PWD="+cmd.Dir, "BATON_FILE="+b.ledger, "OLLAMA_HOST="+b.modelURL)
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) } // so that it ends its own processes
	cmd.WaitDelay = time.Minute
	return cmd
}

func (b baton) run(ctx context.Context, args ...string) error {
	_, err := output(b.command(ctx, args...))
	return err
}

// ask runs a command with --json, and decodes each value that it prints.
func ask[T any](ctx context.Context, b baton, verb string, args ...string) ([]T, error) {
	out, err := output(b.command(ctx, append([]string{verb, "--json"}, args...)...))
	if err != nil {
		return nil, err
	}
	var values []T
	for decoder := json.NewDecoder(strings.NewReader(out)); decoder.More(); {
		var value T
		if err := decoder.Decode(&value); err != nil {
			return nil, fmt.Errorf("reading what baton %s printed: %w", verb, err)
		}
		values = append(values, value)
	}
	return values, nil
}

// askOne is ask for a command that prints one value.
func askOne[T any](ctx context.Context, b baton, verb string, args ...string) (T, error) {
	var none T
	values, err := ask[T](ctx, b, verb, args...)
	if err != nil {
		return none, err
	}
	if len(values) != 1 {
		return none, fmt.Errorf("baton %s printed %d values, not one", verb, len(values))
	}
	return values[0], nil
}

// A task is what show, add, list and status say of one.
type task struct {
	ID      string
	State   schema.State
	Missing []string // approvals
	Issues  []string
	Reason  string
	Notice  string
	Grade   string // from list
	Why     string // from status: what it needs the user for
}

func find(tasks []task, id string) task {
	if i := slices.IndexFunc(tasks, func(t task) bool { return t.ID == id }); i >= 0 {
		return tasks[i]
	}
	return task{}
}

// waitsForPerson reports whether all but the user have approved.
func (t task) waitsForPerson() bool {
	return t.State == schema.Review && slices.Equal(t.Missing, []string{schema.Human})
}

// settled reports whether the team can do no more about the task.
func (t task) settled() bool {
	cannotLand := t.State == schema.Review && len(t.Missing) == 0 && t.Notice != ""
	return t.State.Ended() || t.State == schema.Blocked || cannotLand || t.waitsForPerson()
}

// cause says why the task has not landed.
func (t task) cause() string {
	parts := append([]string{t.Reason, t.Notice}, t.Issues...)
	parts = slices.DeleteFunc(parts, func(part string) bool { return part == "" })
	return strings.Join(parts, "\n")
}

// A team is one "baton run --watch", for the whole replay. A run for each commit
// would not do: none starts on a commit whose checks fail, so the one that fixes them could never land.
type team struct {
	interrupt context.CancelFunc
	moved     chan struct{} // it has printed an event
	ended     chan struct{} // closed once err is set
	err       error
}

// startTeam returns once the run has started.
func (b baton) startTeam(ctx context.Context) (*team, error) {
	ctx, interrupt := context.WithCancel(ctx)
	t := &team{interrupt: interrupt, moved: make(chan struct{}, 1), ended: make(chan struct{})}
	var stderr bytes.Buffer
	cmd := b.command(ctx, "run", "--watch", "--plain")
	cmd.Stderr = &stderr
	events, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	go func() {
		defer close(t.ended)
		t.follow(events)
		_ = cmd.Wait() // it was to go on, so any end is an error
		t.err = fmt.Errorf("baton run ended (%s): %s", cmd.ProcessState, strings.TrimSpace(stderr.String()))
	}()
	if err := b.awaitStart(ctx, t); err != nil {
		t.stop()
		return nil, err
	}
	return t, nil
}

// awaitStart looks in the journal, since a run prints nothing when it starts.
func (b baton) awaitStart(ctx context.Context, t *team) error {
	const pause = 100 * time.Millisecond
	for {
		select {
		case <-t.ended:
			return t.err
		case <-time.After(pause):
		}
		starts, err := ask[struct{}](ctx, b, "log", "--kind", string(schema.Start))
		if err != nil || len(starts) > 0 {
			return err
		}
	}
}

func (t *team) follow(events io.Reader) {
	for lines := bufio.NewReader(events); ; {
		if _, err := lines.ReadString('\n'); err != nil {
			return
		}
		select {
		case t.moved <- struct{}{}:
		default:
		}
	}
}

// wait returns when a task may have changed.
func (t *team) wait(ctx context.Context) error {
	const recheck = 5 * time.Second // not every event is printed
	select {
	case <-t.moved:
	case <-time.After(recheck):
	case <-t.ended:
		return t.err
	case <-ctx.Done():
	}
	return ctx.Err()
}

func (t *team) stop() {
	t.interrupt()
	<-t.ended
}
