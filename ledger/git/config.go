package git

// This file reads the user's git settings.

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// Setting is one value of a key. Its section and its name are in lower case.
type Setting struct{ Key, Value string }

type cachedSettings struct {
	all     []Setting
	read    time.Time
	written time.Time // of the repository's own file
}

var settingsByDir cache[cachedSettings]

// Settings lists the settings that git reads from files, in order. Most calls need
// them, so the list is cached for a few seconds, unless the repository's own file changes.
func (r *Repo) Settings(ctx context.Context) ([]Setting, error) {
	const validFor = 5 * time.Second
	now := cachedSettings{read: time.Now()}
	if info, err := os.Stat(filepath.Join(r.Common, "config")); err == nil {
		now.written = info.ModTime()
	}
	if known, ok := settingsByDir.get(r.Dir); ok && known.written.Equal(now.written) && time.Since(known.read) < validFor {
		return known.all, nil
	}
	words, err := r.list(ctx, "config", "-z", "--list", "--show-scope")
	if err != nil {
		return nil, err
	}
	for ; len(words) > 1; words = words[2:] {
		key, value, hasValue := strings.Cut(words[1], "\n")
		if !hasValue {
			value = "true"
		}
		// baton gives its own settings on the command line. A hook may come from there too, through the user's variables.
		if words[0] != "command" || strings.HasPrefix(key, "hook.") || key == "core.hookspath" && value != os.DevNull {
			now.all = append(now.all, Setting{Key: key, Value: value})
		}
	}
	settingsByDir.put(r.Dir, now)
	return now.all, nil
}

// Config returns the value of a key, or "" if it is not set.
func (r *Repo) Config(ctx context.Context, key string) (string, error) {
	return r.run(ctx, "config", "--default=", "--get", "--", key)
}

// ConfigType says how git normalizes a value.
type ConfigType string

// The types of values.
const (
	BoolOrString ConfigType = "bool-or-str" // yes, on and 1 become true
	Path         ConfigType = "path"        // a leading ~ is expanded
)

// TypedConfig returns the normalized value of a key, or fallback if the key is not set.
func (r *Repo) TypedConfig(ctx context.Context, key string, kind ConfigType, fallback string) (string, error) {
	return r.run(ctx, "config", "--type="+string(kind), "--default="+fallback, "--get", "--", key)
}

// SetConfig sets a key in the repository's own settings.
func (r *Repo) SetConfig(ctx context.Context, key, value string) error {
	return r.do(ctx, "config", "--", key, value)
}

// ConfigInFile lists the settings in a file, such as .gitmodules, whose keys match a regular expression.
func (r *Repo) ConfigInFile(ctx context.Context, file, pattern string) ([]Setting, error) {
	return r.matchingConfig(ctx, "--file="+file, "--get-regexp", "--", pattern)
}

func (r *Repo) matchingConfig(ctx context.Context, args ...string) (settings []Setting, _ error) {
	entries, err := r.list(ctx, append([]string{"config", "-z"}, args...)...)
	if exitCode(err) == 1 { // no key matches
		return nil, nil
	}
	for _, entry := range entries {
		key, value, _ := strings.Cut(entry, "\n")
		settings = append(settings, Setting{Key: key, Value: value})
	}
	return settings, err
}

// CheckIdentity returns an error unless the user has given git a name and an address to commit with.
func (r *Repo) CheckIdentity(ctx context.Context) error {
	configured := r.withConfig("user.useConfigOnly=true")
	if err := configured.do(ctx, "var", "GIT_AUTHOR_IDENT"); err != nil {
		return err
	}
	return configured.do(ctx, "var", "GIT_COMMITTER_IDENT")
}

// User returns the name and the address under which the user commits.
func (r *Repo) User(ctx context.Context) (name, email string) {
	ident, _ := r.run(ctx, "var", "GIT_COMMITTER_IDENT") // with none, the commit itself fails
	name, rest, _ := strings.Cut(ident, " <")
	email, _, _ = strings.Cut(rest, ">")
	return name, email
}
