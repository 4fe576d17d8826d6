package ledger

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"baton/ledger/disk"
	"baton/schema"
)

var saves = flag.Int("saves", 160, "how many saves to make against busy writers")

// A style is a way in which editors save. Text is the whole buffer, and line what is new in it.
type style func(path, text, line string) error

var styles = []style{saveInPlace, saveByAppending, saveByRename, saveWithBackup}

func saveInPlace(path, text, _ string) error { return os.WriteFile(path, []byte(text), 0o644) }

func saveByAppending(path, _, line string) error {
	f, err := os.OpenFile(path, os.O_APPEND|os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	_, err = f.WriteString(line)
	return errors.Join(err, f.Close())
}

func saveByRename(path, text, _ string) error {
	if err := os.WriteFile(path+".tmp", []byte(text), 0o644); err != nil {
		return err
	}
	return os.Rename(path+".tmp", path)
}

func saveWithBackup(path, text, _ string) error {
	if err := os.Rename(path, path+"~"); err != nil {
		return err
	}
	return os.WriteFile(path, []byte(text), 0o644)
}

// busyWriters claim and release tasks as fast as they can, until they are stopped.
type busyWriters struct {
	stopped atomic.Bool
	writes  atomic.Int64
	running sync.WaitGroup
}

func (w *busyWriters) start(f *fixture, id string) {
	w.running.Go(func() {
		for !w.stopped.Load() {
			for _, kind := range []schema.Kind{schema.Claim, schema.Release} {
				if err := f.try(kind, "ada", id); err != nil {
					f.Error(err) // a save undid the claim
					return
				}
			}
			w.writes.Add(2)
		}
	})
}

func (w *busyWriters) awaitWrite(t *testing.T) {
	seen := w.writes.Load()
	for w.writes.Load() == seen && !t.Failed() {
		time.Sleep(100 * time.Microsecond)
	}
}

func (w *busyWriters) stop() {
	w.stopped.Store(true)
	w.running.Wait()
}

func TestNoSaveIsLostToBusyWriters(t *testing.T) {
	if testing.Short() {
		t.Skip("it is slow")
	}
	const perFile = 80
	total := int64(0)
	for done := 0; done < *saves; done += perFile {
		f := start(t, two)
		var writers busyWriters
		writers.start(f.another(), "T1")
		writers.start(f.another(), "T2")
		var want []string
		for i := range perFile {
			title := schema.Sum(fmt.Append(nil, i))[:24]
			line := "- [ ] " + title + "\n"
			buffer := strings.Replace(f.read(), "# Plan\n\n", "# Plan\n\n"+line, 1)
			// Each save is stale, and comes at another point of a write.
			writers.awaitWrite(t)
			time.Sleep(time.Duration(i*137%3000) * time.Microsecond)
			save := styles[i%len(styles)]
			f.must(save(f.Path, buffer, line))
			want = append(want, title)
		}
		writers.stop()
		f.must(f.Sync(t.Context()))
		for i, title := range want {
			n := slices.IndexFunc(f.now().Tasks, func(t *schema.Task) bool { return t.Title == title })
			if n < 0 || f.now().Tasks[n].State != schema.Pending || strings.Count(f.read(), title) != 1 {
				t.Errorf("save %d, in style %d, was lost or doubled", done+i, i%len(styles))
			}
		}
		f.verify()
		total += writers.writes.Load()
	}
	t.Logf("%d saves against %d writes", *saves, total)
}

func fault(t *testing.T, hook func(step string) error) {
	disk.Fault = func(step, _ string) error { return hook(step) }
	t.Cleanup(func() { disk.Fault = nil })
}

func TestASaveJustBeforeTheSwapSurvivesACrashJustAfter(t *testing.T) {
	for _, crash := range []bool{false, true} {
		for _, canSwap := range []bool{true, false} {
			f := start(t, two)
			var once sync.Once
			fault(t, func(step string) error {
				if step == "file.swapped" && crash {
					panic("crash")
				}
				if step != "file.swap" {
					return nil
				}
				once.Do(func() { f.must(saveByRename(f.Path, f.replace(f.read(), "Second", "Saved"), "")) })
				if !canSwap {
					return errors.ErrUnsupported
				}
				return nil
			})
			func() {
				defer func() { _ = recover() }()
				f.bring("T1", schema.InProgress)
			}()
			disk.Fault = nil
			f.must(f.Sync(t.Context()))
			f.has("T2 Saved thing", "owner: ada")
			f.verify()
		}
	}
}

func TestLastWriteCutAtEveryByte(t *testing.T) {
	if testing.Short() {
		t.Skip("it is slow")
	}
	t.Parallel()
	f := start(t, two)
	before, _ := os.ReadFile(f.Journal.Path())
	file := f.read()
	f.must(f.Update(t.Context(), func(tx *Tx) error { // one write of two events
		if _, err := tx.Do(request(tx.Board, schema.Block, schema.Human, "T1")); err != nil {
			return err
		}
		_, err := tx.Do(request(tx.Board, schema.Block, schema.Human, "T2"))
		return err
	}))
	whole, _ := os.ReadFile(f.Journal.Path())
	for n := len(before); n < len(whole); n++ {
		f.must(os.WriteFile(f.Journal.Path(), whole[:n], 0o644))
		f.must(os.WriteFile(f.Path, []byte(file), 0o644))
		f.must(os.RemoveAll(f.Dir + "/swap"))
		if err := f.try(schema.Cancel, schema.Human, "T2"); err != nil || f.now().Task("T1").State != schema.Pending {
			t.Fatalf("cut at %d: %v\n%s", n, err, f.read())
		}
		f.verify()
	}
}

func TestCheckpointsAreOnlyACache(t *testing.T) {
	f := start(t, two)
	stale := f.read()
	dir := filepath.Join(f.Dir, "cache", "boards-1")
	for range 64 {
		f.bring("T1", schema.InProgress)
		f.must(f.try(schema.Release, "ada", "T1"))
	}
	f.bring("T1", schema.Review)
	want := fmt.Sprintf("%+v", *f.now().Task("T1"))
	entries, err := os.ReadDir(dir)
	f.must(err)
	for _, entry := range slices.Backward(entries) {
		if got := fmt.Sprintf("%+v", *f.another().now().Task("T1")); got != want {
			t.Fatalf("got  %s\nwant %s", got, want)
		}
		f.must(os.WriteFile(dir+"/"+entry.Name(), []byte("damaged"), 0o644))
	}
	writer := f.another()
	f.must(writer.Sync(t.Context()))
	if latest := fmt.Sprintf("%s/%012d", dir, f.now().Seq); !disk.Exists(latest) {
		t.Fatalf("after a write, there is no checkpoint %s", latest)
	}
	f.save(f.replace(stale, "Second", "Later"))
	f.has("T2 Later thing", "state: review")
	if len(entries) < 2 {
		t.Fatalf("%d checkpoints", len(entries))
	}
}
