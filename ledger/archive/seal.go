package archive

// This file copies the record into git, so that it can be pushed and restored.

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"baton/ledger/disk"
	"baton/ledger/internal/object"
	"baton/ledger/journal"
	"baton/schema"
)

// A record is a chain of commits. The journal and each mailbox are in its tree as
// numbered pieces, so that each commit stores only what is new. Its subject is this, and the ledger's name.
const sealSubject = "The record of "

// The message of a record's commit has a line "NAME VALUE" for the size of
// each log, and then for each of these keys.
const (
	sealSeq  = "seq"
	sealHead = "head"
)

// What git's %G? says of a commit.
const (
	SignatureGood = "G"
	SignatureBad  = "B"
	SignatureNone = "N"
)

// A Seal says how much a record holds, as of one of its commits.
type Seal struct {
	Commit string           // "" if there is no record yet
	sizes  map[string]int64 // of each log, by its path in the state directory
	Seq    int              // the last event
	Head   string           // and its hash
}

// LastSeal reads the newest commit of the record. With no record, it returns the zero Seal.
func (a *Archive) LastSeal(ctx context.Context) Seal {
	ref := a.Ref()
	if ref == "" {
		return Seal{}
	}
	return a.SealAt(ctx, ref)
}

// SealAt reads the commit of a record that an id or a ref names. A commit that cannot be read
// covers no event, and a malformed number counts as 0.
func (a *Archive) SealAt(ctx context.Context, revision string) Seal {
	out, _ := a.repo.Describe(ctx, revision, "%H%n%b")
	commit, body, _ := strings.Cut(out, "\n")
	last := Seal{Commit: commit, sizes: map[string]int64{}}
	for line := range strings.Lines(body) {
		name, value, _ := strings.Cut(strings.TrimSpace(line), " ")
		switch name {
		case sealSeq:
			last.Seq, _ = strconv.Atoi(value)
		case sealHead:
			last.Head = value
		default:
			last.sizes[name], _ = strconv.ParseInt(value, 10, 64)
		}
	}
	return last
}

// Seal adds what is new in the journal, the mail and the objects to this
// clone's record, and signs that if commits are signed. Transcripts are left out unless asked for.
// A change is left out until it has landed.
func (a *Archive) Seal(ctx context.Context, transcripts bool) error {
	if a.repo == nil || !a.journal.Started() {
		return nil
	}
	unlock, err := a.lockRefs()
	if err != nil {
		return err
	}
	defer unlock()
	end, seq, err := a.journal.Tip()
	if err != nil {
		return err
	}
	if err := a.nameClone(ctx); err != nil {
		return err
	}
	ref := a.Ref()
	last := a.SealAt(ctx, ref)
	if last.Commit != "" && !a.journal.EndsWith(last.sizes[journal.FileName], last.Head) {
		return fmt.Errorf("the journal no longer begins as the record in %s does; run baton verify", ref)
	}
	landed, err := a.landedWork(last.Seq, end)
	if err != nil {
		return err
	}
	if err := a.gatherPins(ctx, last.Seq, end, landed); err != nil {
		return err
	}
	return a.extendRecord(ctx, last, seq, end, landed, transcripts)
}

// extendRecord seals all up to the event seq, which ends at that offset.
func (a *Archive) extendRecord(ctx context.Context, last Seal, seq int, end int64, landed []schema.Artifact, transcripts bool) error {
	spool, err := os.Create(filepath.Join(filepath.Dir(a.dir), ".locks", "seal.spool"))
	if err != nil {
		return fmt.Errorf("sealing the record: %w", err)
	}
	defer os.Remove(spool.Name())
	defer spool.Close()
	next := &sealer{archive: a, last: last, seq: seq, head: last.Head, spool: spool, files: bufio.NewWriter(spool)}
	if err := next.addLog(journal.FileName, end); err != nil {
		return err
	}
	if err := next.addMail(); err != nil {
		return err
	}
	if !next.grown {
		return nil
	}
	if err := next.addObjects(ctx, end, transcripts); err != nil {
		return err
	}
	if err := next.addWork(ctx, landed); err != nil {
		return err
	}
	if err := next.commit(ctx, a.Ref()); err != nil {
		return err
	}
	if len(next.damaged) > 0 {
		return fmt.Errorf("the record is sealed without what is damaged, which baton verify lists: %w", next.damaged[0])
	}
	return nil
}

// A sealer builds the next commit of a record.
type sealer struct {
	archive *Archive
	last    Seal
	spool   *os.File      // the files wait here, as commands to git fast-import, so that memory holds one at a time
	files   *bufio.Writer // to spool; its Flush reports any write that failed
	grown   bool          // there is a file
	sizes   bytes.Buffer  // as lines of the message
	seq     int
	head    string

	submitted []string // the hashes of the diffs and files that the new events carry
	damaged   []error  // of the objects that are left out
}

func (s *sealer) addFile(name string, data []byte) {
	fmt.Fprintf(s.files, "M 644 inline %s\ndata %d\n", name, len(data))
	_, _ = s.files.Write(data)
	_ = s.files.WriteByte('\n')
	s.grown = true
}

