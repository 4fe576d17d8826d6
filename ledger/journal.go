package ledger

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"os"
	"strconv"

	"baton/schema"
)

// format is the version of the journal that this program writes, and the newest that it reads.
const format = 1

// A line ends in its hash, which covers every byte before hashKey. One that is
// not the last of its write says so after that.
const (
	hashKey  = `,"hash":"`
	lastEnd  = "}\n"
	moreEnd  = `,"more":true}` + "\n"
	hashTail = len(hashKey) + 64 + len(`"`+lastEnd)
)

// seal gives e its hash, and returns its line.
func seal(e *schema.Event) ([]byte, error) {
	stored := *e
	stored.Hash = ""
	if stored.Artifacts == nil {
		stored.Artifacts = []schema.Artifact{}
	}
	if stored.Causes == nil {
		stored.Causes = []string{}
	}
	var buf bytes.Buffer
	enc := json.NewEncoder(&buf)
	enc.SetEscapeHTML(false)
	if err := enc.Encode(stored); err != nil {
		return nil, err
	}
	body := buf.Bytes()[:buf.Len()-len("}\n")]
	e.Hash = schema.Sum(body)
	return append(body, hashKey+e.Hash+"\"}\n"...), nil
}

// lines yields the whole lines of the journal between two offsets. A line is
// valid only until the next.
func (l *Ledger) lines(from, to int64) iter.Seq2[[]byte, error] {
	return func(yield func([]byte, error) bool) {
		f, err := os.Open(l.journalPath())
		if err != nil {
			if !errors.Is(err, fs.ErrNotExist) {
				yield(nil, err)
			}
			return
		}
		defer f.Close()
		r := bufio.NewReaderSize(io.NewSectionReader(f, from, to-from), int(min(to-from, 32<<10)))
		for {
			line, err := r.ReadSlice('\n')
			if errors.Is(err, bufio.ErrBufferFull) {
				start := bytes.Clone(line)
				line, err = r.ReadBytes('\n')
				line = append(start, line...)
			}
			if errors.Is(err, io.EOF) || !yield(line, err) || err != nil {
				return
			}
		}
	}
}

// Damage is a fault in the stored record.
type Damage struct {
	Seq  int    `json:"seq,omitempty"` // the first event affected, if it is in the journal
	What string `json:"what"`
}

func (d *Damage) Error() string {
	if d.Seq == 0 {
		return d.What
	}
	return fmt.Sprintf("event %d: %s", d.Seq, d.What)
}

// writes yields the journal's whole writes, each with the offset of its end,
// from the one at offset that follows the event seq. It checks the chain. A
// write whose last event is missing never happened.
func (l *Ledger) writes(offset int64, seq int, prev string, yield func(events []schema.Event, end int64) bool) error {
	size := l.size()
	var batch []schema.Event
	var torn error // unreadable; a fault only if a whole write follows
	for line, err := range l.lines(offset, size) {
		if err != nil {
			return err
		}
		offset += int64(len(line))
		seq++
		var e schema.Event
		err := json.Unmarshal(line, &e)
		more := bytes.HasSuffix(line, []byte(moreEnd))
		body := line[:max(0, bytes.LastIndex(line, []byte(hashKey)))]
		switch {
		case e.Version > format:
			return schema.Refuse(schema.BadInput, "upgrade baton", "%s is in format %d, and this baton reads up to %d", l.journalPath(), e.Version, format)
		case err != nil && bytes.IndexByte(line, 0) >= 0: // what a power cut leaves of a write
			if torn == nil {
				torn = &Damage{seq, "it is not readable"}
			}
			continue
		case torn != nil:
			if !more && offset < size {
				return torn
			}
			continue
		case err != nil:
			return &Damage{seq, "it is not readable: " + err.Error()}
		case e.Seq != seq:
			return &Damage{seq, fmt.Sprintf("it is missing or out of order: event %d stands in its place", e.Seq)}
		case schema.Sum(body) != e.Hash || len(line)-len(body) != hashTail && !more:
			return &Damage{seq, "it does not match its hash, so it was edited"}
		case e.Prev != prev:
			return &Damage{seq, "it does not follow from the event before it"}
		}
		prev, batch = e.Hash, append(batch, e)
		if !more {
			if !yield(batch, offset) {
				return nil
			}
			batch = batch[:0]
		}
	}
	return nil
}

