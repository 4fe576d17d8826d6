package schema

import (
	"errors"
	"fmt"
)

// Finding is something wrong at a place in a file, and how to fix it.
type Finding struct {
	File string `json:"file"`
	Line int    `json:"line"`
	What string `json:"what"`
	Fix  string `json:"fix"`

	// Fatal says that a run cannot start like this.
	Fatal bool `json:"fatal,omitempty"`
}

func (f Finding) String() string { return fmt.Sprintf("%s:%d: %s; %s", f.File, f.Line, f.What, f.Fix) }

// Refuse returns the finding as a refusal of bad input, from which [FindingOf] gets it back.
func (f Finding) Refuse() error {
	f.Fatal = true
	refusal := Refuse(BadInput, f.Fix, "%s:%d: %s", f.File, f.Line, f.What)
	return &placedRefusal{error: refusal, finding: f}
}

type placedRefusal struct {
	error
	finding Finding
}

func (p *placedRefusal) Unwrap() error { return p.error }

// FindingOf returns the finding behind an error, if it has a place in a file.
func FindingOf(err error) (Finding, bool) {
	if p, ok := errors.AsType[*placedRefusal](err); ok {
		return p.finding, true
	}
	return Finding{}, false
}
