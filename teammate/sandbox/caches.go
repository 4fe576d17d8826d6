package sandbox

// This file lists the user's package caches.

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// A cache is a directory in which a tool keeps downloads or build results. It holds no settings.
type cache struct {
	path string
	// warmed means that the tool fills the cache during a check, and not during setup. What the checks
	// at the start of a run write there is kept. Otherwise every later check would download and compile it again.
	warmed bool
	byTime bool // the tool detects stale entries by the modification times of the sources
}

// A packageManager has caches if one of its programs is installed, or the worktree has a script that downloads it.
type packageManager struct {
	programs, wrapper string
	caches            []string
	warmed, installed bool
}

// firstDir returns the first directory in a path list, or else the fallback.
func firstDir(value, fallback string) string {
	if dirs := filepath.SplitList(value); len(dirs) > 0 && filepath.IsAbs(dirs[0]) {
		return dirs[0]
	}
	return fallback
}

func envDir(variable, fallback string) string { return firstDir(os.Getenv(variable), fallback) }

func cargoHome() string { return envDir("CARGO_HOME", "~/.cargo") }

func gradleHome() string { return envDir("GRADLE_USER_HOME", "~/.gradle") }

func userCacheDir() string {
	dir, _ := os.UserCacheDir() // with no home there are no caches, and paths under "" do not exist
	return dir
}

func goBuildCache() string { return firstDir(goSetting("GOCACHE"), userCacheDir()+"/go-build") }

func packageManagers() []packageManager {
	caches := userCacheDir()
	xdgCache := envDir("XDG_CACHE_HOME", "~/.cache") // some tools use it on macOS too
	xdgData := envDir("XDG_DATA_HOME", "~/.local/share")
	gopath := firstDir(goSetting("GOPATH"), "~/go")
	return []packageManager{
		{programs: "go", warmed: true, caches: []string{goBuildCache(), firstDir(goSetting("GOMODCACHE"), gopath+"/pkg/mod"), gopath + "/pkg/sumdb"}},
		{programs: "golangci-lint", caches: []string{caches + "/golangci-lint"}},
		{programs: "staticcheck", caches: []string{caches + "/staticcheck"}},
		{programs: "npm", caches: []string{envDir("npm_config_cache", "~/.npm"), caches + "/node-gyp", caches + "/ms-playwright",
			caches + "/Cypress", xdgCache + "/puppeteer"}},
		{programs: "corepack", caches: []string{envDir("COREPACK_HOME", xdgCache+"/node/corepack")}},
		{programs: "pnpm", caches: []string{caches + "/pnpm"}},
		{programs: "yarn", caches: []string{envDir("YARN_CACHE_FOLDER", caches+"/yarn"), "~/.yarn/berry", xdgData + "/yarn/berry"}},
		{programs: "bun", caches: []string{"~/.bun/install/cache"}},
		{programs: "pip pip3 python3", caches: []string{envDir("PIP_CACHE_DIR", caches+"/pip")}},
		{programs: "uv", caches: []string{envDir("UV_CACHE_DIR", xdgCache+"/uv"), envDir("UV_PYTHON_INSTALL_DIR", xdgData+"/uv/python")}},
		{programs: "poetry", caches: under(envDir("POETRY_CACHE_DIR", caches+"/pypoetry"), "artifacts cache")},
		{programs: "pre-commit", caches: []string{envDir("PRE_COMMIT_HOME", xdgCache+"/pre-commit")}},
		{programs: "cargo", caches: under(cargoHome(), "registry git")},
		{programs: "ccache", caches: []string{xdgCache + "/ccache"}},
		{programs: "mvn", wrapper: "mvnw", warmed: true, caches: under("~/.m2", "repository wrapper")},
		{programs: "gradle", wrapper: "gradlew", warmed: true, caches: under(gradleHome(), "caches wrapper native jdks notifications workers .tmp")},
	}
}

func installed(program string) bool {
	_, err := exec.LookPath(program)
	return err == nil
}

// caches lists the caches of a policy's commands.
func (p Policy) caches(h *host) (all []cache) {
	for _, m := range h.managers {
		if m.installed || m.wrapper != "" && exists(filepath.Join(p.Worktree, m.wrapper)) {
			for _, path := range m.caches {
				all = append(all, cache{path: path, warmed: m.warmed})
			}
		}
	}
	for _, path := range p.Caches {
		all = append(all, cache{path: path})
	}
	return all
}

// findManagers lists the package managers, and notes which are installed.
func findManagers() []packageManager {
	managers := packageManagers()
	for i, m := range managers {
		managers[i].installed = slices.ContainsFunc(strings.Fields(m.programs), installed)
	}
	return managers
}
