// Package secret finds the user's secrets on this machine, so that [schema.Mask] knows them by value:
// those in untracked .env files, in the files that copy names, and in the variables that commands do not get.
package secret

import (
	"context"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"baton/ledger/git"
	"baton/schema"
	"baton/teammate/config"
)

const (
	statInterval = 50 * time.Millisecond // between looks at the files that are known
	scanInterval = 30 * time.Second      // between searches for new files below the top directory
)

// Register has this process mask the secrets of the checkout at root. repo is nil outside git.
// Nothing is read until there is text to mask.
func Register(root string, repo *git.Repo, team *config.Settings) {
	schema.RegisterSecrets(root, newScanner(root, repo, team).current)
}

// A scanner keeps one checkout's secrets up to date. A value that has been replaced stays secret.
type scanner struct {
	root string
	repo *git.Repo

	mu               sync.Mutex
	team             *config.Settings
	secrets          []schema.Secret
	seen             map[string]bool   // the values in secrets
	stamps           map[string]string // of each file, when it was last searched
	statted, scanned time.Time

	trackedMu sync.Mutex
	tracked   map[string]trackedAt
}

// trackedAt says whether a commit holds a value.
type trackedAt struct {
	commit string
	holds  bool
}

func newScanner(root string, repo *git.Repo, team *config.Settings) *scanner {
	return &scanner{root: root, repo: repo, team: team, seen: map[string]bool{}, stamps: map[string]string{}, tracked: map[string]trackedAt{}}
}

func (s *scanner) current() []schema.Secret {
	s.mu.Lock()
	defer s.mu.Unlock()
	if time.Since(s.statted) < statInterval {
		return s.secrets
	}
	fresh := s.team.Reread()
	if fresh != nil {
		s.team = fresh
	}
	if fresh != nil || time.Since(s.scanned) > scanInterval {
		s.scan(context.Background())
		s.scanned = time.Now()
	}
	for _, name := range slices.Concat(s.glob(envGlob), slices.Sorted(maps.Keys(s.stamps))) {
		s.search(context.Background(), name)
	}
	s.statted = time.Now()
	return s.secrets
}

func (s *scanner) scan(ctx context.Context) {
	for _, name := range slices.Concat(s.envFiles(ctx), s.copiedFiles()) {
		s.search(ctx, name)
	}
	for _, variable := range os.Environ() {
		name, value, _ := strings.Cut(variable, "=")
		if !slices.Contains(s.team.Allow.Env, name) { // commands do not get it
			s.add(ctx, "$"+name, schema.SecretsInVariable(name, value))
		}
	}
}

func (s *scanner) add(ctx context.Context, source string, values []string) {
	for _, value := range values {
		if !s.seen[value] {
			s.seen[value] = true
			s.secrets = append(s.secrets, schema.NewSecret(value, source, func() bool { return s.isTracked(ctx, value) }))
		}
	}
}

// isTracked reports whether the checkout's last commit holds a value, as it holds a default from an example.
func (s *scanner) isTracked(ctx context.Context, value string) bool {
	if s.repo == nil {
		return false
	}
	s.trackedMu.Lock()
	defer s.trackedMu.Unlock()
	head := s.repo.Head()
	if head == "" {
		head = s.repo.Resolve(ctx, "HEAD")
	}
	known := s.tracked[value]
	if !known.holds && known.commit != head {
		known = trackedAt{commit: head, holds: Tracked(ctx, s.repo, head, value)}
		s.tracked[value] = known
	}
	return known.holds
}

// Tracked reports whether a file of a commit, other than those excepted, holds the longest line of a text.
// If git fails, it reports false, so the text stays secret.
func Tracked(ctx context.Context, repo *git.Repo, commit, text string, except ...string) bool {
	longest := slices.MaxFunc(strings.Split(text, "\n"), func(a, b string) int { return len(a) - len(b) })
	if repo == nil || commit == "" || longest == "" {
		return false
	}
	paths, err := repo.Grep(ctx, commit, longest)
	return err == nil && slices.ContainsFunc(paths, func(path string) bool { return !slices.Contains(except, path) })
}
