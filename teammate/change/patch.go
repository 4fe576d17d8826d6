package change

// This file reads a patch line by line. It does not use a parser such as go-gitdiff, which rejects a hunk whose
// length differs from its header. A stored diff has such a hunk wherever a secret of several lines was masked.

import (
	"cmp"
	"fmt"
	"iter"
	"strconv"
	"strings"
)

// LineKind is what a line of a patch is.
type LineKind int

// The kinds of line. Each is a bit, so that [Lines] can take several.
const (
	Header LineKind = 1 << iota // anything before a file's first hunk
	Hunk                        // the line that starts a hunk
	Context
	Added
	Removed

	AnyLine = Header | Hunk | Context | Added | Removed
)

// Line is a line of a patch.
type Line struct {
	Kind       LineKind
	Path, Text string // an added or removed line's text has no sign
	Number     int    // in the new file
}

// Lines yields a patch's lines of some kinds.
func Lines(patch string, kinds LineKind) iter.Seq[Line] {
	return func(yield func(Line) bool) {
		line := Line{Kind: Header}
		for text := range strings.Lines(patch) {
			line = line.next(strings.TrimRight(text, "\r\n"))
			if line.Kind&kinds != 0 && !yield(line) {
				return
			}
		}
	}
}

// next returns the line that follows l.
func (l Line) next(text string) Line {
	if l.Kind == Added || l.Kind == Context && !strings.HasPrefix(l.Text, `\`) { // "\ No newline at end of file" is not in the file
		l.Number++
	}
	l.Text = text
	switch {
	case strings.HasPrefix(text, "@@ "):
		l.Kind = Hunk
		_, position, _ := strings.Cut(text, " +")
		_, _ = fmt.Sscanf(position, "%d", &l.Number) // a damaged header only makes the numbers wrong
	case l.Kind == Header || strings.HasPrefix(text, "diff --git "):
		l.Kind = Header
		l.Path = cmp.Or(pathIn(text), l.Path)
	case strings.HasPrefix(text, "+"):
		l.Kind, l.Text = Added, text[1:]
	case strings.HasPrefix(text, "-"):
		l.Kind, l.Text = Removed, text[1:]
	default:
		l.Kind = Context
	}
	return l
}

// pathIn returns the path that a header's "---" or "+++" line names, or "".
func pathIn(text string) string {
	if !strings.HasPrefix(text, "--- ") && !strings.HasPrefix(text, "+++ ") || text[len("+++ "):] == "/dev/null" {
		return ""
	}
	name := strings.TrimSuffix(text[len("+++ "):], "\t")
	if unquoted, err := strconv.Unquote(name); err == nil {
		name = unquoted
	}
	return name[min(len("a/"), len(name)):]
}
