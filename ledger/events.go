package ledger

// This file looks events up in the journal, without replaying it.

import (
	"bytes"
	"encoding/json"
	"iter"
	"strconv"

	"baton/schema"
)

// Events yields the events after seq, in order. Given any needles, it yields
// only those whose JSON holds one of them, which is much quicker.
func (l *Ledger) Events(after int, needles ...string) iter.Seq2[schema.Event, error] {
	return func(yield func(schema.Event, error) bool) {
		end, _, err := l.tip()
		if err != nil {
			yield(schema.Event{}, err)
			return
		}
		l.events(after, end, needles)(yield)
	}
}

// Event returns the event seq.
func (l *Ledger) Event(seq int) (schema.Event, error) {
	for e, err := range l.Events(seq - 1) {
		return e, err
	}
	return schema.Event{}, schema.Refuse(schema.BadInput, "see baton log", "there is no event %d", seq)
}

// tip returns the offset at which the journal's last whole write ends, and its
// last event. What lies before that never changes, and can be read with no lock.
func (l *Ledger) tip() (end int64, seq int, err error) {
	unlock, err := l.lock(true)
	if err != nil {
		return 0, 0, err
	}
	defer unlock()
	return l.end, l.board.Seq, nil
}

// events is [Ledger.Events] up to the offset end. It takes no lock.
func (l *Ledger) events(after int, end int64, needles []string) iter.Seq2[schema.Event, error] {
	return func(yield func(schema.Event, error) bool) {
		for line, err := range l.lines(l.seek(after+1, end), end) {
			if err != nil {
				yield(schema.Event{}, err)
				return
			}
			if !matches(line, needles) || seqOf(line) <= after {
				continue
			}
			var e schema.Event
			err := json.Unmarshal(line, &e)
			if !yield(e, err) || err != nil {
				return
			}
		}
	}
}

// matches reports whether line holds one of the needles, or there are none.
func matches(line []byte, needles []string) bool {
	for _, needle := range needles {
		if bytes.Contains(line, []byte(needle)) {
			return true
		}
	}
	return len(needles) == 0
}

// seqOf returns the number that a line opens with, or 0.
func seqOf(line []byte) int {
	const longestOpening = 32
	opening := line[:min(len(line), longestOpening)]
	value := bytes.TrimPrefix(opening, []byte(`{"seq":`))
	digits, _, _ := bytes.Cut(value, []byte(","))
	seq, _ := strconv.Atoi(string(digits))
	return seq
}

// seek returns the offset of a line at or shortly before the event seq.
func (l *Ledger) seek(seq int, end int64) int64 {
	low, high := int64(0), end
	for high-low > readChunk {
		mid := low + (high-low)/2
		start, found := l.lineAfter(mid, end)
		if found == 0 || found > seq || start >= high {
			high = mid
		} else {
			low = start
		}
	}
	return low
}

// lineAfter returns the offset and the event of the first line that starts after offset. If there is none, seq is 0.
func (l *Ledger) lineAfter(offset, end int64) (start int64, seq int) {
	start = offset
	for line := range l.lines(offset, end) {
		if start > offset {
			return start, seqOf(line)
		}
		start += int64(len(line)) // the rest of the line that offset falls in
	}
	return start, 0
}
