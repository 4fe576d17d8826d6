package journal

// This file looks events up in the journal, without replaying it.

import (
	"bytes"
	"encoding/json"
	"iter"
	"slices"
	"strconv"
	"strings"

	"baton/ledger/disk"
	"baton/schema"
)

// KindNeedle returns a needle that selects the events of a kind, or those with an artifact of that kind.
func KindNeedle[K ~string](kind K) string { return `"kind":"` + string(kind) + `"` }

// HashNeedle returns a needle that selects the event with a hash.
func HashNeedle(hash string) string { return hashKey + hash }

// Events yields the events after seq, in order. Given any needles, it yields
// only those whose JSON holds one of them, which is much quicker.
func (j *Journal) Events(after int, needles ...string) iter.Seq2[schema.Event, error] {
	return func(yield func(schema.Event, error) bool) {
		end, _, err := j.Tip()
		if err != nil {
			yield(schema.Event{}, err)
			return
		}
		j.Scan(after, end, needles...)(yield)
	}
}

// Scan is [Journal.Events] up to the offset end. It takes no lock.
func (j *Journal) Scan(after int, end int64, needles ...string) iter.Seq2[schema.Event, error] {
	return func(yield func(schema.Event, error) bool) {
		for line, err := range disk.Lines(j.Path(), j.seek(after+1, end), end) {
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
	inLine := func(needle string) bool { return bytes.Contains(line, []byte(needle)) }
	return len(needles) == 0 || slices.ContainsFunc(needles, inLine)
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
func (j *Journal) seek(seq int, end int64) int64 {
	low, high := int64(0), end
	for high-low > disk.ReadChunk {
		mid := low + (high-low)/2
		start, found := j.lineAfter(mid, end)
		if found == 0 || found > seq || start >= high {
			high = mid
		} else {
			low = start
		}
	}
	return low
}

// lineAfter returns the offset and the event of the first line that starts after offset. If there is none, seq is 0.
func (j *Journal) lineAfter(offset, end int64) (start int64, seq int) {
	start = offset
	for line := range disk.Lines(j.Path(), offset, end) {
		if start > offset {
			return start, seqOf(line)
		}
		start += int64(len(line)) // the rest of the line that offset falls in
	}
	return start, 0
}

// Has reports whether the event seq has a hash that starts with prefix. It reads up to the offset end, and takes no lock.
// found is false if there is no such event.
func (j *Journal) Has(seq int, prefix string, end int64) (same, found bool) {
	for e, err := range j.Scan(seq-1, end) {
		return err == nil && strings.HasPrefix(e.Hash, prefix), true
	}
	return false, false
}
