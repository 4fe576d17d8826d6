package remote

// This file carries the user's git settings that decide what a worktree holds, and what a change has in it. None of them runs a program.

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"baton/ledger/disk"
	"baton/ledger/git"
)

var (
	// gitValues has each setting's default.
	gitValues = map[string]string{"core.autocrlf": "false", "core.eol": "native"}
	// gitPaths has the name of each setting's default file, in git's directory of the user's settings.
	gitPaths = map[string]string{"core.excludesFile": "ignore", "core.attributesFile": "attributes"}
)

// GitSettings maps a setting to its value, or to the text of the file that it names.
type GitSettings map[string]string

// GitSettingsOf returns the settings of the hub's repository.
func GitSettingsOf(ctx context.Context, repo *git.Repo) (GitSettings, error) {
	settings := GitSettings{}
	for key, standard := range gitValues {
		value, err := repo.TypedConfig(ctx, key, git.BoolOrString, standard)
		if err != nil {
			return nil, err
		}
		settings[key] = value
	}
	userDir := cmp.Or(os.Getenv("XDG_CONFIG_HOME"), filepath.Join(os.Getenv("HOME"), ".config"))
	for key, name := range gitPaths {
		path, err := repo.TypedConfig(ctx, key, git.Path, filepath.Join(userDir, "git", name))
		if err != nil {
			return nil, err
		}
		if path == "" {
			continue
		}
		if !filepath.IsAbs(path) {
			path = filepath.Join(repo.Root, path)
		}
		text, err := os.ReadFile(path)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, fmt.Errorf("reading git's %s: %w", key, err)
		}
		settings[key] = string(text)
	}
	return settings, nil
}

// Apply puts the settings in a joined machine's repository, where they override that machine's own. It takes no other key.
func (s GitSettings) Apply(ctx context.Context, repo *git.Repo) error {
	for key, standard := range gitValues {
		if err := repo.SetConfig(ctx, key, cmp.Or(s[key], standard)); err != nil {
			return err
		}
	}
	for key, name := range gitPaths {
		path := filepath.Join(repo.Dir, "info", "user-"+name)
		if err := disk.WriteFile("job", path, []byte(s[key])); err != nil {
			return err
		}
		if err := repo.SetConfig(ctx, key, path); err != nil {
			return err
		}
	}
	return nil
}
