// Package teammate is the members of a team, and what starts them.
//
// A [Seat] is all that a named member can do; the command line, a model's
// tools and MCP are three faces of it. [Work] fills a seat with a model or an
// agent, in a process of its own, and [Seat.Run] starts, watches and stops
// those processes. Files are the only channel between them.
//
// One owner for a task does not mean that a command runs once: after a crash,
// work may be repeated.
package teammate

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"baton/ledger"
	"baton/ledger/disk"
	"baton/schema"
	"baton/teammate/internal/config"
	"baton/teammate/internal/worktree"
)

// Seat is what one member can do on one ledger. Its calls take and return
// plain values, and a [*schema.Refusal] is an ordinary answer.
type Seat struct {
	Ledger *ledger.Ledger
	Name   string

	team     *config.Team
	findings []ledger.Finding // in team.yaml
	home     worktree.Home
	role     func() string

	live   bool // it holds the member's liveness lock, and a model is at the controls
	worker bool // a teammate's loop sees to its landings and its recovery
	lone   bool // it is the team's only author

	*trail
}

// trail is what a model at the seat has been doing, for the events it causes.
type trail struct {
	mu     sync.Mutex
	task   string
	causes []string
	depth  int               // of the deepest message that it has read
	meta   map[string]string // its model and rules
	shown  map[string][]int  // the pages of each submission that it has seen
}

// Open returns the seat of the member name on the ledger in file. With no file
// it finds one; with no name it is the person's. Inside a teammate's command or
// worktree there is only that teammate's.
func Open(file, name string) (*Seat, error) {
	dir, err := os.Getwd()
	if err != nil {
		return nil, err
	}
	main, owner := worktree.Containing(dir)
	if abs, _ := filepath.Abs(file); file != "" {
		if other, _ := worktree.Containing(abs); other != "" {
			file = other
		}
	}
	if file = cmp.Or(file, main); file == "" {
		if file, err = ledger.Find(dir); err != nil {
			return nil, err
		}
	}
	if config.CheckName(owner) != nil {
		owner = ""
	}
	name, owner = strings.ToLower(name), strings.ToLower(cmp.Or(owner, os.Getenv("BATON_AS")))
	if name != "" && owner != "" && name != owner {
		return nil, schema.Refuse("wrong_name", "leave out --as", "this shell or worktree belongs to %s, and cannot act as %s", owner, name)
	}
	name = cmp.Or(name, owner, schema.Human)
	if err := config.CheckName(name); err != nil {
		return nil, err
	}
	l, err := ledger.Open(file)
	if err != nil {
		return nil, err
	}
	s := &Seat{Ledger: l, home: worktree.Of(l)}
	s.team, s.findings = config.Load(l.Root)
	if s = s.as(name); name != schema.Human && (l.Started() || disk.Exists(l.Path)) {
		s.renew()
	}
	return s, nil
}

// as returns another member's seat on the same ledger.
func (s *Seat) as(name string) *Seat {
	other := &Seat{Ledger: s.Ledger, Name: name, team: s.team, findings: s.findings, home: s.home, trail: &trail{shown: map[string][]int{}}}
	other.role = sync.OnceValue(func() string { return other.roleOf(name) })
	return other
}

// roleOf returns a member's role: the roster's, else the one that a name such
// as tester-2 declares, else none.
func (s *Seat) roleOf(name string) string {
	for _, m := range s.team.Roster(0) {
		if m.Name == name {
			return m.Role
		}
	}
	if stem := strings.TrimRight(name, "0123456789"); stem != name && strings.HasSuffix(stem, "-") {
		return s.team.Library().Roles[strings.TrimSuffix(stem, "-")].Name
	}
	return ""
}

func (s *Seat) member() schema.Member { return schema.Member{Name: s.Name, Role: s.role()} }

// library returns the roles, skills and rules as they stand in the person's
// checkout, or why the settings cannot be used.
func (s *Seat) library() (*config.Library, error) {
	lib := s.team.Library()
	return lib, config.Fatal(slices.Concat(s.findings, lib.Findings))
}

// Role returns the member's role. A guest's has every tool of a coder and of a reviewer.
func (s *Seat) Role() (schema.Role, error) {
	lib, err := s.library()
	if s.role() == "" {
		return schema.Role{Tools: slices.Concat(lib.Roles[schema.Coder].Tools, lib.Roles[schema.Reviewer].Tools, []string{"add_task"})}, err
	}
	return lib.Roles[s.role()], err
}

// request starts an event in the member's name.
func (s *Seat) request(kind schema.Kind, id, text string) schema.Event {
	s.mu.Lock()
	defer s.mu.Unlock()
	return schema.Event{Kind: kind, Actor: s.Name, Role: s.role(), Task: id, Text: text, Causes: slices.Clone(s.causes)}
}

// write runs one write. As the next writer, it then finishes what others left.
func (s *Seat) write(ctx context.Context, fn func(*ledger.Tx) error) error {
	if err := config.Fatal(s.findings); err != nil {
		return err
	}
	err := s.Ledger.Update(fn)
	if s.Name == schema.Human && s.Ledger.Started() {
		s.renew()
	}
	if !s.worker && s.Ledger.Started() {
		s.warn(s.chores(ctx, func() bool { return !s.Running() })) // a run sees to its own
	}
	return err
}

