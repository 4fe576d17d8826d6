package sandbox

import (
	"context"
	"errors"
	"io"
	"strings"
	"time"

	"baton/schema"
	"baton/teammate/internal/prose"
)

// Shell runs commands under a policy, within the limits on commands.
type Shell struct {
	Policy
	Required bool // a command that cannot be confined does not run
	Time     time.Duration
	Output   int // bytes
}

// In returns the shell for commands that own a worktree.
func (s Shell) In(worktree string) Shell {
	s.Own = worktree
	return s
}

// Unconfined returns why commands are not confined, or nil if they are.
func (s Shell) Unconfined() error {
	if s.Off {
		return errors.New("team.yaml says sandbox: off")
	}
	return Available()
}

// Usable refuses a shell that has to confine its commands, and cannot.
func (s Shell) Usable() error {
	if err := Available(); err != nil && s.Required {
		return schema.Refuse(schema.BadInput, "run where there is one, or remove sandbox: require", "commands cannot be confined: %v", err)
	}
	return nil
}

// Run runs a command in dir to its end.
func (s Shell) Run(ctx context.Context, dir, command, input string) (Result, error) {
	if err := s.Usable(); err != nil {
		return Result{}, err
	}
	proc, err := s.Prepare(dir, command)
	if err != nil {
		return Result{}, err
	}
	if input != "" {
		proc.Stdin = strings.NewReader(input)
	}
	return proc.Wait(ctx, s.Time, s.Output)
}

// Piped is a confined process that speaks a protocol on its input and output.
type Piped struct {
	*Process
	In     io.WriteCloser
	Out    io.ReadCloser
	stderr Capture
}

// Pipe starts a command in dir. The caller must call [Piped.Stop].
func (s Shell) Pipe(dir, command string) (*Piped, error) {
	if err := s.Usable(); err != nil {
		return nil, err
	}
	proc, err := s.Prepare(dir, command)
	if err != nil {
		return nil, err
	}
	p := &Piped{Process: proc}
	p.stderr.Limit = s.Output
	p.stderr.Full = func() { Kill(proc.Process.Pid) }
	proc.Stderr = &p.stderr
	if err := p.start(); err != nil {
		proc.End()
		return nil, err
	}
	return p, nil
}

func (p *Piped) start() (err error) {
	p.In, err = p.StdinPipe()
	if err != nil {
		return err
	}
	p.Out, err = p.StdoutPipe()
	if err != nil {
		return err
	}
	return p.Start()
}

// Stop ends the process and all that it started, and returns its last words.
func (p *Piped) Stop() string {
	p.End()
	_ = p.Cmd.Wait() // it was killed
	return prose.Tail(p.stderr.String(), 500)
}
