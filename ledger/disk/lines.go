package disk

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"io/fs"
	"iter"
	"os"
)

// ReadChunk is how many bytes of a log are read at once.
const ReadChunk = 32 << 10

// Lines yields the whole lines of a log between two offsets. A missing log has none.
// A line is valid only until the next.
func Lines(path string, from, to int64) iter.Seq2[[]byte, error] {
	return func(yield func([]byte, error) bool) {
		f, err := os.Open(path)
		if errors.Is(err, fs.ErrNotExist) {
			return
		}
		if err != nil {
			yield(nil, err)
			return
		}
		defer f.Close()
		r := bufio.NewReaderSize(io.NewSectionReader(f, from, to-from), int(min(to-from, ReadChunk)))
		for {
			line, err := readLine(r)
			if errors.Is(err, io.EOF) {
				return
			}
			if !yield(line, err) || err != nil {
				return
			}
		}
	}
}

// readLine returns the next line, and copies it only if it is longer than r's buffer.
func readLine(r *bufio.Reader) ([]byte, error) {
	line, err := r.ReadSlice('\n')
	if !errors.Is(err, bufio.ErrBufferFull) {
		return line, err
	}
	start := bytes.Clone(line)
	rest, err := r.ReadBytes('\n')
	return append(start, rest...), err
}
