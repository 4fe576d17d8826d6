//go:build unix

package main

// The tests named TestGolden list what users' programs rely on: commands, flags, exit codes, settings, tools and JSON keys.
// They compare each list with a file in testdata/golden. After a deliberate change, run: just golden

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

var update = flag.Bool("update", false, "rewrite the files in testdata/golden")

// facts is a set of lines for a golden file.
type facts map[string]bool

func (f facts) add(format string, args ...any) { f[fmt.Sprintf(format, args...)] = true }

func (f facts) sorted() []string { return slices.Sorted(maps.Keys(f)) }

func (f facts) String() string { return strings.Join(f.sorted(), "\n") + "\n" }

// addJSON adds each key in a stream of JSON values, with the type of its value. It stops at the first text that is not JSON.
func (f facts) addJSON(source string, stream []byte) {
	decoder := json.NewDecoder(bytes.NewReader(stream))
	for {
		var value any
		if decoder.Decode(&value) != nil {
			return
		}
		f.addValue(source+": $", value)
	}
}

func (f facts) addValue(path string, value any) {
	switch value := value.(type) {
	case map[string]any:
		f.add("%s object", path)
		for key, member := range value {
			f.addValue(path+"."+key, member)
		}
	case []any:
		f.add("%s array", path)
		for _, element := range value {
			f.addValue(path+"[]", element)
		}
	case string:
		f.add("%s string", path)
		if strings.HasSuffix(path, ".error.code") {
			f.add("%s = %s", path, value)
		}
	case float64:
		f.add("%s number", path)
	case bool:
		f.add("%s boolean", path)
	case nil:
		f.add("%s null", path)
	}
}

// golden returns the facts in a golden file. With -update, it first writes f there.
func (f facts) golden(t *testing.T, name string) facts {
	t.Helper()
	path := filepath.Join("../../testdata/golden", name)
	if *update {
		if err := os.WriteFile(path, []byte(f.String()), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	want := facts{}
	for line := range strings.Lines(string(text)) {
		want.add("%s", strings.TrimSuffix(line, "\n"))
	}
	return want
}

// includeGolden fails the test for each line of a golden file that f lacks. It returns the file's facts.
func (f facts) includeGolden(t *testing.T, name string) facts {
	t.Helper()
	want := f.golden(t, name)
	for _, fact := range want.sorted() {
		if !f[fact] {
			t.Errorf("%s: no longer true, which breaks users' programs: %s", name, fact)
		}
	}
	return want
}

// matchGolden also fails the test for each fact that the golden file lacks.
func (f facts) matchGolden(t *testing.T, name string) {
	t.Helper()
	want := f.includeGolden(t, name)
	for _, fact := range f.sorted() {
		if !want[fact] {
			t.Errorf("%s: new, so run `just golden` if you meant it: %s", name, fact)
		}
	}
}
