//go:build unix

package harness

import (
	"bytes"
	"encoding/json"

	"baton/schema"
)

// Decode runs baton with --json, and decodes each value that it prints.
func Decode[T any](p *Project, args ...string) (all []T) {
	p.Helper()
	out, err := p.Command("baton", append(args, "--json")...).Output()
	p.Must(err)
	for dec := json.NewDecoder(bytes.NewReader(out)); dec.More(); {
		all = append(all, *new(T))
		p.Must(dec.Decode(&all[len(all)-1]))
	}
	return all
}

// Task returns the output of show --json.
func (p *Project) Task(id string) schema.Task { return Decode[schema.Task](p, "show", id)[0] }

// A Status is the part of status --json that the tests read.
type Status struct {
	Counts   map[schema.State]int
	Needs    []struct{ ID, Why, Command string }
	Paused   string
	Checking []struct{ Task string }
	Members  []Member
	Kept     []struct{ ID, Commit string }
	Usage    struct {
		ByTask map[string]struct{ Dollars float64 } `json:"by_task"`
	}
}

// Status returns the output of status --json.
func (p *Project) Status() Status { return Decode[Status](p, "status")[0] }

// A Member is one of the members in status --json.
type Member struct {
	Name, State, Task, Detail, Machine string
	PID, Unread                        int
}

// Member returns the status of a member, or the zero value if there is no such member.
func (p *Project) Member(name string) (found Member) {
	for _, m := range p.Status().Members {
		if m.Name == name {
			found = m
		}
	}
	return found
}

// Events returns the events of one kind.
func (p *Project) Events(kind string) []schema.Event {
	return Decode[schema.Event](p, "log", "--kind", kind)
}
