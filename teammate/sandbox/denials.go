package sandbox

// This file says what the sandbox kept from a command, and which setting allows it.

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"baton/schema"
)

var (
	// A file that the sandbox does not show is missing inside namespaces, and forbidden without them.
	fileError = pattern(`(?i)permission denied|operation not permitted|read-only file system|no such file|cannot find|can't open|nonexistent`,
		`\bE(?:ACCES|PERM|ROFS|NOENT)\b|AccessDeniedException|NoSuchFileException|(?i:not found|does not exist)`,
		`(?i)(?:could not|failed to|unable to|cannot) create`)
	writeError   = pattern(`(?i)read-only|EROFS|\bcreat|mkdir|touch|\bwrit|chmod|\bremov|renam`)
	absolutePath = pattern(`'(/[^']+)'`, `"(/[^"]+)"`, "`(/[^`]+)`", `‘(/[^’]+)’`, `(?:^|[\s(=])(/[^\s:'",)]+)`)

	connectionError = pattern(`(?i)connection refused|ECONNREFUSED|(?:couldn't|could not|failed to|can't) connect`,
		`(?i)(?:connect|dial|socket|urlopen).*(?:permission denied|not permitted|EACCES|EPERM)`)
	portNumber = pattern(`(?:[:,]\s?|port[ =]|-p ?)(\d{2,5})\b`)
)

func (s *session) denials(command, output string, refusedHosts []string) []string {
	l := s.layout
	return slices.Concat(l.networkDenials(command, output, refusedHosts), l.fileDenials(output), l.missingLogins(output, refusedHosts))
}

func refusedHost(target string) string {
	entry := strings.TrimSuffix(target, ":443")
	if strings.Contains(entry, ":") {
		entry = strconv.Quote(entry)
	}
	return fmt.Sprintf("The sandbox refused a connection to %s. If it is needed, put `allow: {network: [%s]}` in team.yaml.", target, entry)
}

func (l *layout) networkDenials(command, output string, refusedHosts []string) (denials []string) {
	for _, target := range refusedHosts {
		denials = append(denials, refusedHost(target))
	}
	if connectionError().MatchString(output) {
		denials = append(denials, l.refusedPorts(command+"\n"+output)...)
	}
	if len(denials) == 0 && noRoute().MatchString(output) {
		denials = append(denials, "The sandbox has no direct network. If a host is needed, put `allow: {network: [\"HOST:PORT\"]}` in team.yaml.")
	}
	if len(denials) > 0 && l.policy.Offline {
		return []string{"This role has no network: download what is needed in `setup:`, or remove `network: false` from the role."}
	}
	return denials
}

// refusedPorts names the user's own servers whose ports a text mentions.
func (l *layout) refusedPorts(text string) (denials []string) {
	listening, _ := listeningPorts() // without the list, the advice is only less specific
	open := l.policy.rules(l.settings).openPorts()
	mentioned := captured(portNumber(), text)
	for _, port := range listening {
		if slices.Contains(mentioned, strconv.Itoa(port)) && !slices.Contains(open, port) {
			denials = append(denials, refusedHost(endpoint{host: "localhost", port: port}.String()))
		}
	}
	if len(mentioned) == 0 {
		return []string{"Commands cannot reach your own servers. If one is needed, put `allow: {network: [\"localhost:PORT\"]}` in team.yaml."}
	}
	return denials
}

// fileDenials explains each path that the output says could not be used.
func (l *layout) fileDenials(output string) (denials []string) {
	for line := range strings.Lines(output) {
		if !fileError().MatchString(line) {
			continue
		}
		for _, path := range captured(absolutePath(), line) {
			if strings.HasPrefix(line, path+":") && isProgram(path) {
				continue
			}
			path = realPath(strings.TrimPrefix(path, l.privateRoot))
			if denial := l.fileDenial(path, line); denial != "" {
				denials = append(denials, denial)
			}
		}
	}
	return denials
}

func (l *layout) fileDenial(path, line string) string {
	if path == "" || withinAny(path, []string{"/proc", "/dev"}) {
		return ""
	}
	writes := writeError().MatchString(absolutePath().ReplaceAllString(line, " "))
	m := l.at(path)
	switch {
	case !l.isDenied(m, path, writes):
		return ""
	case withinAny(path, realPaths(l.policy.Hide)):
		return tilde(path) + " is in your checkout or baton's own directories: use a path in the worktree. `copy:` in team.yaml brings an untracked file there."
	case isBroad(path):
		return ""
	case writes:
		return unwritable(path)
	}
	return hidden(path)
}

// isDenied reports whether the sandbox is why a path under a mount cannot be written, or else read.
func (l *layout) isDenied(m mount, path string, writes bool) bool {
	if !l.isPrivate(m) || m.text != nil {
		return writes && !m.Writable
	}
	if !writes {
		return exists(path)
	}
	return !m.Writable || exists(filepath.Dir(path)) && !exists(l.privateRoot+filepath.Dir(path))
}

// isProgram reports whether a path is the program that complains, as in "/bin/sh: cannot create".
func isProgram(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular() && info.Mode()&0o111 != 0
}

func hidden(path string) string {
	return fmt.Sprintf("%s is hidden from commands. If it is needed, put `allow: {read: [%[1]s]}` in team.yaml.", tilde(path))
}

func unwritable(path string) string {
	if filepath.Dir(path) == realPath(os.TempDir()) || filepath.Dir(path) == realPath("/tmp") {
		return fmt.Sprintf("The sandbox lets no command write %s: use $TMPDIR.", path)
	}
	dir := toolDirectory(path)
	remedy := fmt.Sprintf("put `allow: {write: [%s]}` in team.yaml", tilde(dir))
	if !exists(dir) {
		remedy = "make " + tilde(dir) + ", and " + remedy
	}
	return fmt.Sprintf("The sandbox lets no command write %s: %s.", tilde(path), remedy)
}

// toolDirectory returns what to allow so that a path can be written. That is never a directory that many tools share.
func toolDirectory(path string) string {
	for dir := path; dir != "/"; dir = filepath.Dir(dir) {
		parent := filepath.Dir(dir)
		isDotDirectory := parent == realPath("~") && strings.HasPrefix(filepath.Base(dir), ".") && !isBroad(dir)
		if isDotDirectory || slices.Contains(realPaths(under("~", ".cache .config .local/share .local/state Library/Caches")), parent) {
			return dir
		}
	}
	if exists(path) || isBroad(filepath.Dir(path)) {
		return path
	}
	return filepath.Dir(path)
}

func tilde(path string) string {
	if rest, ok := strings.CutPrefix(path, realPath("~")+"/"); ok {
		return "~/" + rest
	}
	return path
}

// missingLogins names the files with a login that a registry may have asked for. The proxy's own refusals look the same.
func (l *layout) missingLogins(output string, refusedHosts []string) (denials []string) {
	if len(refusedHosts) > 0 || !noLogin().MatchString(output) {
		return nil
	}
	files := slices.Concat(under("~", ".npmrc .yarnrc.yml .m2/settings.xml .config/pip/pip.conf .netrc"),
		[]string{cargoHome() + "/credentials.toml", gradleHome() + "/gradle.properties"})
	holdsLogin := pattern(`(?i)` + schema.SecretWords + `|auth|://[^/\s]*@`)
	for _, path := range realPaths(files) {
		if !l.at(path).isReal() && holdsLogin().MatchString(readSettings(path)) {
			denials = append(denials, fmt.Sprintf("Commands do not get the logins in %s. If one is needed, put `allow: {read: [%[1]s]}` in team.yaml.", tilde(path)))
		}
	}
	return denials
}
