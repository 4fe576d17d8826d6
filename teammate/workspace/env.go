package workspace

// This file points a worktree's commands at its own files, where they would find the user's checkout.

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"baton/teammate/sandbox"
)

// Shell returns a shell for the commands that own the worktree.
func (t *Tree) Shell(shell sandbox.Shell) sandbox.Shell {
	shell.Env = slices.Concat(shell.Env, t.Variables(shell.Env))
	shell.OnBranch = t.onBranch
	return shell.In(t.Root)
}

// Variables returns the variables that the worktree's commands get, besides those that the user passes on.
func (t *Tree) Variables(passed []string) (env []string) {
	if t.Port != 0 {
		env = append(env, "BATON_PORT="+strconv.Itoa(t.Port))
	}
	theirs := slices.Contains(passed, "PORT") || valueOf(passed, "PORT") != "" // even if they leave it unset
	if t.Port != 0 && !theirs {
		env = append(env, "PORT="+strconv.Itoa(t.Port))
	}
	var imports []string
	for _, dir := range t.manager.imports() {
		imports = append(imports, filepath.Join(t.Root, dir))
	}
	env = append(env, t.searchPath("PATH", os.Getenv("PATH"))...)
	env = append(env, t.searchPath("NODE_PATH", valueOf(passed, "NODE_PATH"))...)
	return append(env, t.searchPath("PYTHONPATH", valueOf(passed, "PYTHONPATH"), imports...)...)
}

// valueOf returns the value that a list of NAME and NAME=value gives a variable.
func valueOf(passed []string, name string) (value string) {
	for _, entry := range passed {
		if entry == name {
			value = os.Getenv(name)
		} else if set, ok := strings.CutPrefix(entry, name+"="); ok {
			value = set
		}
	}
	return value
}

// searchPath sets a list of directories, if need be: the worktree's own goes before each of the checkout's.
func (t *Tree) searchPath(name, value string, first ...string) []string {
	dirs := first
	for _, dir := range filepath.SplitList(value) {
		if inside, ok := under(t.manager.repo.Root, dir); ok {
			dirs = append(dirs, filepath.Join(t.Root, inside))
		}
		dirs = append(dirs, dir)
	}
	if list := strings.Join(dirs, string(filepath.ListSeparator)); list != value {
		return []string{name + "=" + list}
	}
	return nil
}

// under returns the way from a checkout to an absolute path, if that lies in it.
func under(checkout, path string) (string, bool) {
	if !filepath.IsAbs(path) {
		return "", false
	}
	if inside, err := filepath.Rel(checkout, path); err == nil && filepath.IsLocal(inside) {
		return inside, true
	}
	resolved, err := filepath.EvalSymlinks(path)
	if err != nil || resolved == filepath.Clean(path) {
		return "", false
	}
	return under(checkout, resolved)
}

// editableInstalls lists the directories of a checkout, from its top, that the available Python environments import from.
func editableInstalls(checkout string) (dirs []string) {
	for _, prefix := range pythonPrefixes(checkout) {
		sites, _ := filepath.Glob(filepath.Join(prefix, "lib", "python3*", "*-packages")) // a malformed pattern matches nothing
		for _, site := range sites {
			for _, dir := range importedFrom(site) {
				inside, ok := under(checkout, dir)
				if ok && !slices.Contains(dirs, inside) && !strings.Contains(inside, "-packages") {
					dirs = append(dirs, inside)
				}
			}
		}
	}
	return dirs
}

// pythonPrefixes lists the directories that may hold a Python environment in which commands run.
func pythonPrefixes(checkout string) []string {
	home, _ := os.UserHomeDir() // with none, the path is relative and is dropped
	prefixes := []string{os.Getenv("VIRTUAL_ENV"), os.Getenv("CONDA_PREFIX"), filepath.Join(home, ".local")}
	for _, dir := range filepath.SplitList(os.Getenv("PATH")) {
		prefixes = append(prefixes, filepath.Dir(dir))
		if filepath.Base(dir) == "shims" {
			versions, _ := filepath.Glob(filepath.Join(dir, "..", "versions", "*")) // a malformed pattern matches nothing
			prefixes = append(prefixes, versions...)
		}
	}
	for _, name := range []string{".venv", "venv", "env"} {
		prefixes = append(prefixes, filepath.Join(checkout, name))
	}
	slices.Sort(prefixes)
	return slices.DeleteFunc(slices.Compact(prefixes), func(dir string) bool { return !filepath.IsAbs(dir) })
}

// importedFrom lists the directories that a site's path files and editable finders add.
func importedFrom(site string) (dirs []string) {
	entries, _ := os.ReadDir(site) // Python cannot import from what cannot be read
	for _, e := range entries {
		pathFile := strings.HasSuffix(e.Name(), ".pth")
		finder := strings.HasPrefix(e.Name(), "__editable__") && strings.HasSuffix(e.Name(), "finder.py")
		if !pathFile && !finder {
			continue
		}
		data, _ := os.ReadFile(filepath.Join(site, e.Name())) // likewise
		if finder {
			for _, match := range regexp.MustCompile(`'\w+': '(/[^']+)'`).FindAllStringSubmatch(string(data), -1) {
				dirs = append(dirs, filepath.Dir(match[1])) // setuptools maps each package to its own directory
			}
			continue
		}
		for line := range strings.Lines(string(data)) {
			line = strings.TrimSpace(line)
			if filepath.IsAbs(line) {
				dirs = append(dirs, line)
			} else if strings.HasPrefix(line, "..") {
				dirs = append(dirs, filepath.Join(site, line))
			}
		}
	}
	return dirs
}
