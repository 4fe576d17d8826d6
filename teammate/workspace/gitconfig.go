package workspace

// This file says what the commands in a worktree get of the user's repository: its objects, and a few of its settings.

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"baton/ledger/disk"
	"baton/ledger/git"
	"baton/schema"
)

// sharedSettings are the sections and keys that say how to treat files. None names a remote, or holds a login.
var sharedSettings = strings.Fields(`filter diff merge apply i18n hook hooks secrets commit.cleanup init.defaultbranch
	core.autocrlf core.eol core.safecrlf core.ignorecase core.filemode core.symlinks core.precomposeunicode
	core.whitespace core.hookspath core.commentchar core.abbrev core.quotepath`)

var quoteSetting = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`).Replace

// readUserSettings returns what a worktree's repository copies from the user's: text for .git/config, and their own ignore rules.
func readUserSettings(ctx context.Context, repo *git.Repo) (shared, ignoreRules string, _ error) {
	settings, err := repo.Settings(ctx)
	if err != nil {
		return "", "", fmt.Errorf("reading your git settings: %w", err)
	}
	home, _ := os.UserHomeDir() // with none, there are no such rules
	ignoreFile := filepath.Join(cmp.Or(os.Getenv("XDG_CONFIG_HOME"), filepath.Join(home, ".config")), "git", "ignore")
	var config strings.Builder
	for _, setting := range settings {
		section, rest, _ := strings.Cut(setting.Key, ".")
		if setting.Key == "core.excludesfile" {
			ignoreFile = strings.Replace(setting.Value, "~/", home+"/", 1)
		}
		isShared := slices.Contains(sharedSettings, section) || slices.Contains(sharedSettings, setting.Key)
		if !isShared || mayHoldLogin(setting) {
			continue
		}
		if i := strings.LastIndex(rest, "."); i >= 0 {
			section += ` "` + quoteSetting(rest[:i]) + `"`
			rest = rest[i+1:]
		}
		fmt.Fprintf(&config, "[%s]\n\t%s = \"%s\"\n", section, rest, quoteSetting(setting.Value))
	}
	config.WriteString(submoduleURLs(ctx, repo, settings))
	ignored, _ := os.ReadFile(ignoreFile) // most users have none
	return config.String(), string(ignored) + "\n", nil
}

// submoduleURLs resolves the relative URLs in .gitmodules, which git could not without a remote. It returns them as settings.
func submoduleURLs(ctx context.Context, repo *git.Repo, settings []git.Setting) (config string) {
	i := slices.IndexFunc(settings, func(s git.Setting) bool { return s.Key == "remote.origin.url" })
	file := filepath.Join(repo.Root, modulesFile)
	if i < 0 || !disk.Exists(file) {
		return ""
	}
	origin, err := url.Parse(regexp.MustCompile(`^[\w.-]+@([^:/]+):`).ReplaceAllString(settings[i].Value, "https://$1/"))
	if err != nil {
		return ""
	}
	origin.User, origin.RawQuery = nil, ""
	urls, _ := repo.ConfigInFile(ctx, file, `^submodule\..*\.url$`) // the user may be editing the file, and only a clone needs these
	for _, setting := range urls {
		relative := setting.Value
		if !strings.HasPrefix(relative, "./") && !strings.HasPrefix(relative, "../") {
			continue
		}
		name := strings.TrimSuffix(strings.TrimPrefix(setting.Key, "submodule."), ".url")
		config += fmt.Sprintf("[submodule \"%s\"]\n\turl = \"%s\"\n", quoteSetting(name), quoteSetting(origin.JoinPath(relative).String()))
	}
	return config
}

var loginName = regexp.MustCompile(`(?i)` + schema.SecretWords + `|key`)

func mayHoldLogin(s git.Setting) bool {
	name := s.Key[strings.LastIndex(s.Key, ".")+1:]
	hasLoginInURL := strings.Contains(s.Value, "://") && strings.Contains(s.Value, "@")
	return hasLoginInURL || loginName.MatchString(name)
}

// Objects lists the directories of git's objects that a worktree's repository reads, those of submodules and LFS included.
func (m Manager) Objects() []string {
	if m.repo == nil {
		return nil
	}
	return append(objectDirs(filepath.Join(m.repo.Common, "objects"), 0), m.submoduleObjects("")...)
}

// objectDirs returns a directory of objects, and those that it borrows from.
func objectDirs(dir string, depth int) []string {
	const deepest = 5 // as in git
	dirs := []string{dir, filepath.Join(filepath.Dir(dir), "lfs", "objects")}
	alternates, _ := os.ReadFile(filepath.Join(dir, "info", "alternates")) // most have none
	for line := range strings.Lines(string(alternates)) {
		line = strings.TrimSpace(line)
		if line == "" || line[0] == '#' || depth == deepest {
			continue
		}
		if !filepath.IsAbs(line) {
			line = filepath.Join(dir, line)
		}
		dirs = append(dirs, objectDirs(line, depth+1)...)
	}
	return dirs
}

func (m Manager) submoduleObjects(under string) (dirs []string) {
	modules, _ := os.ReadFile(filepath.Join(m.repo.Root, under, modulesFile)) // most have none
	for _, match := range regexp.MustCompile(`(?m)^\s*path\s*=\s*"?([^"\r\n]+)`).FindAllStringSubmatch(string(modules), -1) {
		path := filepath.Join(under, strings.TrimSpace(match[1]))
		if !filepath.IsLocal(path) || len(path) <= len(under) || path == "." {
			continue
		}
		if clone := m.clone(path); clone != nil {
			dirs = slices.Concat(dirs, objectDirs(filepath.Join(clone.Common, "objects"), 0), m.submoduleObjects(path))
		}
	}
	return dirs
}
