package hub

// This file runs a server of the hub's own, on loopback.

import (
	"context"
	"crypto/rand"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"baton/ledger"
	"baton/schema"
	"baton/teammate/cluster/remote"
	"baton/teammate/prose"
	"baton/teammate/sandbox"
)

// Local, in place of a URL, has the hub start a server.
const Local = "local"

// ServerDir returns the directory of a [Local] server. A run that is killed cannot remove it.
func ServerDir(l *ledger.Ledger) string { return filepath.Join(l.LiveDir(), "nats") }

// localSettings have two users. All who join share one, so a machine can act as another machine, but not as the hub.
const localSettings = `listen: %q
jetstream { store_dir: "." }
authorization { users: [
  { user: hub, password: %q }
  { user: %s, password: %q, permissions: {
    subscribe: ["baton.to.>"]
    publish: ["baton.from.*", "$O.>", "$JS.FC.>", "$JS.API.STREAM.INFO.*", "$JS.API.STREAM.MSG.GET.*",
      "$JS.API.DIRECT.GET.>", "$JS.API.CONSUMER.CREATE.>", "$JS.API.CONSUMER.DELETE.>"]
  } }
] }
`

const (
	settingsName = "nats.conf"
	startTime    = 30 * time.Second
)

// A server is a nats-server that lasts no longer than this process.
type server struct {
	hubURL, joinURL string

	dir, address string
	cancel       context.CancelFunc
	ended        chan struct{}
}

// startServer starts a server with fresh credentials in dir, which no command can read.
func startServer(ctx context.Context, dir string) (*server, error) {
	if _, err := exec.LookPath("nats-server"); err != nil {
		return nil, schema.Refuse(schema.BadInput, "install it, or give --serve the URL of a server", "nats-server is not on the PATH")
	}
	s := &server{dir: dir, ended: make(chan struct{})}
	if err := s.configure(); err != nil {
		return nil, err
	}
	life, cancel := context.WithCancel(context.Background())
	s.cancel = cancel
	exits := make(chan error, 1)
	go s.keepRunning(life, exits)
	if err := s.awaitPort(ctx, exits); err != nil {
		s.stop()
		return nil, err
	}
	return s, nil
}

func (s *server) configure() error {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return fmt.Errorf("finding a port for nats-server: %w", err)
	}
	s.address = listener.Addr().String()
	_ = listener.Close() // nothing has connected
	hub, joined := rand.Text(), rand.Text()
	s.hubURL = "nats://hub:" + hub + "@" + s.address
	s.joinURL = "nats://" + remote.SharedUser + ":" + joined + "@" + s.address
	sandbox.RemoveAll(s.dir)
	if err := os.MkdirAll(s.dir, 0o700); err != nil {
		return fmt.Errorf("creating a directory for nats-server: %w", err)
	}
	return os.WriteFile(filepath.Join(s.dir, settingsName), fmt.Appendf(nil, localSettings, s.address, hub, remote.SharedUser, joined), 0o600)
}

// keepRunning runs the server, and runs it again if it ends.
func (s *server) keepRunning(ctx context.Context, exits chan<- error) {
	defer close(s.ended)
	const years = 10 * 365 * 24 * time.Hour
	shell := sandbox.Shell{Policy: sandbox.Policy{Off: true}, Time: years}
	for ctx.Err() == nil {
		result, err := shell.Run(ctx, s.dir, "exec nats-server --config "+settingsName, "")
		if err == nil {
			err = fmt.Errorf("nats-server ended: %s", prose.Tail(result.Output, 500))
		}
		select {
		case exits <- err:
		default: // only the first is of use
		}
		remote.Sleep(ctx, time.Second)
	}
}

func (s *server) awaitPort(ctx context.Context, exits <-chan error) error {
	deadline := time.After(startTime)
	for {
		if conn, err := net.Dial("tcp", s.address); err == nil {
			return conn.Close()
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case err := <-exits:
			return err
		case <-deadline:
			return fmt.Errorf("nats-server did not listen within %s", startTime)
		case <-time.After(20 * time.Millisecond):
		}
	}
}

func (s *server) stop() {
	s.cancel()
	<-s.ended
	sandbox.RemoveAll(s.dir)
}