func (s *Seat) warn(err error) {
	if err != nil && s.Ledger.Warn != nil {
		s.Ledger.Warn(err.Error())
	}
}

// do makes one request, and returns its task as it then stands.
func (s *Seat) do(ctx context.Context, e schema.Event) (*schema.Task, error) {
	if err := s.write(ctx, func(tx *ledger.Tx) (err error) {
		_, err = tx.Do(e)
		return err
	}); err != nil {
		return nil, err
	}
	return s.task(e.Task)
}

func (s *Seat) task(id string) (*schema.Task, error) {
	b, err := s.Ledger.Board()
	if err != nil {
		return nil, err
	}
	return b.Lookup(id)
}

// refuse records a refusal of the seat's own, and returns it.
func (s *Seat) refuse(kind schema.Kind, id string, refusal error) error {
	if schema.Code(refusal) == "" {
		return refusal
	}
	return s.Ledger.Update(func(tx *ledger.Tx) error { return tx.Refuse(s.request(kind, id, ""), refusal) })
}

// Add adds a task at the end of the file, which it creates if there is none.
func (s *Seat) Add(ctx context.Context, spec schema.Spec) (*schema.Task, error) {
	return s.add(ctx, spec, "", "")
}

// add adds a task, once for each key if that is given, and holds it if there is a reason to.
func (s *Seat) add(ctx context.Context, spec schema.Spec, key, hold string) (*schema.Task, error) {
	spec, err := s.vet(spec)
	if err != nil {
		return nil, err
	}
	if !s.Ledger.Started() && !disk.Exists(s.Ledger.Path) {
		f, err := os.OpenFile(s.Ledger.Path, os.O_CREATE, 0o644)
		if err != nil {
			return nil, err
		}
		_ = f.Close()
	}
	e := s.request(schema.Add, "", "")
	e.Spec, e.Key = &spec, key
	err = s.write(ctx, func(tx *ledger.Tx) (err error) {
		if id, done := tx.Board.Keys[key]; done {
			e.Task = id
			return nil
		}
		for i, id := range spec.After {
			t, err := tx.Board.Lookup(id)
			if err != nil {
				return err
			}
			spec.After[i] = t.ID
		}
		if err := s.boundGrowth(tx, &e); err != nil {
			return err
		}
		if e, err = tx.Add(e); err == nil && hold != "" {
			_, err = tx.Do(schema.Event{Kind: schema.Block, Actor: schema.Baton, Task: e.Task, Text: hold})
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return s.task(e.Task)
}

// Release gives a task up, and keeps the work done so far.
func (s *Seat) Release(ctx context.Context, id, reason string) (*schema.Task, error) {
	return s.interrupt(ctx, s.request(schema.Release, id, reason))
}

// Block stops a task until the person answers, and keeps the work done so far.
func (s *Seat) Block(ctx context.Context, id, reason string) (*schema.Task, error) {
	t, err := s.interrupt(ctx, s.request(schema.Block, id, reason))
	if err == nil && s.Name != schema.Human {
		s.notify(ctx, t, "blocked: "+t.Reason)
	}
	return t, err
}

// Cancel ends a task undone, and keeps the work done so far.
func (s *Seat) Cancel(ctx context.Context, id, reason string) (*schema.Task, error) {
	return s.interrupt(ctx, s.request(schema.Cancel, id, reason))
}

// Handoff passes a task, with the work so far, to another member.
func (s *Seat) Handoff(ctx context.Context, id, to, note string) (*schema.Task, error) {
	to = strings.ToLower(to)
	if members := s.memberNames(); !slices.Contains(members, to) {
		return nil, schema.Refuse(schema.BadInput, schema.Suggest(to, members), "there is no member %q", to)
	}
	e := s.request(schema.Handoff, id, note)
	e.Member, e.Role, e.Live = to, s.roleOf(to), s.alive(to)
	t, err := s.interrupt(ctx, e)
	if err == nil && (!e.Live || s.beatOf(to).Seen == 0) { // a teammate's loop finds it on the board
		_, err = s.Send(ctx, Letter{To: to, Text: t.ID + " is yours now: " + note})
	}
	return t, err
}

// interrupt makes a request that ends a claim, with its owner's work attached.
func (s *Seat) interrupt(ctx context.Context, e schema.Event) (*schema.Task, error) {
	if t, err := s.task(e.Task); err == nil && t.State == schema.InProgress {
		if e.Artifacts, err = s.workSoFar(t); err != nil {
			return nil, err
		}
	}
	return s.do(ctx, e)
}

// Answer unblocks a task. The answer becomes one of its notes.
func (s *Seat) Answer(ctx context.Context, id, text string) (*schema.Task, error) {
	const most = 16 << 10
	if len(text) > most {
		return nil, schema.Refuse(schema.BadInput, "put it in a file, and name that", "an answer can be at most 16 KiB")
	}
	return s.do(ctx, s.request(schema.Answer, id, schema.Line(text, most)))
}

// Reopen makes a task that has ended pending again. What it landed stays.
func (s *Seat) Reopen(ctx context.Context, id, reason string) (*schema.Task, error) {
	return s.do(ctx, s.request(schema.Reopen, id, reason))
}
