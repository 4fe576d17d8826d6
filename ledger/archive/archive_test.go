package archive_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"baton/ledger"
	"baton/ledger/archive"
	"baton/ledger/internal/object"
	"baton/schema"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func sh(t *testing.T, dir, script string) string {
	t.Helper()
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir = dir
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", script, err, out)
	}
	return strings.TrimSpace(string(out))
}

func open(t *testing.T, dir string) *ledger.Ledger {
	t.Helper()
	l, err := ledger.Open(t.Context(), filepath.Join(dir, "tasks.md"))
	must(t, err)
	return l
}

// sealed returns a ledger with one task, in a repository that has its record.
func sealed(t *testing.T) (*ledger.Ledger, *schema.Board) {
	t.Helper()
	t.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	dir := t.TempDir()
	sh(t, dir, `git init -q; git config user.name a; git config user.email a@example.com
		echo '- [ ] T1 One' > tasks.md; git add .; git commit -qm start`)
	l := open(t, dir)
	must(t, l.Sync(t.Context()))
	must(t, l.Archive.Seal(t.Context(), false))
	board, err := l.Board()
	must(t, err)
	return l, board
}

func TestADeletedStateDirectoryIsRestored(t *testing.T) {
	l, before := sealed(t)
	if seal := l.Archive.LastSeal(t.Context()); seal.Seq != before.Seq || seal.Head != before.Hash {
		t.Fatalf("sealed %+v of a journal that ends at %d", seal, before.Seq)
	}
	must(t, os.RemoveAll(l.Dir))
	l = open(t, l.Root)
	restored, err := l.Archive.Restore(t.Context())
	must(t, err)
	after, err := l.Board()
	must(t, err)
	if !restored || after.Hash != before.Hash {
		t.Fatalf("restored: %v, up to event %d of %d", restored, after.Seq, before.Seq)
	}
}

func TestADamagedObjectIsRepaired(t *testing.T) {
	l, board := sealed(t)
	store := object.In(l.Dir)
	must(t, os.WriteFile(store.Path(board.Text), []byte("damaged"), 0o644))
	data, err := l.Archive.Object(t.Context(), board.Text)
	must(t, err)
	if schema.Sum(data) != board.Text || !store.WasRepaired(board.Text) {
		t.Fatalf("got %q", data)
	}
}

func TestACloneReadsTheRecordThatItFetched(t *testing.T) {
	l, board := sealed(t)
	dir := t.TempDir()
	sh(t, dir, "git clone -q '"+l.Root+"' .; git fetch -q origin 'refs/baton/*:refs/baton/*'")
	records, err := open(t, dir).Records(t.Context())
	must(t, err)
	if len(records) != 1 || records[0].Archive.FetchedAs != l.Archive.Ref() {
		t.Fatalf("records: %v", records)
	}
	if fetched, err := records[0].Board(); err != nil || fetched.Hash != board.Hash {
		t.Fatalf("got %v, %v", fetched, err)
	}
}

func TestOldPinsOfThisJournalAreReplacedByAChain(t *testing.T) {
	l, _ := sealed(t)
	ours := sh(t, l.Root, "git rev-parse HEAD")
	theirs := sh(t, l.Root, "git commit-tree -m other 'HEAD^{tree}'")
	for _, commit := range []string{ours, theirs} {
		sh(t, l.Root, "git update-ref "+archive.PinRefs+commit+" "+commit)
	}
	brief, err := l.Put(schema.Brief, []byte("brief"))
	must(t, err)
	_, err = l.Record(t.Context(), schema.Event{
		Kind: schema.Claim, Actor: "ada", Task: "T1", Artifacts: []schema.Artifact{brief, {Kind: schema.Base, Hash: ours}},
	})
	must(t, err)
	must(t, l.Archive.Seal(t.Context(), false))
	if left := sh(t, l.Root, "git for-each-ref --format='%(refname)' "+archive.PinRefs); left != archive.PinRefs+theirs {
		t.Errorf("pins left: %s", left)
	}
	if holders := sh(t, l.Root, "git for-each-ref --contains "+ours+" refs/baton refs/baton-local"); holders == "" {
		t.Error("the commit is no longer pinned")
	}
}
