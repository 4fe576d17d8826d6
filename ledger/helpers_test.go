package ledger

import (
	"context"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"baton/ledger/journal"
	"baton/schema"
)

// fixture is a ledger in a scratch directory, and a user with an editor.
type fixture struct {
	testing.TB
	*Ledger
	warnings []string
}

func open(t testing.TB, text string) *fixture {
	t.Helper()
	path := filepath.Join(t.TempDir(), "tasks.md")
	f := &fixture{TB: t}
	f.must(os.WriteFile(path, []byte(text), 0o644))
	l, err := Open(t.Context(), path)
	f.must(err)
	f.Ledger = l
	f.Warn = func(text string) { f.warnings = append(f.warnings, text) }
	return f
}

func start(t testing.TB, text string) *fixture {
	t.Helper()
	f := open(t, text)
	f.must(f.Sync(t.Context()))
	return f
}

// another opens the same ledger afresh, as a second process would.
func (f *fixture) another() *fixture {
	f.Helper()
	l, err := Open(f.Context(), f.Path)
	f.must(err)
	return &fixture{TB: f.TB, Ledger: l}
}

func (f *fixture) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f *fixture) read() string {
	data, err := os.ReadFile(f.Path)
	f.must(err)
	return string(data)
}

func (f *fixture) save(text string) {
	f.Helper()
	f.must(os.WriteFile(f.Path, []byte(text), 0o644))
	f.must(f.Sync(f.Context()))
}

func (f *fixture) now() *schema.Board {
	b, err := f.Board()
	f.must(err)
	return b
}

// request returns a request with all that any verb must carry.
func request(b *schema.Board, kind schema.Kind, actor, id string) schema.Event {
	e := schema.Event{Kind: kind, Actor: actor, Task: id, Text: "because", Items: []string{"it is wrong"}}
	if t := b.Task(id); t != nil && kind == schema.Approve {
		e.Items = t.Criteria()
		e.Artifacts = []schema.Artifact{{Kind: schema.Submission, Hash: schema.Digest(t.Artifacts)}}
	}
	return e
}

// mustCarry gives the kind of object that a verb has to show.
var mustCarry = map[schema.Kind]string{schema.Claim: schema.Brief, schema.Submit: schema.Report}

func (f *fixture) try(kind schema.Kind, actor, id string) error {
	return f.Update(f.Context(), func(tx *Tx) error {
		e := request(tx.Board, kind, actor, id)
		if what := mustCarry[kind]; what != "" {
			a, err := tx.Put(what, []byte(tx.Board.Hash))
			f.must(err)
			e.Artifacts = append(e.Artifacts, a)
			e.Items = nil
		}
		_, err := tx.Try(e)
		return err
	})
}

// bring takes a pending task to a state, as ada, with ben reviewing.
func (f *fixture) bring(id string, state schema.State) {
	f.Helper()
	steps := []struct {
		kind  schema.Kind
		actor string
	}{{schema.Claim, "ada"}, {schema.Submit, "ada"}, {schema.Approve, "ben"}, {schema.Land, schema.Baton}}
	if state == schema.Blocked {
		steps[1].kind = schema.Block
	}
	for _, step := range steps {
		if f.now().Task(id).State != state {
			f.must(f.try(step.kind, step.actor, id))
		}
	}
}

func (f *fixture) add(spec schema.Spec) (id string) {
	f.Helper()
	f.must(f.Update(f.Context(), func(tx *Tx) error {
		e, err := tx.Add(schema.Event{Actor: schema.Human, Spec: &spec})
		id = e.Task
		return err
	}))
	return id
}

// Faults audits a ledger. audit_test.go sets it, since the package audit imports this one.
var Faults func(context.Context, *Ledger) ([]journal.Damage, error)

func (f *fixture) verify() {
	f.Helper()
	faults, err := Faults(f.Context(), f.Ledger)
	f.must(err)
	if len(faults) > 0 {
		f.Fatalf("verify: %v", faults)
	}
}

// replace is a user's edit. It fails if there is nothing to replace.
func (f *fixture) replace(text, expr, with string) string {
	f.Helper()
	re := regexp.MustCompile("(?m)" + expr)
	at := re.FindStringSubmatchIndex(text)
	if at == nil {
		f.Fatalf("no %q in:\n%s", expr, text)
	}
	return text[:at[0]] + string(re.ExpandString(nil, with, text, at)) + text[at[1]:]
}

// has fails unless the file holds each part, and lacks each that is written after a "!".
func (f *fixture) has(parts ...string) {
	f.Helper()
	for _, part := range parts {
		text, wantAbsent := strings.CutPrefix(part, "!")
		absent := !strings.Contains(f.read(), text)
		if absent != wantAbsent {
			f.Fatalf("want %q in:\n%s", part, f.read())
		}
	}
}
