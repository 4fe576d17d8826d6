package sandbox

// This file finds what a command has to read: the system, and the user's toolchains.

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"baton/ledger/disk"
	"baton/teammate/prose"
)

// systemPaths hold nothing of the user's. A home directory or a checkout that lies in one is hidden all the same.
var systemPaths = strings.Fields(`/usr /bin /sbin /lib /lib32 /lib64 /libx32 /etc /opt /sys /snap /nix/store /nix/var/nix/profiles /gnu/store
	/run/current-system /home/linuxbrew/.linuxbrew /var/lib/ca-certificates /var/lib/dpkg /var/lib/gems /var/cache/fontconfig
	/System /Library/Apple /Library/Developer /Library/Frameworks /Library/Java /Library/Fonts /Library/Preferences
	/Applications /var/db/timezone /var/db/dyld /var/db/xcode_select_link /var/select`)

// credentials stay hidden even inside a toolchain, or a directory that the user allows. Only naming one opens it.
var credentials = slices.Concat(
	under("~", `.ssh .gnupg .aws .azure .kube .docker .netrc .git-credentials .pypirc .password-store .vault-token .pgpass
		.config/gcloud .config/gh .config/git/credentials .local/share/keyrings .cache/huggingface/token .ollama/id_ed25519
		.cargo/credentials .cargo/credentials.toml .claude .claude.json .codex .gemini .qwen .local/share/opencode Library/Keychains`),
	under("/etc", "gitconfig environment"),
)

// credentialVariables name credentials that the user keeps in another place.
var credentialVariables = strings.Fields("CLAUDE_CONFIG_DIR CODEX_HOME QWEN_HOME GH_CONFIG_DIR GNUPGHOME DOCKER_CONFIG AWS_SHARED_CREDENTIALS_FILE")

func credentialPaths() []string {
	paths := slices.Concat(credentials, under(cargoHome(), "credentials credentials.toml"))
	for _, name := range credentialVariables {
		paths = append(paths, os.Getenv(name))
	}
	return paths
}

// privateSystemFiles lists what other users cannot read in /etc, such as host keys. Root could, with no capability.
func privateSystemFiles() (paths []string) {
	const deepest = 3
	if os.Geteuid() != 0 {
		return nil
	}
	_ = filepath.WalkDir("/etc", func(path string, e fs.DirEntry, err error) error { // the function returns no error
		if err != nil || e.Type()&fs.ModeSymlink != 0 {
			return nil //nolint:nilerr // a command cannot read it either
		}
		info, err := e.Info()
		private := err == nil && info.Mode()&0o004 == 0
		if private && (e.IsDir() || info.Size() > 0) {
			paths = append(paths, path)
		}
		if e.IsDir() && (private || strings.Count(path, "/") > deepest) {
			return fs.SkipDir
		}
		return nil
	})
	return paths
}

// rootVariables each name the top of a toolchain.
var rootVariables = strings.Fields(`GOROOT VIRTUAL_ENV CONDA_PREFIX PYENV_ROOT RUSTUP_HOME VOLTA_HOME ASDF_DIR ASDF_DATA_DIR MISE_DATA_DIR
	GEM_HOME RBENV_ROOT BUNDLE_PATH JAVA_HOME MAVEN_HOME ANDROID_HOME DOTNET_ROOT SDKROOT DEVELOPER_DIR`)

// fileVariables each name files that tools read, such as certificates, or a directory of packages.
var fileVariables = strings.Fields(`SSL_CERT_FILE SSL_CERT_DIR CURL_CA_BUNDLE REQUESTS_CA_BUNDLE GIT_SSL_CAINFO NODE_EXTRA_CA_CERTS
	PIP_CERT CARGO_HTTP_CAINFO PKG_CONFIG_PATH PIP_FIND_LINKS LD_LIBRARY_PATH GEM_PATH`)

// managedToolchains are where version managers keep what their shims run.
var managedToolchains = under("~", `.rustup .asdf/installs .asdf/plugins .local/share/mise .gvm/gos .sdkman/candidates .jdks
	.rbenv/versions .gem/ruby .local/share/gem .volta/tools`)

// rootMarks are the entries by which a directory shows that it is a toolchain, and not a project with a bin directory.
var rootMarks = strings.Fields(`pyvenv.cfg conda-meta pkg/tool lib/node_modules lib/rustlib lib/ruby lib/modules lib/jvm.cfg include/node
	bin/m2.conf lib/plugins tools/image Cellar`)

// broadDirectories hold much more than one tool's files.
func broadDirectories() []string {
	return realPaths(slices.Concat(under("~", ".local .local/share .config .cache Library"), []string{"~", "/tmp", "/var/tmp", os.TempDir()}))
}

// holdsAny reports whether dir is one of the paths, or lies above one.
func holdsAny(dir string, paths []string) bool {
	return slices.ContainsFunc(paths, func(path string) bool { return within(path, dir) })
}

func isBroad(dir string) bool { return holdsAny(dir, findHost().broad) }

// A toolchainScan collects the paths that the user's toolchains consist of.
type toolchainScan struct {
	paths  []string
	seen   map[string]bool
	system []string
	broad  []string
	home   string
}

