package sandbox

// This file gives a worktree its own layer over each of the user's package caches.

import (
	"errors"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"baton/schema"
)

// A cache is a directory in which a tool keeps downloads or build results. It holds no settings.
type cache struct {
	path  string
	build bool // the tool itself notices stale entries, so a check of the branch may warm it for later checks
}

// A packageManager has caches if one of its programs is installed, or the worktree has a script that downloads it.
type packageManager struct {
	programs, wrapper string
	caches            []string
}

// directory returns the first directory that a value names, or else the fallback.
func directory(value, fallback string) string {
	if dirs := filepath.SplitList(value); len(dirs) > 0 && filepath.IsAbs(dirs[0]) {
		return dirs[0]
	}
	return fallback
}

func named(variable, fallback string) string { return directory(os.Getenv(variable), fallback) }

func cargoHome() string { return named("CARGO_HOME", "~/.cargo") }

func gradleHome() string { return named("GRADLE_USER_HOME", "~/.gradle") }

func userCacheDir() string {
	dir, _ := os.UserCacheDir() // with no home there are no caches, and paths under "" do not exist
	return dir
}

func goBuildCache() string { return directory(goSetting("GOCACHE"), userCacheDir()+"/go-build") }

func packageManagers() []packageManager {
	caches := userCacheDir()
	xdgCache := named("XDG_CACHE_HOME", "~/.cache") // some tools use it on macOS too
	xdgData := named("XDG_DATA_HOME", "~/.local/share")
	gopath := directory(goSetting("GOPATH"), "~/go")
	return []packageManager{
		{programs: "go", caches: []string{goBuildCache(), directory(goSetting("GOMODCACHE"), gopath+"/pkg/mod"), gopath + "/pkg/sumdb"}},
		{programs: "golangci-lint", caches: []string{caches + "/golangci-lint"}},
		{programs: "staticcheck", caches: []string{caches + "/staticcheck"}},
		{programs: "npm", caches: []string{named("npm_config_cache", "~/.npm"), caches + "/node-gyp", caches + "/ms-playwright",
			caches + "/Cypress", xdgCache + "/puppeteer"}},
		{programs: "corepack", caches: []string{named("COREPACK_HOME", xdgCache+"/node/corepack")}},
		{programs: "pnpm", caches: []string{caches + "/pnpm"}},
		{programs: "yarn", caches: []string{named("YARN_CACHE_FOLDER", caches+"/yarn"), "~/.yarn/berry", xdgData + "/yarn/berry"}},
		{programs: "bun", caches: []string{"~/.bun/install/cache"}},
		{programs: "pip pip3 python3", caches: []string{named("PIP_CACHE_DIR", caches+"/pip")}},
		{programs: "uv", caches: []string{named("UV_CACHE_DIR", xdgCache+"/uv"), named("UV_PYTHON_INSTALL_DIR", xdgData+"/uv/python")}},
		{programs: "poetry", caches: under(named("POETRY_CACHE_DIR", caches+"/pypoetry"), "artifacts cache")},
		{programs: "pre-commit", caches: []string{named("PRE_COMMIT_HOME", xdgCache+"/pre-commit")}},
		{programs: "cargo", caches: under(cargoHome(), "registry git")},
		{programs: "ccache", caches: []string{xdgCache + "/ccache"}},
		{programs: "mvn", wrapper: "mvnw", caches: under("~/.m2", "repository wrapper")},
		{programs: "gradle", wrapper: "gradlew", caches: under(gradleHome(), "caches wrapper native jdks notifications workers .tmp")},
	}
}

func installed(program string) bool {
	_, err := exec.LookPath(program)
	return err == nil
}

// caches lists the caches of a policy's commands.
func (p Policy) caches(h *host) (all []cache) {
	paths := slices.Concat(h.caches, p.Caches)
	for wrapper, dirs := range h.wrapped {
		if p.Own != "" && exists(filepath.Join(p.Own, wrapper)) {
			paths = append(paths, dirs...)
		}
	}
	for _, path := range paths {
		all = append(all, cache{path: path, build: path == h.goCache})
	}
	return all
}

// stateDir returns the directory of a worktree's layers. No command can read it.
func stateDir(worktree string) string {
	return filepath.Join(filepath.Dir(worktree), StateName, filepath.Base(worktree))
}

// StateName is the directory, beside the worktrees, in which the sandbox keeps its files for each.
const StateName = ".sandbox"

// Forget removes a worktree's layers, when the worktree is removed.
func Forget(worktree string) {
	RemoveAll(stateDir(worktree))
	_ = os.Remove(filepath.Dir(stateDir(worktree))) // it stays while another worktree has layers
}

