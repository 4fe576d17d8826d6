package sandbox

// This file holds what the common toolchains need from the sandbox: their caches, and their variables.

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// passed are the variables that every command sees. None is meant to hold a secret.
var passed = strings.Fields(`PATH HOME USER LOGNAME SHELL LANG LANGUAGE LC_ALL LC_CTYPE TZ TERM CI NO_COLOR
	XDG_CACHE_HOME XDG_DATA_HOME ASDF_DIR ASDF_DATA_DIR MISE_DATA_DIR PRE_COMMIT_HOME
	SSL_CERT_FILE SSL_CERT_DIR CURL_CA_BUNDLE REQUESTS_CA_BUNDLE GIT_SSL_CAINFO NODE_EXTRA_CA_CERTS PIP_CERT CARGO_HTTP_CAINFO
	HTTP_PROXY HTTPS_PROXY NO_PROXY http_proxy https_proxy no_proxy
	CC CXX PKG_CONFIG_PATH SDKROOT DEVELOPER_DIR
	GOROOT GOPATH GOCACHE GOMODCACHE GOFLAGS GOPROXY GOPRIVATE GONOPROXY GONOSUMDB GOSUMDB GOTOOLCHAIN CGO_ENABLED
	VIRTUAL_ENV CONDA_PREFIX PYENV_ROOT PYENV_VERSION PIP_CACHE_DIR POETRY_CACHE_DIR UV_CACHE_DIR UV_PYTHON_INSTALL_DIR UV_NATIVE_TLS
	NVM_DIR VOLTA_HOME COREPACK_HOME YARN_CACHE_FOLDER npm_config_cache
	CARGO_HOME RUSTUP_HOME RUSTUP_TOOLCHAIN
	JAVA_HOME MAVEN_HOME GRADLE_USER_HOME`)

// registries are the variables that name a package registry. A command sees one unless its URL holds a login.
var registries = strings.Fields(`PIP_INDEX_URL PIP_EXTRA_INDEX_URL PIP_FIND_LINKS UV_DEFAULT_INDEX UV_INDEX UV_INDEX_URL
	npm_config_registry NPM_CONFIG_REGISTRY YARN_REGISTRY YARN_NPM_REGISTRY_SERVER COREPACK_NPM_REGISTRY`)

var login = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`//[^/\s]*@|\?`) })

// toolVariables returns the variables of every command, whose private folder is temp.
func toolVariables(temp string) (env []string) {
	for _, name := range passed {
		if value, ok := os.LookupEnv(name); ok {
			env = append(env, name+"="+value)
		}
	}
	for _, name := range registries {
		if value := os.Getenv(name); value != "" && !login().MatchString(value) {
			env = append(env, name+"="+value)
		}
	}
	cache, _ := os.UserCacheDir()
	return append(env,
		// pnpm's own home holds programs, so it is not writable, and pnpm would put its store in the worktree.
		"PNPM_HOME="+cache+"/pnpm/home",
		// Poetry would make its environment among the person's own.
		"POETRY_VIRTUALENVS_IN_PROJECT=true",
		// The JVM does not read TMPDIR.
		`JAVA_TOOL_OPTIONS="-Djava.io.tmpdir=`+temp+`"`,
		// Gradle would hand the build to the person's daemon, which is not confined.
		`GRADLE_OPTS=-Dorg.gradle.daemon=false "-Dorg.gradle.daemon.registry.base=`+temp+`/gradle"`)
}

// A toolchain has caches. They never hold its settings, or programs on the PATH.
type toolchain struct {
	programs string // it is in use if one of these is installed,
	wrapper  string // or the worktree has this script, which downloads it
	caches   []string
}

func toolchains() []toolchain {
	cache, _ := os.UserCacheDir()
	xdgCache := folder("XDG_CACHE_HOME", "~/.cache") // some tools use it on macOS too
	gopath := folder("GOPATH", "~/go")
	return []toolchain{
		{programs: "go", caches: []string{folder("GOCACHE", cache+"/go-build"), folder("GOMODCACHE", gopath+"/pkg/mod"), gopath + "/pkg/sumdb"}},
		{programs: "golangci-lint", caches: []string{cache + "/golangci-lint"}},
		{programs: "npm", caches: []string{folder("npm_config_cache", "~/.npm")}},
		{programs: "corepack", caches: []string{folder("COREPACK_HOME", xdgCache+"/node/corepack")}},
		{programs: "pnpm", caches: []string{cache + "/pnpm"}},
		{programs: "yarn", caches: []string{folder("YARN_CACHE_FOLDER", cache+"/yarn"), folder("XDG_DATA_HOME", "~/.yarn", "yarn") + "/berry"}},
		{programs: "pip pip3 python3", caches: []string{folder("PIP_CACHE_DIR", cache+"/pip")}},
		{programs: "uv", caches: []string{folder("UV_CACHE_DIR", xdgCache+"/uv")}},
		{programs: "poetry", caches: inside(folder("POETRY_CACHE_DIR", cache+"/pypoetry"), "artifacts cache")},
		{programs: "pre-commit", caches: []string{folder("PRE_COMMIT_HOME", xdgCache+"/pre-commit")}},
		{programs: "cargo", caches: inside(folder("CARGO_HOME", "~/.cargo"), "registry git")},
		{programs: "mvn", wrapper: "mvnw", caches: inside("~/.m2", "repository wrapper")},
		{programs: "gradle", wrapper: "gradlew",
			caches: inside(folder("GRADLE_USER_HOME", "~/.gradle"), "caches wrapper native jdks notifications workers .tmp")},
	}
}

// folder returns the first folder that a variable names, with more after it; or else the fallback.
func folder(variable, fallback string, more ...string) string {
	dirs := filepath.SplitList(os.Getenv(variable))
	if len(dirs) == 0 || !filepath.IsAbs(dirs[0]) {
		return fallback
	}
	return filepath.Join(dirs[0], filepath.Join(more...))
}

func inside(dir, names string) (paths []string) {
	for name := range strings.FieldsSeq(names) {
		paths = append(paths, dir+"/"+name)
	}
	return paths
}

// make makes the caches, which a command could not, and returns their real paths.
func (t toolchain) make() []string {
	for _, dir := range expand(t.caches) {
		_ = os.MkdirAll(dir, 0o755) // the doctor tells of one that cannot be made
	}
	return expand(t.caches)
}

func installed(program string) bool {
	_, err := exec.LookPath(program)
	return err == nil
}

// survey returns the caches of the toolchains that are installed, and the others that have a wrapper.
var survey = sync.OnceValues(func() (caches []string, wrapped []toolchain) {
	for _, t := range toolchains() {
		switch {
		case slices.ContainsFunc(strings.Fields(t.programs), installed):
			caches = append(caches, t.make()...)
		case t.wrapper != "":
			wrapped = append(wrapped, t)
		}
	}
	return caches, wrapped
})

// Caches lists the build caches that a command in a worktree may write.
func Caches(worktree string) []string {
	caches, wrapped := survey()
	for _, t := range wrapped {
		if _, err := os.Stat(filepath.Join(worktree, t.wrapper)); err == nil {
			caches = slices.Concat(caches, t.make())
		}
	}
	return caches
}
