package ledger

// This file copies the record into git, so that it travels and can be restored.

import (
	"bufio"
	"bytes"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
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
	key := schema.Sum([]byte(filepath.Base(l.Dir)))[:12]
	return "refs/baton/records/" + key + "/"
}

// ownRecord returns the ref of this clone's record, or "" if the clone has never sealed one.
func (l *Ledger) ownRecord() string {
	if l.Repo == nil {
		return ""
	}
	id := l.cloneID()
	if id == "" {
		return ""
	}
	return l.records() + id
}

// cloneIDPath lies outside the state folder, so that the id outlives one that is deleted.
func (l *Ledger) cloneIDPath() string { return filepath.Join(l.Repo.Common, "baton-clone") }

// cloneID tells this clone's record from other clones'. It is "" before the first seal.
func (l *Ledger) cloneID() string {
	id, _ := os.ReadFile(l.cloneIDPath())
	return string(id)
}

// nameClone gives this clone an id, unless it has one.
func (l *Ledger) nameClone() {
	if disk.Exists(l.cloneIDPath()) {
		return
	}
	id := strings.ToLower(rand.Text()[:12])
	tmp, err := disk.Temp("clone", l.Repo.Common, []byte(id), 0o644)
	if err != nil {
		return
	}
	_ = os.Link(tmp, l.cloneIDPath()) // fails if another process was first
	_ = os.Remove(tmp)
}

// The message of a record's commit has a line "NAME VALUE" for the size of
// each log, and then for each of these keys.
const (
	sealSeq  = "seq"
	sealHead = "head"
)

// A seal says how much a record holds, as of one of its commits.
type seal struct {
	commit string           // "" if there is no record yet
	sizes  map[string]int64 // of each log, by its path in the state folder
	seq    int              // the last event
	head   string           // and its hash
}

// lastSeal reads the newest commit of the record at ref.
func (l *Ledger) lastSeal(ref string) seal {
	out, _ := l.Repo.Run("for-each-ref", "--format=%(objectname)%0a%(contents:body)", ref)
	commit, body, _ := strings.Cut(out, "\n")
	last := seal{commit: commit, sizes: map[string]int64{}}
	for line := range strings.Lines(body) {
		name, value, _ := strings.Cut(strings.TrimSpace(line), " ")
		switch name {
		case sealSeq:
			last.seq, _ = strconv.Atoi(value)
		case sealHead:
			last.head = value
		default:
			last.sizes[name], _ = strconv.ParseInt(value, 10, 64)
		}
	}
	return last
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
	end, seq, err := l.tip()
	if err != nil {
		return err
	}
	l.nameClone()
	ref := l.records() + l.cloneID()
	last := l.lastSeal(ref)
	if last.commit != "" && !l.endsWith(last.sizes[journalName], last.head) {
		return fmt.Errorf("the journal no longer begins as the record in %s does; run baton verify", ref)
	}
	spool, err := os.Create(filepath.Join(l.Dir, "locks", "seal.spool"))
	if err != nil {
		return err
	}
	defer os.Remove(spool.Name())
	defer spool.Close()
	next := &sealer{l: l, last: last, seq: seq, head: last.head, spool: spool, files: bufio.NewWriter(spool)}
	if err := next.addLog(journalName, end); err != nil {
		return err
	}
	if err := next.addMail(); err != nil {
		return err
	}
	if !next.grown {
		return nil
	}
	if err := next.addObjects(end, transcripts); err != nil {
		return err
	}
	return next.commit(ref)
}

// A sealer builds the next commit of a record.
type sealer struct {
	l     *Ledger
	last  seal
	spool *os.File      // the files wait here, as commands to git fast-import, so that memory holds one at a time
	files *bufio.Writer // to spool; its Flush tells of any write that failed
	grown bool          // there is a file
	sizes bytes.Buffer  // as lines of the message
	seq   int
	head  string
}

func (s *sealer) addFile(name string, data []byte) {
	fmt.Fprintf(s.files, "M 644 inline %s\ndata %d\n", name, len(data))
	_, _ = s.files.Write(data)
	_ = s.files.WriteByte('\n')
	s.grown = true
}

// addLog adds a log from the last seal to the offset end, in pieces.
func (s *sealer) addLog(name string, end int64) error {
	const folderSpan = 1 << 20 // the pieces that start within so many bytes share a folder
	for start := s.last.sizes[name]; ; {
		piece, err := wholeLines(filepath.Join(s.l.Dir, name), start, end, folderSpan)
		if err != nil {
			return err
		}
		if len(piece) == 0 {
			fmt.Fprintln(&s.sizes, name, start)
			return nil
		}
		s.addFile(fmt.Sprintf("%s/%06d/%012d", name, start/folderSpan, start), piece)
		start += int64(len(piece))
	}
}

func (s *sealer) addMail() error {
	entries, _ := os.ReadDir(filepath.Join(s.l.Dir, mailDir))
	for _, entry := range entries {
		if !strings.HasSuffix(entry.Name(), ".jsonl") {
			continue
		}
		if err := s.addLog(mailDir+"/"+entry.Name(), unbounded); err != nil {
			return err
		}
	}
	return nil
}

// addObjects adds what the new events carry, up to the offset end, and moves head to the last of them.
func (s *sealer) addObjects(end int64, transcripts bool) error {
	for e, err := range s.l.events(s.last.seq, end, nil) {
		if err != nil {
			return err
		}
		s.head = e.Hash
		for _, a := range e.Artifacts {
			private := a.Kind == schema.Transcript && !transcripts
			if !stored(a) || private {
				continue
			}
			name, data, err := s.l.storedObject(a.Hash)
			if err != nil {
				return err
			}
			s.addFile(objectsDir+"/"+a.Hash[:2]+"/"+name, data)
		}
	}
	return nil
}

func (s *sealer) commit(ref string) error {
	message := fmt.Sprintf("The record of %s\n\n%s%s %d\n%s %s", s.l.Name, &s.sizes, sealSeq, s.seq, sealHead, s.head)
	var script strings.Builder
	fmt.Fprintf(&script, "commit %s\n", ref)
	fmt.Fprintf(&script, "committer baton <baton@baton.invalid> %d +0000\n", time.Now().Unix())
	fmt.Fprintf(&script, "data %d\n%s\n", len(message), message)
	if s.last.commit != "" {
		fmt.Fprintf(&script, "from %s\n", s.last.commit)
	}
	_, _ = s.files.WriteString("\ndone\n")
	if err := s.files.Flush(); err != nil {
		return err
	}

	_ = os.Remove(filepath.Join(s.l.Repo.Common, ref+".lock")) // only a git that was killed leaves one
	cmd := s.l.Repo.Command("fast-import", "--quiet", "--done")
	cmd.Stdin = io.MultiReader(strings.NewReader(script.String()), io.NewSectionReader(s.spool, 0, unbounded))
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("git fast-import: %w: %s", err, bytes.TrimSpace(out))
	}
	return nil
}

// wholeLines returns the whole lines of a file between two offsets, up to the first that makes them enough bytes.
func wholeLines(path string, from, to int64, enough int) (lines []byte, err error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	r := bufio.NewReader(io.NewSectionReader(f, from, to-from))
	for len(lines) < enough {
		line, err := readLine(r)
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return nil, err
		}
		lines = append(lines, line...)
	}
	return lines, nil
}
