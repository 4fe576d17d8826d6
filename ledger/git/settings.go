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

type knownSettings struct {
	all     []Setting
	read    time.Time
	written time.Time // of the repository's own file
}

var settingsByDir memory[knownSettings]

// Settings lists the settings that git reads from files, in order. Most calls need
// them, so the list serves for a few seconds, unless the repository's own file changes.
func (r *Repo) Settings(ctx context.Context) ([]Setting, error) {
	const validFor = 5 * time.Second
	now := knownSettings{read: time.Now()}
	if info, err := os.Stat(filepath.Join(r.Common, "config")); err == nil {
		now.written = info.ModTime()
	}
	if known, ok := settingsByDir.get(r.Dir); ok && known.written.Equal(now.written) && time.Since(known.read) < validFor {
		return known.all, nil
	}
	words, err := r.List(ctx, "config", "-z", "--list", "--show-scope")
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