func newToolchainScan() *toolchainScan {
	return &toolchainScan{seen: map[string]bool{}, system: realPaths(systemPaths), broad: broadDirectories(), home: realPath("~")}
}

// toolchainPaths lists the toolchains that the environment leads to.
func toolchainPaths() []string {
	s := newToolchainScan()
	for _, dir := range filepath.SplitList(os.Getenv("PATH")) {
		s.addBin(dir)
	}
	s.followLinks("/usr/local/bin")
	for _, name := range rootVariables {
		s.addRoot(os.Getenv(name))
	}
	for _, name := range fileVariables {
		for _, path := range strings.FieldsFunc(os.Getenv(name), func(r rune) bool { return r == ':' || r == ' ' }) {
			s.add(path)
		}
	}
	for _, dir := range managedToolchains {
		s.add(dir)
	}
	return s.paths
}

// programPaths lists the files that some commands name, each with the package that it is part of.
func programPaths(commands []string) []string {
	s := newToolchainScan()
	for _, command := range commands {
		for _, word := range prose.ShellWords(strings.ReplaceAll(command, "$HOME", "~")) {
			if path := absolute(word); path != "" && !disk.IsDir(path) {
				s.addProgram(path)
				s.add(s.packageOf(realPath(path)))
			}
		}
	}
	return s.paths
}

func (s *toolchainScan) isSystem(path string) bool {
	inHome := s.home != "/" && within(path, s.home)
	return withinAny(path, s.system) && !inHome
}

// add adds a path, and reports whether its content is new to the scan.
func (s *toolchainScan) add(path string) bool {
	resolved, links := resolve(path)
	if resolved == "" || !exists(resolved) || holdsAny(resolved, s.broad) {
		return false
	}
	hiddenLink := slices.ContainsFunc(links, func(l link) bool { return !s.isSystem(l.path) })
	if (hiddenLink || !s.isSystem(resolved)) && !slices.Contains(s.paths, path) {
		s.paths = append(s.paths, path)
	}
	isNew := !s.seen[resolved] && !s.isSystem(resolved)
	s.seen[resolved] = true
	return isNew
}

// addBin adds a directory of programs, and the toolchain that it is part of.
func (s *toolchainScan) addBin(dir string) {
	if !s.add(dir) {
		return
	}
	s.followLinks(dir)
	s.addRuntime(filepath.Clean(dir))
	s.addRuntime(realPath(dir))
}

// addRuntime adds the libraries and data that the programs in a directory load.
func (s *toolchainScan) addRuntime(bin string) {
	if before, _, found := strings.Cut(bin+"/", "/node_modules/"); found {
		s.add(before + "/node_modules")
		return
	}
	if !slices.Contains([]string{"bin", "sbin", "shims", "condabin"}, filepath.Base(bin)) {
		return
	}
	root := filepath.Dir(bin)
	marks := rootMarks
	if exists(root + "/shims") { // a version manager
		marks = []string{"versions", "installs", "pyvenv.cfg"}
	}
	if slices.ContainsFunc(marks, func(mark string) bool { return exists(root + "/" + mark) }) && !holdsAny(realPath(root), s.broad) {
		s.addRoot(root)
		return
	}
	if isProject := exists(root + "/.git"); !isProject && realPath(root) != s.home {
		for _, dir := range under(root, "lib lib64 libexec include share") {
			s.add(dir)
		}
	}
}

func (s *toolchainScan) addRoot(root string) {
	if s.add(root) {
		s.followLinks(root + "/bin") // a virtual environment links to its Python
	}
}

func (s *toolchainScan) followLinks(dir string) {
	entries, _ := os.ReadDir(dir) // it need not exist
	for _, e := range entries {
		if path := filepath.Join(dir, e.Name()); e.Type()&fs.ModeSymlink != 0 && !disk.IsDir(path) {
			s.addProgram(path)
		}
	}
}

func (s *toolchainScan) addProgram(path string) {
	if s.add(path) {
		s.addRuntime(filepath.Dir(realPath(path)))
	}
}

// packageOf returns the nearest directory above a file that holds a Node or Python package, or "".
func (s *toolchainScan) packageOf(file string) string {
	for dir := filepath.Dir(file); filepath.IsAbs(dir) && !holdsAny(dir, s.broad); dir = filepath.Dir(dir) {
		if exists(dir+"/package.json") || exists(dir+"/pyproject.toml") {
			return dir
		}
	}
	return ""
}

// isInstalled reports whether a directory in a checkout holds installed packages, and none of the project's own code.
func isInstalled(path string) bool {
	if strings.Contains(path+"/", "/node_modules/") {
		return true
	}
	return exists(path+"/pyvenv.cfg") || exists(path+"/conda-meta")
}

// secretsInRoot lists where a toolchain, or a program's package, keeps what is the user's own.
func secretsInRoot(root string) (paths []string) {
	for _, glob := range []string{".git/config", ".env*", "conda-meta/state", "envs/*/conda-meta/state"} {
		matches, _ := fs.Glob(os.DirFS(root), glob) // the patterns are valid
		for _, match := range matches {
			paths = append(paths, filepath.Join(root, match))
		}
	}
	return paths
}
