package trust

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func sh(t *testing.T, dir, script string) {
	t.Helper()
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir = dir
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", script, err, out)
	}
}

// clone returns a fresh clone whose file "settings" grants "theirs". ../origin is its remote.
func clone(t *testing.T) string {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	t.Setenv("HOME", dir)
	t.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	sh(t, dir, `git config --global user.name me; git config --global user.email me@example.com
		git init -q -b main origin; cd origin; echo theirs > settings; git add .; git commit -qm start; git clone -q . ../clone`)
	return filepath.Join(dir, "clone")
}

func missing(t *testing.T, root string) (settings []string, grants []Grant) {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(root, "settings"))
	if err != nil {
		t.Fatal(err)
	}
	grants, err = Missing(t.Context(), root, "settings", content, func(content []byte) []string { return strings.Fields(string(content)) })
	if err != nil {
		t.Fatal(err)
	}
	for _, g := range grants {
		settings = append(settings, g.Setting)
	}
	return settings, grants
}

func TestOnlyWhatCameThroughGitWaits(t *testing.T) {
	if testing.Short() {
		t.Skip("it is slow")
	}
	const (
		mine    = "echo mine >> settings; git commit -qam mine; "
		fetched = "(cd ../origin; echo more >> settings; git commit -qam more); git fetch -q; "
	)
	for name, c := range map[string]struct{ script, want string }{
		"a fresh clone":              {"true", "theirs"},
		"an uncommitted edit":        {"echo mine >> settings", "theirs"},
		"a commit made here":         {mine, "theirs"},
		"a commit that was rebased":  {mine + "(cd ../origin; git commit -q --allow-empty -m on); git pull -q --rebase", "theirs"},
		"an amendment of theirs":     {"echo mine >> settings; git commit -qa --amend -m amended", "theirs"},
		"a setting that was retyped": {": > settings; git commit -qam none; git remote remove origin; echo theirs > settings", ""},
		"a commit that was pushed":   {mine + "git push -q origin HEAD:next", "theirs"},
		"a pull that is under way":   {fetched + "echo more >> settings", "theirs more"},
		"a squash":                   {fetched + "git merge -q --squash origin/main; git commit -qm squashed", "theirs more"},
		"a merge that was reset":     {fetched + "git merge -q origin/main; git reset -q HEAD~", "theirs more"},
		"a pull":                     {fetched + "git merge -q origin/main", "theirs more"},
		"a cherry-pick":              {fetched + "git cherry-pick origin/main", "theirs more"},
		"a merge that has stopped":   {fetched + "git merge -q --no-ff --no-commit origin/main", "theirs more"},
		"a merge commit":             {fetched + "git merge -q --no-ff --no-commit origin/main; git commit -qm merged", "theirs more"},
		"a file from their branch":   {fetched + "git checkout -q origin/main -- settings", "theirs more"},
		"a link to another file":     {"(cd ../origin; git mv settings real; ln -s real settings; git add .; git commit -qm link); git pull -q", "theirs"},
	} {
		t.Run(name, func(t *testing.T) {
			root := clone(t)
			sh(t, root, c.script)
			if got, _ := missing(t, root); !slices.Equal(got, strings.Fields(c.want)) {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}

func TestConsentOutlastsTheReflogAndCoversNothingNew(t *testing.T) {
	root := clone(t)
	sh(t, root, "echo mine >> settings; git commit -qam mine")
	_, grants := missing(t, root)
	if err := Record(root, grants); err != nil {
		t.Fatal(err)
	}
	sh(t, root, `git reflog expire --expire=now --all; git push -q origin HEAD:next
		(cd ../origin; git merge -q next; echo more >> settings; git commit -qam more); git pull -q`)
	if got, _ := missing(t, root); !slices.Equal(got, []string{"more"}) {
		t.Errorf("got %q", got)
	}
}