// The layers of a worktree, from the bottom.
const (
	setupLayer  = "setup"  // what setup wrote on a commit of the branch
	changeLayer = "change" // what the latest setup wrote, if that ran on unreviewed work
	branchLayer = "branch" // what checks of the branch wrote to build caches
	authorLayer = "author" // what an author or a reviewer wrote
)

// cacheMount returns how a cache appears to the session.
func (l *layout) cacheMount(c cache, path string) (mount, error) {
	name := filepath.Base(path) + "-" + schema.Sum([]byte(path))[:8]
	m := mount{Path: path, Writable: true}
	if l.mode.Overlays {
		m.Source, m.Lower = l.layers(c, path, name)
		m.Work = filepath.Join(l.scratch, "work", name)
	} else {
		m.Source = filepath.Join(l.sharedCaches(), name)
	}
	if err := os.MkdirAll(m.Source, 0o755); err != nil {
		return m, fmt.Errorf("making a private cache: %w", err)
	}
	if l.policy.Check && c.path == l.host.goCache {
		if err := expireGoTests(m.Source); err != nil {
			return m, err
		}
	}
	if len(m.Lower) == 0 {
		return m, nil
	}
	m.Type = "overlay"
	return m, os.MkdirAll(m.Work, 0o700)
}

// layers returns the directory that takes a session's writes to a cache, and those below it, from the top.
func (l *layout) layers(c cache, path, name string) (upper string, lower []string) {
	layer := func(layer string) string { return filepath.Join(l.state, layer, name) }
	lower = []string{layer(changeLayer), layer(setupLayer)}
	if !within(path, l.own) && canCopyUp(path) {
		lower = append(lower, path)
	}
	switch p := l.policy; {
	case p.Setup && p.OnBranch:
		upper, lower = lower[1], lower[2:]
	case p.Setup:
		upper, lower = lower[0], lower[1:]
	case !p.Check:
		upper = layer(authorLayer)
	case c.build && p.OnBranch:
		upper = layer(branchLayer)
	default:
		upper = filepath.Join(l.scratch, "check", name)
		lower = slices.Insert(lower, 0, layer(branchLayer))
	}
	return upper, slices.DeleteFunc(lower, func(dir string) bool { return len(firstEntries(dir, 1)) == 0 })
}

// sharedCaches is where the caches lie without overlays. Empty caches are slow, so these outlast
// the run: one set for a task file's checks, and one for its authors.
func (l *layout) sharedCaches() string {
	switch {
	case l.own == "":
		return filepath.Join(l.scratch, "caches")
	case l.policy.Check:
		return filepath.Dir(l.own) + ".caches/checks"
	}
	return filepath.Dir(l.own) + ".caches/authors"
}

// expireGoTests makes go test run every test. Its cache misses inputs such as a program that a test builds.
func expireGoTests(goCache string) error {
	path := filepath.Join(goCache, "testexpire.txt")
	text := fmt.Appendln(nil, int64(math.MaxInt64))
	if info, err := os.Lstat(path); err == nil && info.Mode().IsRegular() {
		if old, err := os.ReadFile(path); err == nil && slices.Equal(old, text) {
			return nil
		}
	}
	root, err := os.OpenRoot(goCache) // an earlier check may have left a link there
	if err == nil {
		err = errors.Join(root.WriteFile(filepath.Base(path), text, 0o644), root.Close())
	}
	if err != nil {
		return fmt.Errorf("turning Go's test cache off: %w", err)
	}
	return nil
}

func firstEntries(dir string, n int) []string {
	f, err := os.Open(dir)
	if err != nil {
		return nil
	}
	defer f.Close()
	names, _ := f.Readdirnames(n) // a file has none
	return names
}

// canCopyUp reports whether an overlay can change the files of a cache. It cannot if they have
// another owner or group, as after sudo npm. It looks at a sample.
func canCopyUp(dir string) bool {
	const sample = 8
	paths := []string{dir}
	for _, name := range firstEntries(dir, sample) {
		paths = append(paths, filepath.Join(dir, name))
	}
	return !slices.ContainsFunc(paths, func(path string) bool { return !isMapped(path) })
}

// findCaches returns the caches of the package managers that are installed, and by wrapper those of the others.
func findCaches() (caches []string, wrapped map[string][]string) {
	wrapped = map[string][]string{}
	for _, m := range packageManagers() {
		switch {
		case slices.ContainsFunc(strings.Fields(m.programs), installed):
			caches = append(caches, m.caches...)
		case m.wrapper != "":
			wrapped[m.wrapper] = m.caches
		}
	}
	return caches, wrapped
}
