package config

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"baton/schema"
)

const (
	maxNameBytes    = 64
	namePunctuation = "-_." // allowed inside a name, and not at its ends
	maxCount        = 256   // of the teammates that one entry stands for
	maxTeammates    = 1024  // of all entries together
)

// reservedNames already mean something in the journal, or in an address.
var reservedNames = []string{schema.Baton, schema.Checks, "all"}

// CheckName refuses what cannot be a member's name.
func CheckName(name string) error {
	if wellFormed(name) && !slices.Contains(reservedNames, name) {
		return nil
	}
	const remedy = `use letters, digits and dashes, and not "baton", "checks" or "all"`
	return schema.Refuse(schema.BadInput, remedy, "%q cannot be a member's name", name)
}

func wellFormed(name string) bool {
	if name == "" || len(name) > maxNameBytes {
		return false
	}
	odd := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune(namePunctuation, r)
	}
	return !strings.ContainsFunc(name, odd) && strings.Trim(name, namePunctuation) == name
}

// validTeammateName reports whether a teammate or a role may have a name. The user's name is reserved.
func validTeammateName(name string) bool { return CheckName(name) == nil && name != schema.Human }

// Roster lists the teammates one by one. If workers is above 0, that is how
// many coders there are.
func (t *Team) Roster(workers int) []Teammate {
	var roster []Teammate
	coders := 0
	for _, m := range t.expandEntries() {
		if m.Role == schema.Coder {
			if workers > 0 && coders == workers {
				continue
			}
			coders++
		}
		roster = append(roster, m)
	}
	for range workers - coders {
		roster = append(roster, t.Template(schema.Coder))
	}
	number(roster)
	return roster
}

// expandEntries repeats each entry as often as its count says. A team with no entries is a coder and a reviewer.
func (t *Team) expandEntries() []Teammate {
	if len(t.Teammates) == 0 {
		return []Teammate{{Role: schema.Coder}, {Role: schema.Reviewer}}
	}
	var all []Teammate
	for _, m := range t.Teammates {
		m.Role = strings.ToLower(cmp.Or(m.Role, schema.Coder))
		m.Name = strings.ToLower(m.Name)
		for range min(max(m.Count, 1), maxCount, maxTeammates-len(all)) { // validateCounts refuses more
			all = append(all, m)
		}
	}
	return all
}

// number gives names such as coder-2 to the teammates that have none of their own.
func number(roster []Teammate) {
	used := map[string]int{}
	for i, m := range roster {
		if m.Name != "" && m.Count <= 1 {
			continue
		}
		prefix := cmp.Or(m.Name, m.Role)
		used[prefix]++
		roster[i].Name = fmt.Sprintf("%s-%d", prefix, used[prefix])
	}
}

// Template returns the entry that a further teammate in a role is made from.
func (t *Team) Template(role string) Teammate {
	for _, m := range t.Teammates {
		if m.Name == "" && strings.EqualFold(cmp.Or(m.Role, schema.Coder), role) {
			m.Role = role
			m.Count = 0
			return m
		}
	}
	return Teammate{Role: role}
}

// Counted reports whether the roster says how many there are in a role.
func (t *Team) Counted(role string) bool {
	return slices.ContainsFunc(t.Teammates, func(m Teammate) bool { return strings.EqualFold(m.Role, role) && m.Count > 0 })
}
