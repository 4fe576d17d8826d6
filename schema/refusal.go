package schema

import (
	"errors"
	"fmt"
	"strings"

	"github.com/agnivade/levenshtein"
)

// Refusal says why a request is not allowed, and what to do about it. Any other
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

// Nearest returns the known name of which name is probably a typo, or "".
func Nearest(name string, known []string) string {
	best := ""
	limit := max(2, len(name)/3) + 1 // the first distance that is too far
	for _, k := range known {
		distance := levenshtein.ComputeDistance(strings.ToLower(name), strings.ToLower(k))
		if distance < limit {
			best = k
			limit = distance
		}
	}
	return best
}

// Suggest is the remedy for a name that is not among those known.
func Suggest(name string, known []string) string {
	const maxListed = 24
	near := Nearest(name, known)
	list := strings.Join(known, ", ")
	switch {
	case len(known) == 0:
		return "there are none"
	case len(known) > maxListed && near != "":
		return "did you mean " + near + "?"
	case len(known) > maxListed:
		return "use one of " + strings.Join(known[:maxListed], ", ") + "…"
	case near != "":
		return "did you mean " + near + "? Known: " + list
	}
	return "use one of " + list
}
