package ledger

// This file copies the record into git, so that it travels and can be restored.

import (
	"archive/tar"
	"bytes"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"baton/ledger/disk"
	"baton/schema"
)

// A record is a chain of commits under this prefix, then the ledger's key and
// the clone's id. The journal and each mailbox are in its tree as numbered
// pieces, so that each commit stores only what is new.
func (l *Ledger) records() string {
	return "refs/baton/records/" + schema.Sum([]byte(filepath.Base(l.Dir)))[:12] + "/"
}

// cloneID tells this clone's record from other clones'. It lies outside the
// state folder, so that it outlives one that is deleted.
func (l *Ledger) cloneID(create bool) string {
	path := filepath.Join(l.Repo.Common, "baton-clone")
	if create && !disk.Exists(path) {
		if tmp, err := disk.Temp("clone", l.Repo.Common, []byte(strings.ToLower(rand.Text()[:12])), 0o644); err == nil {
			_ = os.Link(tmp, path) // fails if another process was first
			_ = os.Remove(tmp)
		}
	}
	id, _ := os.ReadFile(path)
	return string(id)
}

// Seal adds what is new in the journal, the mail and the objects to this
// clone's record. Transcripts stay out unless asked for.
func (l *Ledger) Seal(transcripts bool) error {
	if l.Repo == nil || !l.Started() {
		return nil
	}
	unlock, err := disk.LockWithin(disk.Patience, filepath.Join(l.Dir, "locks", "seal"), false)
	if err != nil {
		return err
	}
	defer unlock()
	release, err := l.lock(true)
	if err != nil {
		return err
	}
	end, seq := l.end, l.board.Seq
	release()

	// The last commit's message says how much of each log it holds.
	ref := l.records() + l.cloneID(true)
	last, _ := l.Repo.Run("for-each-ref", "--format=%(objectname)%0a%(contents:body)", ref)
	parent, body, _ := strings.Cut(last, "\n")
	sealed := map[string]int64{}
	for line := range strings.Lines(body) {
		name, size, _ := strings.Cut(strings.TrimSpace(line), " ")
		sealed[name], _ = strconv.ParseInt(size, 10, 64)
	}
	if hash := body[strings.LastIndex(body, " ")+1:]; parent != "" && !l.endsWith(sealed["journal.jsonl"], hash) {
		return fmt.Errorf("the journal no longer begins as the record in %s does; run baton verify", ref)
	}
	var files, sizes bytes.Buffer
	add := func(name string, data []byte) {
		fmt.Fprintf(&files, "M 644 inline %s\ndata %d\n%s\n", name, len(data), data)
	}
	logs, _ := os.ReadDir(filepath.Join(l.Dir, "mail"))
	names := []string{"journal.jsonl"}
	for _, log := range logs {
		if strings.HasSuffix(log.Name(), ".jsonl") {
			names = append(names, "mail/"+log.Name())
		}
	}
	for _, name := range names {
		limit := int64(1 << 62)
		if name == names[0] {
			limit = end
		}
		piece, err := tail(filepath.Join(l.Dir, name), sealed[name], limit)
		if err != nil {
			return err
		}
		if at := sealed[name]; len(piece) > 0 {
			add(fmt.Sprintf("%s/%06d/%012d", name, at>>20, at), piece)
		}
		fmt.Fprintln(&sizes, name, sealed[name]+int64(len(piece)))
	}
	if files.Len() == 0 {
		return nil
	}
	head := body[strings.LastIndex(body, " ")+1:]
	for e, err := range l.events(int(sealed["seq"]), end, nil) {
		if err != nil {
			return err
		}
		head = e.Hash
		for _, a := range e.Artifacts {
			if stored(a) && (transcripts || a.Kind != schema.Transcript) {
				data, err := l.Object(a.Hash)
				if err != nil {
					return err
				}
				add("objects/"+a.Hash[:2]+"/"+a.Hash, data)
			}
		}
	}
	message := fmt.Sprintf("The record of %s\n\n%sseq %d\nhead %s", l.Name, &sizes, seq, head)
	if parent != "" {
		parent = "from " + parent + "\n"
	}
	_ = os.Remove(filepath.Join(l.Repo.Common, ref+".lock")) // only a git that was killed leaves one
	_, err = l.Repo.Pipe(fmt.Sprintf("commit %s\ncommitter baton <baton@baton.invalid> %d +0000\ndata %d\n%s\n%s%s\ndone\n",
		ref, time.Now().Unix(), len(message), message, parent, &files), "fast-import", "--quiet", "--done")
	return err
}

