package change

import (
	"fmt"
	"iter"
	"strconv"
	"strings"
)

// Line is a line that a patch adds or removes.
type Line struct {
	Path, Text string
	Number     int // in the new file
	Added      bool
}

// Lines yields the lines that a patch adds or removes.
func Lines(patch string) iter.Seq[Line] {
	return func(yield func(Line) bool) {
		reader := patchReader{inHeader: true}
		for text := range strings.Lines(patch) {
			line, changed := reader.read(strings.TrimRight(text, "\r\n"))
			if changed && !yield(line) {
				return
			}
		}
	}
}

// A patchReader knows where in a patch it is.
type patchReader struct {
	inHeader bool
	path     string
	number   int
}

func (r *patchReader) read(text string) (line Line, changed bool) {
	switch {
	case strings.HasPrefix(text, "diff --git "):
		r.inHeader = true
	case strings.HasPrefix(text, "@@ "):
		_, position, _ := strings.Cut(text, " +")
		_, _ = fmt.Sscanf(position, "%d", &r.number)
		r.inHeader = false
	case r.inHeader:
		r.readHeader(text)
	case strings.HasPrefix(text, "+"):
		r.number++
		return Line{Path: r.path, Text: text[1:], Number: r.number - 1, Added: true}, true
	case strings.HasPrefix(text, "-"):
		return Line{Path: r.path, Text: text[1:], Number: r.number}, true
	case !strings.HasPrefix(text, `\`): // "\ No newline at end of file" is no line
		r.number++
	}
	return Line{}, false
}

func (r *patchReader) readHeader(text string) {
	if !strings.HasPrefix(text, "--- ") && !strings.HasPrefix(text, "+++ ") {
		return
	}
	name := strings.TrimSuffix(text[len("+++ "):], "\t")
	if name == "/dev/null" {
		return
	}
	if unquoted, err := strconv.Unquote(name); err == nil {
		name = unquoted
	}
	r.path = name[min(len("a/"), len(name)):]
}
