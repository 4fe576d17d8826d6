package setup

// This file finds the projects in a repository, and joins their commands into settings.

import (
	"context"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"go.yaml.in/yaml/v3"

	"baton/ledger/disk"
	"baton/ledger/git"
	"baton/teammate/prose"
)

// A recipe is how to prepare a worktree, and how to check it.
type recipe struct {
	setup, checks []string
	more          []string // other settings, each as YAML
}

// ecosystems are the languages whose projects are recognized by their manifests.
var ecosystems = []struct {
	manifests string
	recipe    func(project) recipe
}{
	{"go.work go.mod", goRecipe},
	{"package.json", nodeRecipe},
	{"pyproject.toml uv.lock poetry.lock setup.py setup.cfg requirements.txt requirements-dev.txt pytest.ini", pythonRecipe},
	{"Cargo.toml", rustRecipe},
	{"pom.xml gradlew settings.gradle settings.gradle.kts build.gradle build.gradle.kts", jvmRecipe},
}

// skippedDirs are the directories whose manifests are not the repository's own work.
var skippedDirs = strings.Fields(`bench benches benchmark benchmarks demo demos doc docs e2e example examples external fixtures fuzz hack
	node_modules sample samples scripts templates test testdata tests third_party tools vendor website`)

// maxDepth is how many directories down a project is looked for.
const maxDepth = 2

// A project is a directory, with the files under it that a worktree will have.
type project struct {
	root  string
	files []string
}

// projectAt lists what git tracks or would add; outside git, all that is not hidden.
func projectAt(ctx context.Context, root string, repo *git.Repo) project {
	p := project{root: root}
	if repo != nil {
		p.files, _ = repo.Files(ctx, git.Tracked|git.Untracked|git.SkipIgnored) // with none, there are no checks
		return p
	}
	_ = fs.WalkDir(os.DirFS(root), ".", func(name string, e fs.DirEntry, _ error) error {
		switch { // a directory that cannot be read holds no project
		case name == ".":
		case !e.IsDir():
			p.files = append(p.files, name)
		case isHidden(e.Name()) || e.Name() == "node_modules" || strings.Count(name, "/") > maxDepth:
			return fs.SkipDir
		}
		return nil
	})
	return p
}

func isHidden(name string) bool { return strings.HasPrefix(name, ".") || strings.HasPrefix(name, "_") }

func (p project) has(name string) bool { return slices.Contains(p.files, name) }

// matching lists the files that fit any of the globs.
func (p project) matching(globs ...string) (names []string) {
	for _, name := range p.files {
		if slices.ContainsFunc(globs, func(glob string) bool { return doublestar.MatchUnvalidated(glob, name) }) {
			names = append(names, name)
		}
	}
	return names
}

// read returns a file's text, however it was saved, or "".
func (p project) read(name string) string {
	raw, _ := disk.ReadFile(filepath.Join(p.root, name), disk.MaxData) // an unreadable file suggests nothing
	text, _, _ := disk.Decode(raw)
	return text
}

// script returns the command that runs one of the project's shell scripts, which may have lost its mode.
func (p project) script(name string) string {
	if info, err := os.Stat(filepath.Join(p.root, name)); err == nil && info.Mode()&0o100 != 0 {
		return "./" + name
	}
	return "sh " + name
}

func (p project) sub(dir string) project {
	if dir == "." {
		return p
	}
	sub := project{root: filepath.Join(p.root, dir)}
	for _, name := range p.files {
		if rest, ok := strings.CutPrefix(name, dir+"/"); ok {
			sub.files = append(sub.files, rest)
		}
	}
	return sub
}

// projectDirs lists the directories that have one of the manifests, and are not inside another such directory.
func (p project) projectDirs(manifests []string) (dirs []string) {
	var all []string
	for _, name := range p.files {
		if dir := path.Dir(name); slices.Contains(manifests, path.Base(name)) && mayHoldProject(dir) {
			all = append(all, dir)
		}
	}
	if slices.Contains(all, ".") {
		return []string{"."}
	}
	slices.Sort(all)
	for _, dir := range slices.Compact(all) {
		if !slices.Contains(dirs, path.Dir(dir)) {
			dirs = append(dirs, dir)
		}
	}
	return dirs
}

func mayHoldProject(dir string) bool {
	parts := strings.Split(dir, "/")
	skipped := func(name string) bool { return isHidden(name) || slices.Contains(skippedDirs, name) }
	return dir == "." || len(parts) <= maxDepth && !slices.ContainsFunc(parts, skipped)
}

// detect returns the setup and the checks that a repository's files suggest.
func detect(top project) (all recipe) {
	for _, e := range ecosystems {
		for _, dir := range top.projectDirs(strings.Fields(e.manifests)) {
			all.add(dir, e.recipe(top.sub(dir)))
		}
	}
	if len(all.checks) == 0 && strings.Contains("\n"+top.read("Makefile"), "\ntest:") {
		all.checks = []string{"make test"}
	}
	if top.lintsMessages() {
		all.more = append(all.more, "# Commit messages are linted here, so each author writes its own subject.\ncommit: {subject: summary}\n")
	}
	return all
}

// lintsMessages reports whether the repository holds commit messages to a convention, which "T1: Title" would break.
func (p project) lintsMessages() bool {
	hooks := p.read(".pre-commit-config.yaml") + p.read("package.json")
	names := func(tool string) bool { return strings.Contains(hooks, tool) }
	return len(p.matching(".commitlintrc*", "commitlint.config.*", "cog.toml")) > 0 ||
		slices.ContainsFunc([]string{"commitlint", "conventional-pre-commit", "commitizen-tools"}, names)
}

// add adds the recipe of the project in dir. A project in a subdirectory is skipped if it has no checks.
func (r *recipe) add(dir string, other recipe) {
	for _, setting := range other.more {
		if !slices.Contains(r.more, setting) {
			r.more = append(r.more, setting)
		}
	}
	if dir == "." {
		r.setup = append(r.setup, other.setup...)
		r.checks = append(r.checks, other.checks...)
		return
	}
	enter := "cd " + quote(dir) + " && "
	if len(other.setup) > 0 && len(other.checks) > 0 {
		r.setup = append(r.setup, "("+enter+strings.Join(other.setup, " && ")+")")
	}
	for _, check := range other.checks {
		r.checks = append(r.checks, enter+check)
	}
}

// quote makes a path one word for the shell, and no option.
func quote(name string) string {
	if strings.HasPrefix(name, "-") {
		name = "./" + name
	}
	return prose.ShellQuote(name)
}

// words joins the parts of a command that are not empty.
func words(parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), " ")
}

func (r recipe) yaml() string {
	text := "# Each must pass for every task. baton doctor tries them.\n"
	if len(r.checks) == 0 {
		text += "# checks: [\"make test\"]\n"
	} else {
		text += "checks:\n"
	}
	for _, check := range r.checks {
		text += "  - " + strconv.Quote(check) + "\n"
	}
	if len(r.setup) == 0 {
		text += "# setup: npm ci           # prepares each worktree\n"
	} else {
		line, _ := yaml.Marshal(strings.Join(r.setup, " && ")) // a string always encodes, with quotes only if it needs them
		text += "# Prepares each worktree, and runs again when a manifest or a lock file changes.\nsetup: " + string(line)
	}
	return text + strings.Join(r.more, "")
}