// stored reports whether an artifact is one of the ledger's objects.
func stored(a schema.Artifact) bool {
	return a.Kind != schema.Commit && a.Kind != schema.Base && a.Kind != schema.Submission
}

// tail returns the whole lines of a file between two offsets.
func tail(path string, from, to int64) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	data, err := io.ReadAll(io.NewSectionReader(f, from, to-from))
	return data[:bytes.LastIndexByte(data, '\n')+1], err
}

// restore brings back a state folder that is gone from this clone's record.
func (l *Ledger) restore() error {
	if l.Repo == nil || l.foreign || l.Started() || l.cloneID(false) == "" {
		return nil
	}
	commit := l.Repo.Resolve(l.records() + l.cloneID(false))
	if commit == "" {
		return nil
	}
	unlock, err := l.lock(false)
	if err != nil {
		return err
	}
	defer unlock()
	if l.Started() {
		return nil
	}
	if err := l.unpack(commit, l.Dir); err != nil {
		return fmt.Errorf("restoring %s: %w", l.Dir, err)
	}
	l.warn(fmt.Errorf("the state folder was gone, and has been restored from %s", l.records()+l.cloneID(false)))
	return nil
}

// unpack writes a record out as a state folder, the journal last.
func (l *Ledger) unpack(commit, dir string) error {
	archive, err := l.Repo.Pipe("", "-c", "core.autocrlf=false", "archive", commit)
	if err != nil {
		return err
	}
	logs := map[string][]byte{}
	for r := tar.NewReader(strings.NewReader(archive)); ; {
		h, err := r.Next()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return err
		}
		if h.Typeflag != tar.TypeReg || !filepath.IsLocal(h.Name) {
			continue
		}
		data, err := io.ReadAll(r)
		if log := path.Dir(path.Dir(h.Name)); log == "objects" && err == nil {
			err = disk.WriteFile("object", filepath.Join(dir, log, path.Base(h.Name)), data)
		} else if log == "journal.jsonl" || path.Dir(log) == "mail" {
			logs[log] = append(logs[log], data...)
		}
		if err != nil {
			return err
		}
	}
	for name, data := range logs {
		if name != "journal.jsonl" {
			if err := disk.WriteFile("mail", filepath.Join(dir, name), data); err != nil {
				return err
			}
		}
	}
	return disk.WriteFile("journal", filepath.Join(dir, "journal.jsonl"), logs["journal.jsonl"])
}

// Records returns every journal of this ledger that is at hand: its own, if it
// has one, and then those fetched from other clones, the newest first. Those
// are unpacked in a cache, and are only for reading.
func (l *Ledger) Records() ([]*Ledger, error) {
	if err := l.restore(); err != nil {
		return nil, err
	}
	var all []*Ledger
	if l.Started() {
		all = append(all, l)
	}
	if l.Repo == nil {
		return all, nil
	}
	refs, err := l.Repo.Run("for-each-ref", "--sort=-committerdate", "--format=%(refname:lstrip=-1) %(objectname)", l.records())
	if err != nil {
		return nil, err
	}
	cache := filepath.Join(l.Repo.Common, "baton", ".fetched", filepath.Base(l.Dir))
	var current []string
	for line := range strings.Lines(refs) {
		clone, commit, _ := strings.Cut(strings.TrimSpace(line), " ")
		if clone == l.cloneID(false) {
			continue
		}
		other := &Ledger{Path: l.Path, Name: l.Name, Root: l.Root, Repo: l.Repo, Dir: filepath.Join(cache, commit), foreign: true}
		if !other.Started() {
			if err := l.unpack(commit, other.Dir); err != nil {
				return nil, err
			}
		}
		all, current = append(all, other), append(current, commit)
	}
	entries, _ := os.ReadDir(cache)
	for _, entry := range entries {
		if !slices.Contains(current, entry.Name()) {
			_ = os.RemoveAll(filepath.Join(cache, entry.Name()))
		}
	}
	return all, nil
}
