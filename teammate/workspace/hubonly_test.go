package workspace

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"baton/ledger/git"
)

func TestWhichTreesStayOnTheHub(t *testing.T) {
	t.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	t.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	t.Setenv("XDG_CONFIG_HOME", t.TempDir())
	const gitlink = "git update-index --add --cacheinfo 160000,1111111111111111111111111111111111111111,"
	for name, c := range map[string]struct{ script, want string }{
		"plain files":                 {"touch a.csv", ""},
		"a pattern that matches none": {"echo '*.bin filter=lfs' > .gitattributes; touch a.csv", ""},
		"a filter that is turned off": {"printf '*.csv filter=lfs\\na.csv -filter\\n' > .gitattributes; touch a.csv", ""},
		"a filter in a subdirectory":  {"mkdir d; echo '*.csv filter=lfs' > d/.gitattributes; touch a.csv d/b.csv", "`d/b.csv` needs one"},
		"a filter of the user's":      {"mkdir -p .git/info; echo '* filter=crypt' > .git/info/attributes; touch a", "`a` needs one"},
		"a submodule":                 {"mkdir -p vendor/lib; " + gitlink + "vendor/lib", "`vendor/lib` belongs to one"},
	} {
		t.Run(name, func(t *testing.T) {
			cmd := exec.Command("sh", "-ec", "git init -q; "+c.script+"; git add -A; git write-tree")
			cmd.Dir = t.TempDir()
			tree, err := cmd.Output()
			if err != nil {
				t.Fatal(err)
			}
			got := Manager{repo: git.Find(cmd.Dir)}.HubOnly(t.Context(), strings.TrimSpace(string(tree)))
			if !strings.HasSuffix(got, c.want) || c.want == "" && got != "" {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}
