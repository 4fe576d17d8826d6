package ledger

import (
	"errors"
	"flag"
	"fmt"
	"os"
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

// The four ways in which editors save.
var styles = []func(path, text, line string) error{
	func(path, text, _ string) error { return os.WriteFile(path, []byte(text), 0o644) },
	func(path, _, line string) error {
		f, err := os.OpenFile(path, os.O_APPEND|os.O_WRONLY, 0)
		if err != nil {
			return err
		}
		_, err = f.WriteString(line)
		return errors.Join(err, f.Close())
	},
	func(path, text, _ string) error {
		return errors.Join(os.WriteFile(path+".tmp", []byte(text), 0o644), os.Rename(path+".tmp", path))
	},
	func(path, text, _ string) error {
		return errors.Join(os.Rename(path, path+"~"), os.WriteFile(path, []byte(text), 0o644))
	},
}

func TestNoSaveIsLostToBusyWriters(t *testing.T) {
	const perFile = 80
	total := int64(0)
	for done := 0; done < *saves; done += perFile {
		f := start(t, two)
		var stop atomic.Bool
		var writes atomic.Int64
		var writers sync.WaitGroup
		for _, id := range []string{"T1", "T2"} {
			l, err := Open(f.Path)
			f.must(err)
			w := &fixture{TB: t, Ledger: l}
			writers.Go(func() {
				for !stop.Load() {
					if err := errors.Join(w.try(schema.Claim, "ada", id), w.try(schema.Release, "ada", id)); err != nil {
						t.Error(err) // a save undid the claim
						return
					}
					writes.Add(2)
				}
			})
		}
		var want []string
		for i := range perFile {
			title := schema.Sum(fmt.Append(nil, i))[:24]
			line, buffer := "- [ ] "+title+"\n", f.read()
			// Each save is stale, and comes at another point of a write.
			for seen := writes.Load(); writes.Load() == seen && !t.Failed(); {
				time.Sleep(100 * time.Microsecond)
			}
			time.Sleep(time.Duration(i*137%3000) * time.Microsecond)
			f.must(styles[i%len(styles)](f.Path, strings.Replace(buffer, "# Plan\n\n", "# Plan\n\n"+line, 1), line))
			want = append(want, title)
		}
		stop.Store(true)
		writers.Wait()
		f.must(f.Sync())
		for i, title := range want {
			n := slices.IndexFunc(f.now().Tasks, func(t *schema.Task) bool { return t.Title == title })
			if n < 0 || f.now().Tasks[n].State != schema.Pending || strings.Count(f.read(), title) != 1 {
				t.Errorf("save %d, in style %d, was lost or doubled", done+i, i%len(styles))
			}
		}
		f.verify()
		total += writes.Load()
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
				} else if step != "file.swap" {
					return nil
				}
				once.Do(func() { f.must(styles[2](f.Path, f.replace(f.read(), "Second", "Saved"), "")) })
				return map[bool]error{false: errors.ErrUnsupported}[canSwap]
			})
			func() {
				defer func() { _ = recover() }()
				f.bring("T1", schema.InProgress)
			}()
			disk.Fault = nil
			f.must(f.Sync())
			f.has("T2 Saved thing", "owner: ada")
			f.verify()
		}
	}
}

func TestLastWriteCutAtEveryByte(t *testing.T) {
	f := start(t, two)
	before, _ := os.ReadFile(f.journalPath())
	file := f.read()
	f.must(f.Update(func(tx *Tx) error { // one write of two events
		_, first := tx.Do(request(tx.Board, schema.Block, schema.Human, "T1"))
		_, second := tx.Do(request(tx.Board, schema.Block, schema.Human, "T2"))
		return errors.Join(first, second)
	}))
	whole, _ := os.ReadFile(f.journalPath())
	for n := len(before); n < len(whole); n++ {
		f.must(errors.Join(os.WriteFile(f.journalPath(), whole[:n], 0o644), os.WriteFile(f.Path, []byte(file), 0o644), os.RemoveAll(f.Dir+"/swap")))
		if err := f.try(schema.Cancel, schema.Human, "T2"); err != nil || f.now().Task("T1").State != schema.Pending {
			t.Fatalf("cut at %d: %v\n%s", n, err, f.read())
		}
		f.verify()
	}
}

func TestCheckpointsAreOnlyACache(t *testing.T) {
	f := start(t, two)
	stale := f.read()
	for range checkpointEvery {
		f.bring("T1", schema.InProgress)
		f.must(f.try(schema.Release, "ada", "T1"))
	}
	f.bring("T1", schema.Review)
	want := fmt.Sprintf("%+v", *f.now().Task("T1"))
	entries, _ := os.ReadDir(f.checkpointDir())
	for _, entry := range slices.Backward(entries) {
		l, err := Open(f.Path)
		f.must(err)
		if got := fmt.Sprintf("%+v", *(&fixture{TB: t, Ledger: l}).now().Task("T1")); got != want {
			t.Fatalf("got  %s\nwant %s", got, want)
		}
		f.must(os.WriteFile(f.checkpointDir()+"/"+entry.Name(), []byte("damaged"), 0o644))
	}
	l, err := Open(f.Path)
	f.must(errors.Join(err, l.Sync()))
	if b, _ := l.checkpoint(1 << 62); b.Seq != f.now().Seq {
		t.Fatalf("after a write, the latest good checkpoint is at %d of %d", b.Seq, f.now().Seq)
	}
	f.save(f.replace(stale, "Second", "Later"))
	if f.has("T2 Later thing", "state: review"); len(entries) < 2 {
		t.Fatalf("%d checkpoints", len(entries))
	}
}
