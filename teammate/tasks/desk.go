// Package tasks is a member's desk on this machine's ledger. It decides what the
// member may do, and trusts nothing that the member says.
package tasks

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"baton/ledger"
	"baton/ledger/disk"
	"baton/schema"
	"baton/teammate/config"
	"baton/teammate/mergequeue"
	"baton/teammate/seat"
	"baton/teammate/site"
	"baton/teammate/workspace"
)

// Desk is one member's [seat.Desk]. It is safe for concurrent use.
type Desk struct {
	site   *site.Site
	clerk  *site.Clerk
	keeper Keeper
	trail  *trail

	live    bool   // it holds the member's liveness lock, and a model is at the controls
	managed bool   // a run sees to its landings and its recovery
	plans   bool   // it is the lead's, so the tasks that it adds are held
	shift   *shift // nil unless a model's loop sits at it

	noTerminal bool // the user's name was given by a command that has none
}

var _ seat.Desk = (*Desk)(nil)

// New returns the desk of the member name.
func New(s *site.Site, name string) *Desk {
	return &Desk{site: s, clerk: s.Clerk(name), keeper: Keeper{s}, trail: &trail{}}
}

// Managed returns a desk that acts within a run, with those causes behind its events.
func Managed(s *site.Site, name string, causes ...string) *Desk {
	d := New(s, name)
	d.managed = true
	d.clerk.Because(causes...)
	return d
}

// Open returns the desk of the member name on the ledger in file. With no file
// it finds one; with no name it is the person's. Inside a teammate's command or
// worktree there is only that teammate's.
func Open(ctx context.Context, file, name string) (*Desk, error) {
	dir, err := os.Getwd()
	if err != nil {
		return nil, err
	}
	file, err = findLedger(ctx, dir, file)
	if err != nil {
		return nil, err
	}
	name, err = findMember(dir, name)
	if err != nil {
		return nil, err
	}
	s, err := site.Open(ctx, file)
	if err != nil {
		return nil, err
	}
	if name != schema.Human && (s.Ledger.Started() || disk.Exists(s.Ledger.Path)) {
		s.Roll.Renew(name)
	}
	return New(s, name), nil
}

// findLedger returns the ledger that is meant. A worktree's copy stands for the real one.
func findLedger(ctx context.Context, dir, file string) (string, error) {
	if file != "" {
		abs, _ := filepath.Abs(file)
		original, _ := workspace.Containing(abs)
		return cmp.Or(original, ledger.AsListed(file)), nil
	}
	if original, _ := workspace.Containing(dir); original != "" {
		return original, nil
	}
	return ledger.Find(ctx, dir)
}

func findMember(dir, name string) (string, error) {
	_, owner := workspace.Containing(dir)
	if config.CheckName(owner) != nil {
		owner = os.Getenv(site.AsVariable)
	}
	owner = strings.ToLower(owner)
	name = strings.ToLower(name)
	if name != "" && owner != "" && name != owner {
		return "", schema.Refuse(schema.CodeWrongName, "leave out --as", "this shell or worktree belongs to %s, and cannot act as %s", owner, name)
	}
	name = cmp.Or(name, owner, schema.Human)
	return name, config.CheckName(name)
}

// Site returns where the desk stands.
func (d *Desk) Site() *site.Site { return d.site }

// Clerk returns what writes the member's events.
func (d *Desk) Clerk() *site.Clerk { return d.clerk }

// Name returns the member's name.
func (d *Desk) Name() string { return d.clerk.Name }

// Role returns the member's role. A guest's has every tool of a coder and of a reviewer.
func (d *Desk) Role() (schema.Role, error) {
	lib, err := d.site.Team.Usable()
	if d.clerk.Role() == "" {
		tools := slices.Concat(lib.Roles[schema.Coder].Tools, lib.Roles[schema.Reviewer].Tools, []string{"add_task"})
		return schema.Role{Tools: tools}, err
	}
	return lib.Roles[d.clerk.Role()], err
}

// Task returns a task as it now stands.
func (d *Desk) Task(ctx context.Context, id string) (*schema.Task, error) {
	if t, err := d.site.Task(id); schema.Code(err) == "" {
		return t, err
	}
	view, err := d.site.Ledger.Read(ctx) // it may be new in the file
	if err != nil {
		return nil, err
	}
	return view.Lookup(id)
}

// write runs one write. As the next writer, it then finishes what others left.
func (d *Desk) write(ctx context.Context, fn func(*ledger.Tx) error) error {
	if err := config.Fatal(d.site.Team.Findings); err != nil {
		return err
	}
	err := d.site.Ledger.Update(ctx, fn)
	if !d.site.Ledger.Started() {
		return err
	}
	if d.Name() == schema.Human {
		d.site.Roll.Renew(schema.Human)
	}
	if !d.managed {
		d.site.Warn(d.catchUp(ctx))
	}
	return err
}

// catchUp takes back lapsed claims, and lands what is approved unless a run will.
func (d *Desk) catchUp(ctx context.Context) error {
	approved, err := d.keeper.Recover(ctx)
	if len(approved) == 0 || d.site.Running() {
		return err
	}
	return errors.Join(err, d.queue().Land(ctx, approved...))
}

func (d *Desk) queue() mergequeue.Queue { return mergequeue.Queue{Site: d.site} }

// NoteNoTerminal has the record say that the user's requests came with no terminal, so a program may have made them.
func (d *Desk) NoteNoTerminal() { d.noTerminal = d.Name() == schema.Human }

func (d *Desk) markNoTerminal(e *schema.Event) {
	if !d.noTerminal {
		return
	}
	if e.Meta == nil {
		e.Meta = map[string]string{}
	}
	e.Meta[schema.MetaNoTerminal] = schema.Yes
}

// do makes one request, and returns its task as it then stands.
func (d *Desk) do(ctx context.Context, e schema.Event) (*schema.Task, error) {
	d.markNoTerminal(&e)
	err := d.write(ctx, func(tx *ledger.Tx) error {
		_, err := tx.Do(e)
		return err
	})
	if err != nil {
		return nil, err
	}
	return d.site.Task(e.Task)
}
