package object

import (
	"bytes"
	"os"
	"testing"

	"baton/schema"
)

func TestAVersionIsStoredAsADeltaAndADamagedBaseIsNamed(t *testing.T) {
	s := In(t.TempDir())
	first := bytes.Repeat([]byte("- [ ] A task that is like the others\n"), 200)
	second := append(bytes.Clone(first), "- [ ] One more\n"...)
	base, err := s.Put(schema.Saved, first)
	if err != nil {
		t.Fatal(err)
	}
	version, err := s.PutVersion(schema.Saved, second, base.Hash)
	if err != nil {
		t.Fatal(err)
	}
	if name, _, err := s.File(version.Hash, second); err != nil || name != version.Hash+DeltaSuffix {
		t.Fatalf("stored as %s: %v", name, err)
	}
	if err := os.WriteFile(s.Path(base.Hash), nil, 0o644); err != nil {
		t.Fatal(err)
	}
	if _, err := s.Get(version.Hash); !IsDamage(err) || s.DamagedBase(version.Hash) != base.Hash {
		t.Fatalf("with a damaged base: %v", err)
	}
	if _, err := s.Put(schema.Saved, first); err != nil {
		t.Fatal(err)
	}
	if got, err := s.Get(version.Hash[:8]); err != nil || !bytes.Equal(got, second) || !s.WasRepaired(base.Hash) {
		t.Fatalf("after the base was stored again: %v", err)
	}
}
