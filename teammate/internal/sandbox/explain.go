package sandbox

// This file reads a failed command's output for what the machine or the sandbox did to it.

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// Explain names what, outside the code, may have made a command fail, each cause with its cure
// on a line of its own. It returns "" if the command passed, or there is nothing to say.
// It reads the output, which the code can write, so it advises and is never a verdict.
func (s Shell) Explain(command string, r Result) string {
	if r.Fault == "" {
		return ""
	}
	causes := slices.Concat(missingPrograms(r.Output), s.noNetwork(r.Output), s.withheld(r.Output), s.ownPort(r.Output), overLimit(r))
	if s.Unconfined() == nil {
		causes = slices.Concat(causes, s.denials(r.Output), s.HiddenSettings(command), s.hiddenLogins(r.Output))
	}
	return strings.Join(distinct(causes), "\n")
}

func distinct(all []string) (kept []string) {
	const most = 5
	for _, text := range all {
		if len(kept) < most && !slices.Contains(kept, text) {
			kept = append(kept, text)
		}
	}
	return kept
}

// anyOf compiles its patterns, as alternatives, when they are first needed.
func anyOf(patterns ...string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile("(?m)" + strings.Join(patterns, "|")) })
}

// In each of these, the one group is the name.
var (
	notFound = anyOf(
		`\b(?:ba|da|z)?sh: (?:(?:line )?\d+: )?(?:exec: )?(\S+): (?:command )?not found`,
		`: (?:line )?\d+: (?:exec: )?(\S+): (?:command )?not found`,
		`\bsh: (?:line \d+: )?(\S+): No such file or directory`,
		`\benv: ['‘]?([\w.+-]+)['’]?: No such file or directory`,
		`^make(?:\[\d+\])?: ([\w.+-]+): (?:No such file or directory|Command not found)`,
		`exec: "([^"]+)": executable file not found`,
		`^pyenv: (\S+): command not found`,
		`^Command not found: (\S+)`,
		"Failed to spawn: `([^`]+)`",
		"linker `([^`]+)` not found",
		`python[\d.]*: No module named (\S+)`,
		`no '(java)' command could be found`)
	unreachable = anyOf(`Could not resolve (?:host|proxy)`, `Temporary failure in name resolution`, `Name or service not known`,
		`[Nn]etwork is unreachable`, `\bE(?:NOTFOUND|AI_AGAIN|NETUNREACH)\b`, `dial tcp: lookup`, `UnknownHostException`,
		`failed to lookup address`, `nodename nor servname`, `proxyconnect tcp`, `Cannot connect to proxy`, `Couldn't resolve host`)
	refusedSocket = anyOf(`(?i)(?:connect|bind|listen|dial|socket|urlopen).*(?:permission denied|not permitted|EACCES|EPERM)`,
		`Couldn't connect to server`)
	denied = anyOf(`(?i)permission denied`, `(?i)operation not permitted`, `(?i)read-only file system`, `\bE(?:ACCES|PERM|ROFS)\b`,
		`AccessDeniedException`, `(?i)(?:could not|failed to|unable to|cannot) create`)
	noLogin = anyOf(`\bE40[13]\b`, `(?i)\b40[13]\b.{0,20}(?:unauthorized|forbidden)`, `could not read Username`, `terminal prompts disabled`,
		`Permission denied \(publickey`, `Host key verification failed`)
	absolutePath = anyOf(`'(/[^']+)'`, `"(/[^"]+)"`, "`(/[^`]+)`", `‘(/[^’]+)’`, `(?:^|[\s(=])(/[^\s:'",)]+)`)
	variableName = anyOf(`\b([A-Z][A-Z0-9]*_[A-Z0-9_]+)\b`)
)

// captured returns what the groups of a pattern match in text.
func captured(pattern *regexp.Regexp, text string) (names []string) {
	for _, match := range pattern.FindAllStringSubmatch(text, -1) {
		names = append(names, strings.Join(match[1:], ""))
	}
	return names
}

func missingPrograms(output string) (causes []string) {
	for _, name := range captured(notFound(), output) {
		causes = append(causes, fmt.Sprintf("%s was not found: install it, or have `setup:` in team.yaml install it in the worktree.", name))
	}
	return causes
}

func (s Shell) noNetwork(output string) []string {
	lost := unreachable().MatchString(output)
	switch {
	case s.Offline && (lost || refusedSocket().MatchString(output)):
		return []string{"This role has no network: download what is needed in `setup:`, or remove `network: false` from the role."}
	case lost:
		return []string{"The network could not be reached: connect this machine, or set HTTPS_PROXY before you start baton."}
	}
	return nil
}

// withheld names the person's variables that the output speaks of, and that the command did not get.
func (s Shell) withheld(output string) (causes []string) {
	names := captured(variableName(), output)
	if noLogin().MatchString(output) {
		names = append(names, registries...)
	}
	given := s.environment("")
	for _, name := range names {
		gives := func(entry string) bool { return strings.HasPrefix(entry, name+"=") }
		if os.Getenv(name) != "" && !slices.ContainsFunc(given, gives) {
			causes = append(causes, fmt.Sprintf("Commands do not see your %s. If it is needed, put `allow: {env: [%[1]s]}` in team.yaml.", name))
		}
	}
	return causes
}

// ownPort tells of the PORT that baton has set, if the output shows it. Some tests count on there being none.
func (s Shell) ownPort(output string) []string {
	for _, entry := range s.Env {
		port, isOurs := strings.CutPrefix(entry, "BATON_PORT=")
		if isOurs && slices.Contains(s.Env, "PORT="+port) && strings.Contains(output, port) {
			return []string{"baton sets PORT to " + port + " here. If the tests need it as you have it, or unset, put `allow: {env: [PORT]}` in team.yaml."}
		}
	}
	return nil
}

