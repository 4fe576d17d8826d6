// Package joined is a machine that works for a hub on another. It has no ledger:
// it keeps a repository that it fetches from the hub, and its teammates know only the hub's coordinators.
//
// The hub says what to run. The machine alone says what that may touch, and
// which hosts its keys go to, in a team.yaml of its own.
package joined

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"baton/schema"
	"baton/teammate/cluster/remote"
	"baton/teammate/config"
	"baton/teammate/worker"
)

const (
	grace      = 10 * time.Second // to send all work, once the session is ending
	waitNotice = 2 * time.Second  // before the machine says that it waits for a hub
	faultPause = 30 * time.Second // before a watching machine tries again
)

// Options says how to join.
type Options struct {
	URL     string
	Name    string // by default the server's user, else the host's name
	Version string

	Workers               int      // in each role
	Roles                 []string // by default, coder
	Model, Actions, Agent string
	Watch                 bool // stay for the next run

	Say func(string)
}

// A machine is the state of baton join.
type machine struct {
	options Options
	serve   worker.Serve
	dir     *directory
	caller  *remote.Caller
	stops   []func() // of the model servers that it has started
}

func (m *machine) say(format string, args ...any) { m.options.Say(fmt.Sprintf(format, args...)) }

// Run works for the hub, from the current directory, until its run is over or ctx ends.
func Run(ctx context.Context, o Options, serve worker.Serve) error {
	address, err := remote.ParseAddress(o.URL)
	if err != nil {
		return err
	}
	o, err = complete(o, address)
	if err != nil {
		return err
	}
	link, err := remote.Dial(address, o.Name, o.Version)
	if err != nil {
		return err
	}
	defer link.Close()
	m := &machine{options: o, serve: serve}
	m.dir, err = openDirectory()
	if err != nil {
		return err
	}
	defer m.close()
	m.caller, err = link.Caller(o.Name)
	if err != nil {
		return err
	}
	return m.runSessions(ctx)
}

func complete(o Options, address remote.Address) (Options, error) {
	if runtime.GOOS == "windows" {
		return o, schema.Refuse(schema.BadInput, "use WSL", "a team cannot run on Windows, which has no sh, process groups or sandbox for it")
	}
	if !slices.Contains([]string{"", config.ActionsTools, config.ActionsSchema}, o.Actions) {
		return o, schema.Refuse(schema.BadInput, "use tools or schema", "%q is not a way to act", o.Actions)
	}
	roles := strings.FieldsFunc(strings.ToLower(cmp.Or(strings.Join(o.Roles, ","), schema.Coder)), func(r rune) bool { return r == ',' || r == ' ' })
	o.Roles = slices.Compact(slices.Sorted(slices.Values(roles)))
	host, _ := os.Hostname() // with none, the name is refused
	host, _, _ = strings.Cut(host, ".")
	user := address.User()
	if user == remote.SharedUser {
		user = ""
	}
	o.Name = strings.ToLower(cmp.Or(o.Name, user, host))
	if err := config.CheckMachine(o.Name); err != nil {
		return o, fmt.Errorf("give --name: %w", err)
	}
	return o, nil
}

func (m *machine) close() {
	for _, stop := range m.stops {
		stop()
	}
	m.dir.close()
}

// runSessions runs one session after another.
func (m *machine) runSessions(ctx context.Context) error {
	for {
		err := m.runSession(ctx)
		over := errors.Is(err, remote.ErrOver)
		switch {
		case ctx.Err() != nil:
			return nil //nolint:nilerr // it was told to leave
		case over && !m.options.Watch:
			m.say("The hub's run has ended.")
			return nil
		case over || errors.Is(err, remote.ErrClosing) || errors.Is(err, remote.ErrLapsed):
			m.say("Joining again: %v.", err)
		case m.options.Watch && schema.IsInfrastructure(err):
			m.say("Paused: %v. No attempt was spent on that, and this machine goes on once it is fixed.", err)
			remote.Sleep(ctx, faultPause)
		default:
			return err
		}
	}
}

// runSession runs one session, and returns why it ended.
func (m *machine) runSession(ctx context.Context) error {
	o := m.options
	waiting := time.AfterFunc(waitNotice, func() { m.say("Waiting for a hub: baton run --serve starts one.") })
	s, err := m.caller.Connect(ctx, remote.Hello{Secret: m.dir.secret, Roles: o.Roles})
	waiting.Stop()
	if err != nil {
		return err
	}
	defer s.End(nil)
	defer context.AfterFunc(ctx, func() { s.Drain(context.Cause(ctx)) })()
	context.AfterFunc(s.Work, func() { time.AfterFunc(grace, func() { s.End(nil) }) })
	go s.Renew()
	s.Drain(m.work(ctx, s))
	_ = s.Hub().Disconnect(s.Life) // otherwise its lease runs out
	return context.Cause(s.Work)
}

// work keeps the machine's teammates and its checks going, for as long as the session has work.
func (m *machine) work(ctx context.Context, s *remote.Session) error {
	if err := m.dir.initRepo(ctx, s.Welcome); err != nil {
		return err
	}
	if err := m.readyModels(s); err != nil {
		return err
	}
	o := m.options
	m.say("Joined the team of %s as %s.", schema.Line(s.Ledger, 200), o.Name)
	if s.HubOnly != "" {
		m.say("The work stays on the hub, since %s.", schema.Line(s.HubOnly, 500))
	}
	store, err := openStore(ctx, m.dir, s)
	if err != nil {
		return err
	}
	var all sync.WaitGroup
	all.Go(func() { s.Drain(m.runChecks(store)) })
	for _, role := range o.Roles {
		for n := range o.Workers {
			all.Go(func() { s.Drain(m.superviseWorker(store, role, n+1)) })
		}
	}
	all.Wait()
	return nil
}
