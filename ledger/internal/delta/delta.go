// Package delta stores one text as its difference from another.
//
// A delta is a list of steps that write the text out in order. "copy START LENGTH\n"
// takes bytes of the other text. "add LENGTH\n" is followed by as many new bytes, and "\n".
// It works on bytes, so a text may have any encoding and any line endings.
package delta

import (
	"bytes"
	"errors"
	"fmt"
	"strconv"
	"strings"
)

const (
	block = 32 // the length of the shortest match that is sought

	// A block that the base has twice may be matched at the wrong place, where the match
	// would soon end. It counts only after so many bytes have had no other.
	patience = 512
)

var errDamaged = errors.New("the delta is damaged")

// Make returns the steps that lead from base to text, unless they would take more than limit bytes.
func Make(base, text []byte, limit int) (steps []byte, ok bool) {
	blocks := index(base)
	written := 0 // of text
	for at := 0; at+block <= len(text) && len(steps)+at-written <= limit+patience; {
		match, found := blocks[[block]byte(text[at:])]
		if !found || match.repeats && at-written < patience {
			at++
			continue
		}
		start := match.start
		for at > written && start > 0 && base[start-1] == text[at-1] {
			at--
			start--
		}
		length := commonPrefix(base[start:], text[at:])
		steps = add(steps, text[written:at])
		steps = fmt.Appendf(steps, "copy %d %d\n", start, length)
		at += length
		written = at
	}
	if len(steps)+len(text)-written > limit {
		return nil, false
	}
	return add(steps, text[written:]), true
}

// A place is where a text first has a block.
type place struct {
	start   int
	repeats bool
}

func index(base []byte) map[[block]byte]place {
	blocks := make(map[[block]byte]place, len(base)/block)
	for i := len(base) - len(base)%block - block; i >= 0; i -= block {
		_, repeats := blocks[[block]byte(base[i:])]
		blocks[[block]byte(base[i:])] = place{start: i, repeats: repeats}
	}
	return blocks
}

func commonPrefix(a, b []byte) (n int) {
	for n < len(a) && n < len(b) && a[n] == b[n] {
		n++
	}
	return n
}

func add(steps, fresh []byte) []byte {
	if len(fresh) == 0 {
		return steps
	}
	return fmt.Appendf(steps, "add %d\n%s\n", len(fresh), fresh)
}

// Apply returns the text that steps make of base. One of more than limit bytes counts as damage.
func Apply(base, steps []byte, limit int) ([]byte, error) {
	text := make([]byte, 0, len(base)+len(steps))
	for len(steps) > 0 {
		piece, rest, ok := next(base, steps)
		if !ok || len(text)+len(piece) > limit {
			return nil, errDamaged
		}
		text = append(text, piece...)
		steps = rest
	}
	return text, nil
}

// next returns the bytes that the first step writes, and the other steps.
func next(base, steps []byte) (piece, rest []byte, ok bool) {
	line, rest, _ := bytes.Cut(steps, []byte("\n"))
	verb, numbers, _ := strings.Cut(string(line), " ")
	first, second, _ := strings.Cut(numbers, " ")
	switch verb {
	case "copy":
		start, startOK := upTo(first, len(base))
		length, lengthOK := upTo(second, len(base)-start)
		return base[start : start+length], rest, startOK && lengthOK
	case "add":
		if length, ok := upTo(first, len(rest)-1); ok {
			return rest[:length], rest[length+1:], true
		}
	}
	return nil, nil, false
}

// upTo reads a number from 0 to most.
func upTo(digits string, most int) (int, bool) {
	n, err := strconv.Atoi(digits)
	if err != nil || n < 0 || n > most {
		return 0, false
	}
	return n, true
}
