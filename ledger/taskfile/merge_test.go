package taskfile

import (
	"slices"
	"testing"
)

func TestMerge(t *testing.T) {
	const (
		a, b, c = "- [ ] T1 a\n", "- [ ] T2 b\n", "- [ ] T3 c\n"
		d       = "- [ ] T4 d\n"
		mine    = "  - note: mine\n"
		other   = "  - note: other\n"
	)
	for name, m := range map[string]struct {
		base, theirs, ours, want string
		keep                     []string
	}{
		"nothing changed":              {base: a + b, theirs: a + b, ours: a + b, want: a + b},
		"each adds a task":             {base: a + b, theirs: c + a + b, ours: a + b + d, want: c + a + b + d},
		"each adds a note":             {base: a + b, theirs: a + mine + b, ours: a + other + b, want: a + other + mine + b},
		"both add the same note":       {base: a, theirs: a + mine, ours: a + mine, want: a + mine},
		"a note follows a moved task":  {base: a + b, theirs: b + a, ours: a + other + b, want: b + a + other},
		"only ours moved a task":       {base: a + b, theirs: a + mine + b, ours: b + a, want: b + a + mine},
		"both moved tasks":             {base: a + b + c, theirs: c + a + b, ours: b + a + c, want: c + a + b},
		"the user deletes a note":      {base: a + other, theirs: a, ours: a + other + b, want: a + b},
		"ours deleted a note":          {base: a + other, theirs: a + other + b, ours: a, want: a + b},
		"the user deletes a task":      {base: a + b, theirs: b, ours: a + other + b, want: b},
		"a kept task is put back":      {base: a + b, theirs: b, ours: a + other + b, keep: []string{"T1"}, want: a + other + b},
		"ours deleted a task":          {base: a + b, theirs: a + b + c, ours: b, want: b + c},
		"an edit outweighs a deletion": {base: a + b, theirs: a + mine + b, ours: b, want: a + mine + b},
		"ours reworded a title":        {base: a, theirs: a + mine, ours: "- [ ] T1 new\n", want: "- [ ] T1 new\n" + mine},
		"both reworded a title":        {base: a, theirs: "- [ ] T1 mine\n", ours: "- [ ] T1 other\n", want: "- [ ] T1 mine\n"},
		"status is left for Render":    {base: a, theirs: a + mine, ours: a + "  - state: blocked\n", want: a + mine},
		"prose stays outside a task":   {base: a, theirs: a + mine, ours: a + "\nProse.\n", want: a + mine + "\nProse.\n"},
		"the user's formatting stays":  {base: a + other, theirs: "* [ ] T1 a\n  * note: *other*\n", ours: a + other, want: "* [ ] T1 a\n  * note: *other*\n"},
		"a task does not become a condition": {
			base: a + "\nProse.\n", theirs: a + "\n## Definition of done\n\nProse.\n", ours: a + "\nProse.\n\n- [ ] PAY-2 b\n",
			want: a + "\n## Definition of done\n\nProse.\n\n## More tasks\n\n\n- [ ] PAY-2 b\n",
		},
	} {
		keep := func(id string) bool { return slices.Contains(m.keep, id) }
		merged, problem := Merge(mustParse(t, byBox, m.base), mustParse(t, byBox, m.theirs), mustParse(t, byBox, m.ours), keep)
		if problem != nil {
			t.Errorf("%s: %+v", name, problem)
			continue
		}
		if merged.String() != m.want || idsOf(merged) != idsOf(mustParse(t, byBox, m.want)) {
			t.Errorf("%s: got %s in\n%swant\n%s", name, idsOf(merged), merged, m.want)
		}
	}
}

func TestSameIgnoresOnlyFormatting(t *testing.T) {
	d := mustParse(t, byBox, "- [ ] T1 a *b*\n  - check: `x  y`\n- [ ] T2 c\n")
	for text, want := range map[string]bool{
		"* [ ] T1 a _b_\n\n    * check: `x  y`\n\n* [ ] T2 c": true,
		"- [x] T1 a *b*\n  - check: `x  y`\n- [ ] T2 c\n":     false,
		"- [ ] T1 a *b*\n  - check: `x y`\n- [ ] T2 c\n":      false,
		"- [ ] T1 a *b*\n  - check: `x  y`\n  - [ ] T2 c\n":   false,
		"- [ ] T1 a *B*\n  - check: `x  y`\n- [ ] T2 c\n":     false,
	} {
		if got := d.Same(mustParse(t, byBox, text)); got != want {
			t.Errorf("%q: same is %v", text, got)
		}
	}
}
