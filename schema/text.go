package schema

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
)

// Printable returns s without the characters that would steer a terminal or
// reverse what is displayed. Newlines and tabs stay.
func Printable(s string) string {
	if plainASCII(s, '\n') {
		return s
	}
	return strings.Map(func(r rune) rune {
		steers := unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r)
		if steers && r != '\n' && r != '\t' {
			return -1
		}
		return r
	}, s)
}

// plainASCII reports whether s holds only printable ASCII, and also.
func plainASCII(s string, also byte) bool {
	for i := range len(s) {
		if (s[i] < ' ' || s[i] > '~') && s[i] != also {
			return false
		}
	}
	return true
}

// Line returns s as one printable line of at most n characters.
func Line(s string, n int) string {
	tidy := plainASCII(s, ' ') && !strings.Contains(s, "  ") && strings.TrimSpace(s) == s
	if !tidy {
		s = Printable(strings.Join(strings.Fields(s), " "))
	}
	if len(s) > n {
		if r := []rune(s); len(r) > n {
			return string(r[:n-1]) + "…"
		}
	}
	return s
}

// Words returns all that a task says in prose or commands, one part to a line.
func (s *Spec) Words() string {
	return strings.Join(slices.Concat([]string{s.Title, s.Body, s.Exec}, s.Accept, s.Notes, s.Checks, s.Files), "\n")
}

// Pattern compiles a regexp when it is first used, since most commands never need it.
func Pattern(expr string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expr) })
}
