package schema

import (
	"errors"
	"fmt"
	"strings"
	"unicode"

	"github.com/agnivade/levenshtein"
)

// Refusal is an ordinary "no": the fact, and what to do about it. Any other
// error means that something failed.
type Refusal struct {
	Code    string `json:"code"`
	Message string `json:"message"`
	Remedy  string `json:"remedy"`
}

func (r *Refusal) Error() string { return r.Message + "; " + r.Remedy }

// Refuse builds a [*Refusal] whose message is formatted.
func Refuse(code, remedy, format string, args ...any) error {
	return &Refusal{Code: code, Message: fmt.Sprintf(format, args...), Remedy: remedy}
}

// Code returns the code of the refusal in err, or "" if there is none.
func Code(err error) string {
	if r, ok := errors.AsType[*Refusal](err); ok {
		return r.Code
	}
	return ""
}

// Nearest returns the known name that is a slip of the finger from name, or "".
func Nearest(name string, known []string) string {
	best, limit := "", max(2, len(name)/3)+1
	for _, k := range known {
		if d := levenshtein.ComputeDistance(strings.ToLower(name), strings.ToLower(k)); d < limit {
			best, limit = k, d
		}
	}
	return best
}

// Suggest is the remedy for a name that is not among those known.
func Suggest(name string, known []string) string {
	near, list := Nearest(name, known), strings.Join(known, ", ")
	switch {
	case len(known) == 0:
		return "there are none"
	case len(known) > 24 && near != "":
		return "did you mean " + near + "?"
	case len(known) > 24:
		return "use one of " + strings.Join(known[:24], ", ") + "…"
	case near != "":
		return "did you mean " + near + "? Known: " + list
	}
	return "use one of " + list
}

// Printable returns s without the characters that would steer a terminal or
// reverse what is displayed. Newlines and tabs stay.
func Printable(s string) string {
	if plainASCII(s, '\n') {
		return s
	}
	return strings.Map(func(r rune) rune {
		if r != '\n' && r != '\t' && (unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r)) {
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
	if !plainASCII(s, ' ') || strings.Contains(s, "  ") || strings.TrimSpace(s) != s {
		s = Printable(strings.Join(strings.Fields(s), " "))
	}
	if len(s) > n {
		if r := []rune(s); len(r) > n {
			return string(r[:n-1]) + "…"
		}
	}
	return s
}
