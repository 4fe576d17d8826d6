package trace

import (
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"baton/ledger/git"
)

func TestEveryKindOfChangeIsReadUnderAnyName(t *testing.T) {
	dir := t.TempDir()
	names := []string{"plain", "two words", " leading", "trailing ", "b/x b/x", "tab\there", `quo"te`, "é", `back\slash`, "new\nline"}
	sh := func(script string) string {
		t.Helper()
		cmd := exec.Command("sh", append([]string{"-ec", script, "sh"}, names...)...)
		cmd.Dir = dir
		cmd.Env = append(os.Environ(), "GIT_CONFIG_GLOBAL="+os.DevNull)
		out, err := cmd.CombinedOutput()
		if err != nil {
			t.Fatalf("%s: %v\n%s", script, err, out)
		}
		return strings.TrimSpace(string(out))
	}
	sh("git init -q; git config user.name a; git config user.email a@example.com; mkdir -p 'b/x b'")
	dir, err := filepath.EvalSymlinks(dir)
	if err != nil {
		t.Fatal(err)
	}
	for _, step := range []struct {
		change string
		want   map[string]int // for each file; blobs count under markBlob, as so many marks
	}{
		{`: > "$f"`, map[string]int{markExists: 1, markBlob: 1}},
		{`printf -- '-- a\n\n  diff --git x' > "$f"`, map[string]int{"-- a": 1, "diff --git x": 1}},
		{`printf -- '++ b\r\n' > "$f"`, map[string]int{"-- a": -1, "diff --git x": -1, "++ b": 1}},
		{`chmod +x "$f"`, map[string]int{markMode + "100644": -1, markMode + "100755": 1}},
		{`printf '\0' > "$f"`, map[string]int{markBlob: 2}},
		{`rm "$f"; ln -s target "$f"`, map[string]int{markBlob: 1, "target": 1}},
		{`rm "$f"`, map[string]int{markExists: -1, "target": -1}},
	} {
		commit := sh(`for f; do ` + step.change + `; done; git add -A; git commit -qm change; git rev-parse HEAD`)
		got := map[string]map[string]int{}
		err := eachDiff(t.Context(), git.Find(dir), []string{commit}, func(_ string, d *diff) {
			for l, n := range d.patch {
				if got[l.path] == nil {
					got[l.path] = map[string]int{}
				}
				if strings.HasPrefix(l.text, markBlob) {
					l.text, n = markBlob, 1
				}
				got[l.path][l.text] += n
			}
		})
		if err != nil {
			t.Fatalf("%s: %v", step.change, err)
		}
		for _, name := range names {
			if !maps.Equal(got[name], step.want) {
				t.Errorf("%s: %q has %#v, among %q", step.change, name, got[name], slices.Sorted(maps.Keys(got)))
			}
		}
	}
}