func overLimit(r Result) []string {
	if r.TimedOut {
		return []string{"If it is slow, and does not hang or wait for input, raise `limits: {command: {time: …}}` in team.yaml."}
	}
	return nil
}

// denials explains each path that the output says was refused.
func (s Shell) denials(output string) (causes []string) {
	g := s.grant("")
	for line := range strings.Lines(output) {
		if !denied().MatchString(line) {
			continue
		}
		paths := expand(captured(absolutePath(), line))
		paths = slices.DeleteFunc(paths, func(path string) bool { return isProgram(path) || isPrivate(path) })
		for _, path := range paths {
			causes = append(causes, s.denial(g, path)...)
		}
	}
	return causes
}

// isProgram reports whether a path is the program that complains, as in "/bin/sh: cannot create".
func isProgram(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular() && info.Mode()&0o111 != 0
}

// isPrivate reports whether a path lay in a command's own temp folder.
func isPrivate(path string) bool {
	dir := branch(path, tempDir())
	_, err := os.Stat(dir)
	return strings.HasPrefix(filepath.Base(dir), "baton-") && err != nil
}

func tempDir() string { return strings.Join(expand([]string{os.TempDir()}), "") }

func (s Shell) denial(g grant, path string) []string {
	credential := holder(s.hiddenCredentials(), path)
	cache := holder(g.Write, path)
	switch {
	case holder(g.Own, path) != "":
		return nil
	case credential != "":
		return []string{hidden(credential)}
	case holder(g.Protect, path) != "":
		return []string{tilde(path) + " is in your checkout or baton's own folders, which no setting opens: use a path in the worktree."}
	case cache != "":
		return []string{tilde(cache) + " cannot be written, though the sandbox allows it: make it a folder that you own and can write."}
	}
	return []string{unwritable(path)}
}

func unwritable(path string) string {
	dir := grantable(path)
	cure := fmt.Sprintf("put `allow: {write: [%s]}` in team.yaml", tilde(dir))
	if _, err := os.Stat(dir); err != nil {
		cure = "make " + tilde(dir) + ", and " + cure
	}
	if dir == tempDir() || dir == "/tmp" {
		cure = "use $TMPDIR, or " + cure
	}
	return fmt.Sprintf("The sandbox lets no command write %s: %s.", tilde(path), cure)
}

// grantable returns what to allow so that a path can be written: in the home, the folder of the tool that it belongs to.
func grantable(path string) string {
	for _, dir := range expand([]string{"~/.cache", "~/.config", "~/.local/share", "~/.local/state", "~/Library/Caches", "~/"}) {
		if top := branch(path, dir); top != "" {
			return top
		}
	}
	if _, err := os.Stat(path); err == nil {
		return path
	}
	return filepath.Dir(path)
}

// branch returns the entry of dir that path is, or lies under; or "".
func branch(path, dir string) string {
	rest, ok := strings.CutPrefix(path, dir+"/")
	if !ok {
		return ""
	}
	first, _, _ := strings.Cut(rest, "/")
	return dir + "/" + first
}

// holder returns the first of dirs that holds path, or "".
func holder(dirs []string, path string) string {
	for _, dir := range dirs {
		if within(path, dir) {
			return dir
		}
	}
	return ""
}

func tilde(path string) string {
	for _, home := range expand([]string{"~/"}) {
		if rest, ok := strings.CutPrefix(path, home+"/"); ok {
			return "~/" + rest
		}
	}
	return path
}

// hiddenCredentials lists the credentials that the person has, and that commands cannot read.
func (s Shell) hiddenCredentials() []string {
	return s.hiddenAmong(slices.Concat(inside("~", strings.Join(credentials, " ")), movedCredentials()))
}

// hiddenAmong returns those of some paths that are there, and hidden.
func (s Shell) hiddenAmong(all []string) (paths []string) {
	hide := s.grant("").Hide
	for _, path := range expand(all) {
		if _, err := os.Stat(path); err == nil && slices.Contains(hide, path) {
			paths = append(paths, path)
		}
	}
	return paths
}

func hidden(path string) string {
	return fmt.Sprintf("%s is hidden from commands. If it is needed, put `allow: {read: [%[1]s]}` in team.yaml.", tilde(path))
}

var readsNpmrc = anyOf(`\b(?:npm|npx|pnpm|pnpx|yarn|bun|corepack)\b`)

// HiddenSettings tells of the hidden files that a command's tools would read, and go without in silence.
func (s Shell) HiddenSettings(command string) (causes []string) {
	if s.Unconfined() != nil || !readsNpmrc().MatchString(command) {
		return nil
	}
	for _, path := range s.hiddenAmong([]string{"~/.npmrc"}) {
		causes = append(causes, hidden(path))
	}
	return causes
}

// hiddenLogins tells of the hidden files that may hold a login which a server asked for.
func (s Shell) hiddenLogins(output string) (causes []string) {
	if !noLogin().MatchString(output) {
		return nil
	}
	names := ".netrc .git-credentials .npmrc .cargo/credentials.toml"
	if strings.Contains(output, "publickey") || strings.Contains(output, "Host key") {
		names = ".ssh"
	}
	for _, path := range s.hiddenAmong(inside("~", names)) {
		causes = append(causes, hidden(path))
	}
	return causes
}
