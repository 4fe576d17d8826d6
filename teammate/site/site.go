// Package site is one ledger as it lies on this machine: its settings, its
// worktrees, its members' presence, and the writing of events in a name. The
// packages on the ledger's side share it.
package site

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"baton/ledger"
	"baton/ledger/disk"
	"baton/schema"
	"baton/teammate/config"
	"baton/teammate/secret"
	"baton/teammate/workspace"
)

// Site is a ledger and what belongs to it.
type Site struct {
	Ledger *ledger.Ledger
	Team   *config.Settings
	Home   workspace.Home
	Roll   Roll
}

// Open reads the settings that go with the ledger in file. It creates nothing.
func Open(ctx context.Context, file string) (*Site, error) {
	l, err := ledger.Open(ctx, file)
	if err != nil {
		return nil, err
	}
	team := config.Read(l.Root)
	secret.Register(l.Root, l.Repo, team)
	return &Site{
		Ledger: l,
		Team:   team,
		Home:   workspace.Of(l.Repo, l.Root, l.Path, l.Dir),
		Roll:   Roll{state: l.Dir, team: team.Team},
	}, nil
}

// Task returns a task as the journal has it.
func (s *Site) Task(id string) (*schema.Task, error) {
	b, err := s.Ledger.Board()
	if err != nil {
		return nil, err
	}
	return b.Lookup(id)
}

// Object returns the text of the first artifact of a kind, or "". verify tells of one that is missing.
func (s *Site) Object(artifacts []schema.Artifact, kind string) string {
	data, _ := s.Ledger.Object(schema.Find(artifacts, kind).Hash)
	return string(data)
}

// Report returns what a task's author said when submitting it, in full.
func (s *Site) Report(t *schema.Task) string {
	return cmp.Or(s.Object(t.Artifacts, schema.Report), t.Summary)
}

// Warn tells of an error that stops nothing.
func (s *Site) Warn(err error) {
	if err != nil && s.Ledger.Warn != nil {
		s.Ledger.Warn(err.Error())
	}
}

// Seal copies the record into git, under refs/baton/.
func (s *Site) Seal(ctx context.Context) error {
	return s.Ledger.Seal(ctx, s.Team.Transcripts == config.ShareTranscripts)
}

// Locks returns the folder of the ledger's locks.
func (s *Site) Locks() string { return filepath.Join(s.Ledger.Dir, "locks") }

// RunLock returns the lock that a running team holds.
func (s *Site) RunLock() string { return filepath.Join(s.Locks(), "run") }

// Running reports whether a team is running on the ledger.
func (s *Site) Running() bool { return disk.Held(s.RunLock()) }

// OffLimits lists the paths that are never part of a teammate's change.
func (s *Site) OffLimits() []string {
	literal := strings.NewReplacer("*", `\*`, "?", `\?`, "[", `\[`, "{", `\{`)
	link, _ := filepath.Rel(s.Ledger.Root, s.Ledger.Path)
	return []string{".baton", literal.Replace(s.Ledger.Name), literal.Replace(filepath.ToSlash(link))}
}

// ProofOf returns what the person asks of a task's checks, on the task or in team.yaml; or "".
func (s *Site) ProofOf(b *schema.Board, t *schema.Task) string {
	return cmp.Or(b.ProofOf(t), s.Team.Proof)
}

// Target is the branch that work lands on.
type Target struct {
	Branch, Tip string
	missing     bool // the branch has yet to be made, at Tip
}

// Target returns the branch that work lands on: into, else the team's, else the
// one checked out. One that does not exist starts at HEAD.
func (s *Site) Target(ctx context.Context, into string) (Target, error) {
	repo := s.Ledger.Repo
	branch := cmp.Or(into, s.Team.Into, repo.Branch(ctx))
	if branch == "" {
		return Target{}, schema.Refuse(schema.BadInput, "check out a branch, or name one with --into",
			"HEAD is detached, so there is no branch to land on")
	}
	if tip := repo.Tip(ctx, branch); tip != "" {
		return Target{Branch: branch, Tip: tip}, nil
	}
	if _, err := repo.Run(ctx, "check-ref-format", "refs/heads/"+branch); err != nil || strings.HasPrefix(branch, "-") {
		return Target{}, schema.Refuse(schema.BadInput, "see git check-ref-format", "%q cannot be a branch's name", branch)
	}
	head := repo.Resolve(ctx, "HEAD")
	if head == "" {
		return Target{}, schema.Refuse(schema.BadInput, `make one: git add -A && git commit -m "Start"`, "this repository has no commit yet")
	}
	return Target{Branch: branch, Tip: head, missing: true}, nil
}

// MakeTarget is [Site.Target], and makes the branch if need be.
func (s *Site) MakeTarget(ctx context.Context, into string) (Target, error) {
	target, err := s.Target(ctx, into)
	if err != nil || !target.missing {
		return target, err
	}
	_, err = s.Ledger.Repo.Run(ctx, "update-ref", "refs/heads/"+target.Branch, target.Tip, "")
	return target, err
}

// CheckGit refuses a git that is too old to land with, or that does not know the person.
func (s *Site) CheckGit(ctx context.Context) error {
	const remedy = "install git 2.38 or later"
	version, err := s.Ledger.Repo.Run(ctx, "version")
	if err != nil {
		return schema.Refuse(schema.BadInput, remedy, "baton cannot land with this git: %v", err)
	}
	var major, minor int
	if _, err := fmt.Sscanf(version, "git version %d.%d", &major, &minor); err == nil && major*100+minor < 238 {
		return schema.Refuse(schema.BadInput, remedy, "baton cannot land with this git: %s", version)
	}
	for _, who := range []string{"GIT_AUTHOR_IDENT", "GIT_COMMITTER_IDENT"} {
		if _, err := s.Ledger.Repo.Run(ctx, "-c", "user.useConfigOnly=true", "var", who); err != nil {
			return schema.Refuse(schema.BadInput, `set one: git config user.name "…" && git config user.email "…"`,
				"git has no identity to land commits with")
		}
	}
	return nil
}
