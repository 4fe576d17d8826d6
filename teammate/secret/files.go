package secret

// This file finds the files that may hold secrets.

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"baton/ledger/disk"
	"baton/ledger/git"
	"baton/schema"
	"baton/teammate/workspace"
)

const (
	envGlob = ".env*"

	// In bytes. A larger file is data, not settings.
	maxEnvSize  = 1 << 20
	maxCopySize = 64 << 10

	maxCopied = 200 // files under each path that copy names, the nearest to the top first
)

func (s *scanner) path(name string) string { return filepath.Join(s.root, filepath.FromSlash(name)) }

func (s *scanner) glob(pattern string) []string {
	names, _ := fs.Glob(os.DirFS(s.root), pattern) // only a bad pattern is an error
	return names
}

// search adds a file's secrets, unless the file is as it was when it was last searched.
func (s *scanner) search(ctx context.Context, name string) {
	find, limit := schema.SecretsInFile, int64(maxCopySize)
	if isEnvFile(name) || path.Ext(name) == ".env" {
		find, limit = schema.SecretsInEnvFile, maxEnvSize
	}
	stamp := "" // unless it is a regular file
	info, err := os.Stat(s.path(name))
	if err == nil && info.Mode().IsRegular() {
		stamp = fmt.Sprintln(name, info.Size(), info.ModTime().UnixNano())
	}
	if stamp == s.stamps[name] {
		return
	}
	s.stamps[name] = stamp
	if stamp != "" && info.Size() <= limit {
		s.add(ctx, name, find(s.read(name)))
	}
}

// read returns a file's text, or "" if it has none. What baton cannot read, it cannot copy or leak.
func (s *scanner) read(name string) string {
	data, err := os.ReadFile(s.path(name))
	if err != nil {
		return ""
	}
	text, _, notUnicode := disk.Decode(data)
	if notUnicode != nil {
		text = string(data)
	}
	if strings.Contains(text, "\x00") {
		return ""
	}
	return strings.ReplaceAll(text, "\r\n", "\n")
}

func isEnvFile(name string) bool { return strings.HasPrefix(path.Base(name), ".env") }

// envFiles lists the .env files at the top, the untracked ones beside tracked files, and those at the top of an untracked directory.
func (s *scanner) envFiles(ctx context.Context) []string {
	names := slices.Concat(s.glob(envGlob), s.glob("*/"+envGlob))
	if s.repo != nil {
		untracked, _ := s.repo.Files(ctx, git.Untracked|git.WholeDirs) // if git fails, so does the current command, and the next scan tries again
		escape := strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`)
		for _, name := range untracked {
			if strings.HasSuffix(name, "/") {
				names = append(names, s.glob(escape.Replace(name)+envGlob)...)
			} else if isEnvFile(name) {
				names = append(names, name)
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// copiedFiles lists the files that copy names, but for installed dependencies.
func (s *scanner) copiedFiles() (names []string) {
	for _, top := range workspace.MatchCopyGlobs(s.root, s.team.Copy) {
		limit := len(names) + maxCopied
		for queue := []string{top}; len(queue) > 0 && len(names) < limit; queue = queue[1:] {
			name := queue[0]
			entries, err := os.ReadDir(s.path(name))
			if err != nil { // it is no directory
				names = append(names, name)
			}
			for _, entry := range entries {
				below := path.Join(name, entry.Name())
				linksToDirectory := entry.Type()&fs.ModeSymlink != 0 && disk.IsDir(s.path(below))
				if !workspace.IsInstalled(below) && !linksToDirectory {
					queue = append(queue, below)
				}
			}
		}
	}
	return names
}
