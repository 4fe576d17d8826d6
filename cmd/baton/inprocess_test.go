//go:build unix

package main

// The tests in this file use the program's Go types. The other tests use only its commands and their output.

import (
	"cmp"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/urfave/cli/v2"

	"baton/cmd/baton/internal/output"
	"baton/cmd/baton/internal/story"
	"baton/ledger"
	"baton/ledger/audit"
	"baton/schema"
	"baton/teammate/status"
	"baton/teammate/tasks"
)

// The output of a command shows only the keys that have a value. The types show the optional keys too.
func TestGoldenJSONTypes(t *testing.T) {
	found := facts{}
	found.addType("event: $", reflect.TypeFor[schema.Event]())
	found.addType("task: $", reflect.TypeFor[output.Detail]())
	found.addType("status: $", reflect.TypeFor[status.Status]())
	found.addType("run: $", reflect.TypeFor[runResult]())
	found.addType("verify: $", reflect.TypeFor[audit.Audit]())
	found.addType("why: $", reflect.TypeFor[story.Story]())
	found.matchGolden(t, "json-types.txt")
}

// addType adds each JSON key of a type, and says which keys may be left out.
func (f facts) addType(path string, typ reflect.Type) {
	switch typ.Kind() {
	case reflect.Pointer:
		f.addType(path, typ.Elem())
	case reflect.Slice, reflect.Map:
		f.addType(path+"[]", typ.Elem())
	case reflect.Struct:
		for field := range typ.Fields() {
			f.addField(path, field)
		}
	}
}

func (f facts) addField(path string, field reflect.StructField) {
	key, options, _ := strings.Cut(field.Tag.Get("json"), ",")
	if key == "" && field.Anonymous {
		f.addType(path, field.Type)
		return
	}
	if key == "-" || !field.IsExported() {
		return
	}
	path += "." + cmp.Or(key, field.Name)
	f.add("%s", path)
	if !strings.Contains(options, "omit") {
		f.add("%s is always present", path)
	}
	f.addType(path, field.Type)
}

func TestAStatusFitsItsTerminal(t *testing.T) {
	p := parallel(t, one)
	c := &call{Context: cli.NewContext(cli.NewApp(), nil, nil), service: &tasks.Service{Ledger: &ledger.Ledger{Name: "tasks.md"}}}
	st := status.Status{Counts: map[schema.State]int{schema.Completed: 6}}
	st.Tokens.Total = 900
	st.Landed = grown(st.Landed, 6)
	st.Active = grown(st.Active, 4)
	st.Needs = grown(st.Needs, 3)
	for i := range st.Needs {
		id := fmt.Sprint("T", i+1)
		st.Needs[i].ID = id
		st.Needs[i].Why = strings.Repeat("宽", 60)
		st.Needs[i].Command = "baton answer " + id
	}

	p.Holds(c.statusWithin(st, 80, 60), "\n\nLanded:", "by role", "State:", "and 1 more: baton list")
	small := c.statusWithin(st, 80, 22)
	p.Holds(small, "answer T1", "answer T2", "answer T3", "Landed:", "Going on:", "Tokens: 900", "!by role")
	p.Equal(strings.Count(small, "\n"), 22-3) // each reason takes two rows
	p.Holds(c.statusWithin(st, 80, 5), "answer T1", "and 2 more: baton status --watch")
}

// grown returns a list with n more zero values.
func grown[T any](list []T, n int) []T { return append(list, make([]T, n)...) }
