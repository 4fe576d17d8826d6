package taskfile

import (
	"reflect"
	"slices"
	"strings"
	"testing"
)

func TestRevise(t *testing.T) {
	const text = "- [ ] T1 Use *fast* paths\n  - after: T2\n  - accept: one\n  - accept: two\n  - check: `make a`\n"
	old := mustParse(t, byBox, text).Items[0].Spec
	for _, c := range []struct {
		from, to string
		want     []string
	}{
		{"*fast*", "_fast_", nil},
		{" paths", "\n  paths", nil},
		{"T2", "t2", nil},
		{"accept: one", "**Acceptance:** one", nil},
		{"paths", "roads", []string{"title: Use *fast* paths → Use *fast* roads"}},
		{"after: T2", "role: tester", []string{"- after: T2", "role: (none) → tester"}},
		{"make a", "make  a", []string{"- check: make a", "+ check: make  a"}},
		{"`make a`", "`make a` at landing", []string{"+ at landing: make a"}},
		{"one\n  - accept: two", "two\n  - accept: one", []string{"accept: reordered"}},
	} {
		it := mustParse(t, byBox, strings.Replace(text, c.from, c.to, 1)).Items[0]
		spec, changes := it.Revise(old)
		wantSpec := it.Spec
		if c.want == nil {
			wantSpec = old
		}
		if !slices.Equal(changes, c.want) || !reflect.DeepEqual(spec, wantSpec) {
			t.Errorf("%q to %q: got %q and %+v", c.from, c.to, changes, spec)
		}
	}
}

func TestWhatCountsAsFormatting(t *testing.T) {
	for _, c := range []struct {
		a, b string
		same bool
	}{
		{"one two", "one\ntwo", true},
		{"- a\n- b", "1. a\n2. b", true},
		{"a_b", `a\_b`, true},
		{"Title\n=====", "# Title", true},
		{"a_b", "ab", false},
		{"a b", "ab", false},
		{"2 * 3", "2 3", false},
		{"src/*.go", "src/.go", false},
		{"```\nif a:\n  b\n```", "```\nif a:\nb\n```", false},
	} {
		if got := sameText(c.a, c.b); got != c.same {
			t.Errorf("%q and %q: same is %v", c.a, c.b, got)
		}
	}
}

func TestWithoutRemovesOneMatchForEach(t *testing.T) {
	if got := Without([]string{"a", "*a*", "b"}, []string{"_a_"}, nil); !slices.Equal(got, []string{"*a*", "b"}) {
		t.Errorf("got %q", got)
	}
}