// addLog adds a log from the last Seal to the offset end, in pieces.
func (s *sealer) addLog(name string, end int64) error {
	const dirSpan = 1 << 20 // the pieces that start within so many bytes share a directory
	for start := s.last.sizes[name]; ; {
		piece, err := wholeLines(filepath.Join(s.archive.dir, name), start, end, dirSpan)
		if err != nil {
			return fmt.Errorf("sealing %s: %w", name, err)
		}
		if len(piece) == 0 {
			fmt.Fprintln(&s.sizes, name, start)
			return nil
		}
		s.addFile(fmt.Sprintf("%s/%06d/%012d", name, start/dirSpan, start), piece)
		start += int64(len(piece))
	}
}

func (s *sealer) addMail() error {
	entries, err := os.ReadDir(filepath.Join(s.archive.dir, mailDir))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("sealing the mail: %w", err)
	}
	for _, entry := range entries {
		if !strings.HasSuffix(entry.Name(), ".jsonl") {
			continue
		}
		if err := s.addLog(mailDir+"/"+entry.Name(), journal.Unbounded); err != nil {
			return err
		}
	}
	return nil
}

// addObjects adds what the new events carry, up to the offset end, and moves head to the last of them.
func (s *sealer) addObjects(ctx context.Context, end int64, transcripts bool) error {
	for e, err := range s.archive.journal.Scan(s.last.Seq, end) {
		if err != nil {
			return err
		}
		s.head = e.Hash
		if err := s.archive.refuseSecret(ctx, e); err != nil {
			return err
		}
		for _, a := range e.Artifacts {
			switch {
			case IsWork(a):
				s.submitted = append(s.submitted, a.Hash)
			case object.Stored(a) && (transcripts || a.Kind != schema.Transcript):
				s.addObject(ctx, a.Hash)
			}
		}
	}
	return nil
}

// addWork adds the changes that have landed, and keeps the other changes, and any file with a secret in it, outside the record.
func (s *sealer) addWork(ctx context.Context, landed []schema.Artifact) error {
	added := map[string]bool{}
	for _, a := range landed {
		if IsWork(a) && !s.holdsSecret(ctx, a) {
			s.addObject(ctx, a.Hash)
			added[a.Hash] = true
		}
	}
	return s.archive.keepObjects(ctx, slices.DeleteFunc(s.submitted, func(hash string) bool { return added[hash] }))
}

func (s *sealer) holdsSecret(ctx context.Context, a schema.Artifact) bool {
	if a.Kind != schema.File { // any other object was masked when it was stored
		return false
	}
	data, err := s.archive.Object(ctx, a.Hash)
	return err == nil && schema.Mask(string(data)) != string(data)
}

func (s *sealer) addObject(ctx context.Context, hash string) {
	name, data, err := s.archive.objectFile(ctx, hash)
	if err != nil {
		s.damaged = append(s.damaged, err)
		return
	}
	s.addFile(objectInRecord(name), data)
}

func (s *sealer) commit(ctx context.Context, ref string) error {
	message := fmt.Sprintf("%s%s\n\n%s%s %d\n%s %s\n", sealSubject, s.archive.name, &s.sizes, sealSeq, s.seq, sealHead, s.head)
	repo := s.archive.repo
	if !repo.Signs(ctx) {
		s.archive.unlockRef(ref)
		_, err := s.importAs(ctx, ref, message, "")
		return err
	}
	// git fast-import cannot sign. It makes the tree, on a ref that it never writes.
	const scratch = "refs/baton-local/sealing"
	unsigned, err := s.importAs(ctx, scratch, message, "get-mark :1\nreset "+scratch+"\n")
	if err != nil {
		return err
	}
	signed, err := repo.SignedCommit(ctx, unsigned+"^{tree}", message, strings.Fields(s.last.Commit)...)
	if err != nil {
		return fmt.Errorf("the record is not sealed, since it cannot be signed; unlock your key, and the next run seals it: %w", err)
	}
	return s.archive.setRef(ctx, ref, signed)
}

// importAs has git fast-import commit the files to ref and then obey more commands, and returns what those print.
func (s *sealer) importAs(ctx context.Context, ref, message, commands string) (string, error) {
	var script strings.Builder
	fmt.Fprintf(&script, "commit %s\nmark :1\n", ref)
	fmt.Fprintf(&script, "committer baton <baton@baton.invalid> %d +0000\n", time.Now().Unix())
	fmt.Fprintf(&script, "data %d\n%s\n", len(message), message)
	if s.last.Commit != "" {
		fmt.Fprintf(&script, "from %s\n", s.last.Commit)
	}
	_, _ = s.files.WriteString("\n" + commands + "done\n")
	if err := s.files.Flush(); err != nil {
		return "", fmt.Errorf("sealing the record: %w", err)
	}
	return s.archive.repo.Import(ctx, io.MultiReader(strings.NewReader(script.String()), io.NewSectionReader(s.spool, 0, journal.Unbounded)))
}

// wholeLines returns the whole lines of a file between two offsets, up to the first that makes them enough bytes.
func wholeLines(path string, from, to int64, enough int) (lines []byte, err error) {
	for line, err := range disk.Lines(path, from, to) {
		lines = append(lines, line...)
		if err != nil || len(lines) >= enough {
			return lines, err
		}
	}
	return lines, nil
}
