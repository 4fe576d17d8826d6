package sandbox

import (
	"context"
	"io"
	"os"
	"time"
)

// RunLasting is [Shell.Run], but what the command leaves running, such as a server, lives until end is called.
func (s Shell) RunLasting(ctx context.Context, dir, command string) (_ Result, end func(), _ error) {
	if err := s.Usable(); err != nil {
		return Result{}, nil, err
	}
	proc, err := s.Prepare(dir, command)
	if err != nil {
		return Result{}, nil, err
	}
	result, err := proc.await(ctx, s.Time, s.Output)
	if err != nil {
		proc.End()
		return result, nil, err
	}
	if killed := proc.ProcessState.ExitCode() < 0; killed { // with its watcher gone, the group's id could become another's
		proc.End()
	}
	return result, proc.End, nil
}

// startInto starts the process with both its streams going to out. They stay
// open after it ends, or a server that it leaves would die of its next line of
// log. The function that is returned waits a moment for the last output.
func (p *Process) startInto(out io.Writer) (drain func(), _ error) {
	r, w, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer w.Close()
	closed := make(chan struct{})
	go func() {
		defer close(closed)
		defer r.Close()
		_, _ = io.Copy(out, r) // it ends with the last writer
	}()
	p.Stdout, p.Stderr = w, w
	return func() {
		select {
		case <-closed:
		case <-time.After(p.WaitDelay):
		}
	}, p.Start()
}
