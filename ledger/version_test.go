package ledger

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"baton/ledger/internal/object"
	"baton/schema"
)

func longList(tasks int) string {
	var text strings.Builder
	for i := 1; i <= tasks; i++ {
		fmt.Fprintf(&text, "- [ ] T%d %s\n", i, strings.Repeat("Rework one more case. ", 8))
	}
	return text.String()
}

func (f *fixture) objectBytes() (n int) {
	entries, err := os.ReadDir(filepath.Join(f.Dir, object.DirName))
	f.must(err)
	for _, entry := range entries {
		info, err := entry.Info()
		f.must(err)
		n += int(info.Size())
	}
	return n
}

func TestSmallSavesTakeLittleRoom(t *testing.T) {
	for name, text := range map[string]string{"lines": longList(200), "lone CR": strings.ReplaceAll(longList(200), "\n", "\r")} {
		t.Run(name, func(t *testing.T) {
			f := start(t, text)
			stale := f.read()
			for i := 10; i < 200; i += 20 {
				f.save(strings.Replace(f.read(), fmt.Sprintf("T%d R", i), fmt.Sprintf("T%d Now r", i), 1))
			}
			if got := f.objectBytes(); got > 3*len(text)/2 {
				t.Fatalf("%d bytes for the versions of %d", got, len(text))
			}
			f.save(strings.Replace(stale, "T1 R", "T1 First r", 1))
			f.has("T1 First r", "T190 Now r")
			f.verify()
		})
	}
}

func TestADamagedVersionIsFoundAndCostsNoLaterOne(t *testing.T) {
	f := start(t, longList(50))
	first := f.now().Text
	f.save(strings.Replace(f.read(), "T1 R", "T1 Now r", 1))
	path := f.objects.Path(f.now().Text) + object.DeltaSuffix
	sound, err := os.ReadFile(path)
	f.must(err)
	if _, err := f.Object(f.now().Text[:12]); err != nil {
		t.Fatal(err)
	}
	for damaged, says := range map[string]string{
		"": "does not match its hash",
		strings.Replace(string(sound), "copy ", "copy 1", 1):    "does not match its hash",
		strings.Replace(string(sound), first, "../../x", 1):     "does not match its hash",
		strings.Replace(string(sound), "delta 1", "delta 2", 1): "upgrade baton",
	} {
		f.must(os.WriteFile(path, []byte(damaged), 0o644))
		if _, err := f.Object(f.now().Text); err == nil || !strings.Contains(err.Error(), says) {
			t.Errorf("%.100q: %v", damaged, err)
		}
	}
	f.must(os.WriteFile(path, sound, 0o644))
	f.must(os.WriteFile(f.objects.Path(first), nil, 0o644))
	text := longList(51)
	f.must(f.Update(t.Context(), func(tx *Tx) error {
		a, err := tx.putVersion(schema.Saved, []byte(text), tx.Board.Text)
		f.must(err)
		_, err = f.Object(a.Hash)
		return err
	}))
}

func TestAFilePastALimitIsRefused(t *testing.T) {
	for says, text := range map[string]string{
		"tasks.md:500001: the file passes the limit of 500,000 lines": "- [ ] T1 x\n\n" + strings.Repeat("a\n", 7_000_000),
		"tasks.md:100001: the file passes the limit of 100,000 boxes": strings.Repeat("- [ ] a\n", 100_001),
		"tasks.md:25001: the file passes the limit of 500,000 list":   strings.Repeat(strings.Repeat("- > ", 10)+"a\n", 30_000),
	} {
		if got := open(t, text).outline(); !strings.HasPrefix(got, says) {
			t.Errorf("%.200s", got)
		}
	}
}

func TestManyTasksPastedInTheMiddleKeepTheirOrder(t *testing.T) {
	f := start(t, "- [ ] A-1 first\n- [ ] A-2 last\n")
	f.save(strings.Replace(f.read(), "- [ ] A-2", longList(40)+"- [ ] A-2", 1))
	if ids := f.now().IDs(); ids[0] != "A-1" || ids[1] != "T1" || ids[40] != "T40" || ids[41] != "A-2" {
		t.Fatal(ids)
	}
	f.verify()
}