// size returns the journal's length. If that cannot be told, reading will say why.
func (l *Ledger) size() int64 {
	info, err := os.Stat(l.journalPath())
	if err != nil {
		return 1 << 62
	}
	return info.Size()
}

// endsWith reports whether the event with that hash ends at offset.
func (l *Ledger) endsWith(offset int64, hash string) bool {
	for line, err := range l.lines(max(0, offset-int64(hashTail)), offset) {
		return err == nil && string(line) == hashKey+hash+"\"}\n"
	}
	return offset == 0
}

// refresh brings l.board up to the journal's end. The caller holds the lock.
func (l *Ledger) refresh() error {
	if l.board == nil || !l.endsWith(l.end, l.board.Hash) {
		l.board, l.end = l.checkpoint(1 << 62)
		l.behind = 0
	} else if l.size() == l.end {
		return nil
	} else {
		l.board = l.board.Clone() // the old one has been handed out
	}
	err := l.writes(l.end, l.board.Seq, l.board.Hash, func(events []schema.Event, end int64) bool {
		for _, e := range events {
			l.board.Apply(e)
		}
		l.end, l.behind = end, l.behind+len(events)
		return true
	})
	if damage, ok := errors.AsType[*Damage](err); ok {
		return fmt.Errorf("the journal %s is damaged at %w; run baton verify, and see docs/audit.md for how to restore it", l.journalPath(), damage)
	}
	return err
}

// BoardAt returns the board as it was after the event seq.
func (l *Ledger) BoardAt(seq int) (*schema.Board, error) {
	b, offset := l.checkpoint(seq)
	return b, l.writes(offset, b.Seq, b.Hash, func(events []schema.Event, _ int64) bool {
		for _, e := range events {
			if e.Seq <= seq {
				b.Apply(e)
			}
		}
		return b.Seq < seq
	})
}

func seqOf(line []byte) int {
	digits, _, _ := bytes.Cut(bytes.TrimPrefix(line[:min(len(line), 32)], []byte(`{"seq":`)), []byte(","))
	seq, _ := strconv.Atoi(string(digits))
	return seq
}

// seek returns the offset of a line at or shortly before the event seq.
func (l *Ledger) seek(seq int, end int64) int64 {
	low, high := int64(0), end
	for high-low > 32<<10 {
		mid := low + (high-low)/2
		start, found := mid, 0
		for line := range l.lines(mid, end) {
			if start > mid {
				found = seqOf(line)
				break
			}
			start += int64(len(line)) // the rest of the line that mid falls in
		}
		if found == 0 || found > seq || start >= high {
			high = mid
		} else {
			low = start
		}
	}
	return low
}

// Events yields the events after seq, in order. Given any needles, it yields
// only those whose JSON holds one of them, which is much quicker.
func (l *Ledger) Events(after int, needles ...string) iter.Seq2[schema.Event, error] {
	return func(yield func(schema.Event, error) bool) {
		unlock, err := l.lock(true)
		if err != nil {
			yield(schema.Event{}, err)
			return
		}
		end := l.end
		unlock()
		l.events(after, end, needles)(yield)
	}
}

func (l *Ledger) events(after int, end int64, needles []string) iter.Seq2[schema.Event, error] {
	return func(yield func(schema.Event, error) bool) {
		for line, err := range l.lines(l.seek(after+1, end), end) {
			wanted := len(needles) == 0
			for i := 0; i < len(needles) && !wanted; i++ {
				wanted = bytes.Contains(line, []byte(needles[i]))
			}
			if err == nil && (!wanted || seqOf(line) <= after) {
				continue
			}
			var e schema.Event
			if err == nil {
				err = json.Unmarshal(line, &e)
			}
			if !yield(e, err) || err != nil {
				return
			}
		}
	}
}

// Event returns the event seq.
func (l *Ledger) Event(seq int) (schema.Event, error) {
	for e, err := range l.Events(seq - 1) {
		return e, err
	}
	return schema.Event{}, schema.Refuse(schema.BadInput, "see baton log", "there is no event %d", seq)
}
