package teammate

// This file runs checks. Each runs on a clean checkout of exactly what would
// land, never in its author's worktree, so a pass holds for that tree wherever
// it turns up again in the run.

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"baton/ledger/disk"
	"baton/schema"
	"baton/teammate/internal/config"
	"baton/teammate/internal/sandbox"
	"baton/teammate/internal/worktree"
)

type stage int

const (
	atSubmit stage = iota
	atLanding
)

// preCommit stands for the repository's pre-commit hook, which runs with the
// change staged. It may stage more, so it gets an index and objects of its own.
const preCommit = `objects=$(git rev-parse --path-format=absolute --git-path objects) && cp "$(git rev-parse --git-path index)" "$TMPDIR/index" && mkdir "$TMPDIR/objects" &&
GIT_INDEX_FILE=$TMPDIR/index GIT_OBJECT_DIRECTORY=$TMPDIR/objects GIT_ALTERNATE_OBJECT_DIRECTORIES=$objects exec "$BATON_HOOK"`

// commands lists the checks for a change to paths: the team's, the task's, and
// those of the rules that cover it and of its role's skills.
func (s *Seat) commands(lib *config.Library, t *schema.Task, role string, paths []string, at stage) (all []string) {
	add := func(commands ...string) {
		for _, c := range commands {
			if !slices.Contains(all, c) && (at == atLanding || !slices.Contains(t.Slow, c)) {
				all = append(all, c)
			}
		}
	}
	if len(paths) > 0 {
		for _, c := range s.team.Checks {
			if c.At != "landing" || at == atLanding {
				add(c.Run)
			}
		}
		for _, name := range lib.Roles[role].Skills {
			add(lib.Skills[name].Checks...)
		}
	}
	add(t.Checks...)
	for _, rule := range lib.Rules {
		if slices.ContainsFunc(paths, rule.Covers) {
			add(rule.Checks...)
		}
	}
	return all
}

// hookPath returns the person's pre-commit hook, or "".
func (s *Seat) hookPath() string {
	repo := s.Ledger.Repo
	dir := filepath.Join(repo.Common, "hooks")
	// The last value is baton's own, which turns hooks off.
	if values, _ := repo.List("config", "-z", "--type=path", "--get-all", "core.hooksPath"); len(values) > 1 {
		if dir = values[len(values)-2]; !filepath.IsAbs(dir) {
			dir = filepath.Join(repo.Root, dir)
		}
	}
	if info, err := os.Stat(filepath.Join(dir, "pre-commit")); err != nil || info.Mode()&0o111 == 0 {
		return ""
	}
	return filepath.Join(dir, "pre-commit")
}

// A checkRun is some checks on one tree.
type checkRun struct {
	*Seat
	lib              *config.Library
	task             *schema.Task
	base, files      string // what to check out; none to run in the person's folder
	hook             string
	offline, trusted bool
	borrowed         *worktree.Tree

	output string
	failed string   // the first failure, in words
	events []string // one for each check that ran
}

// check runs the checks that are due at a stage on a task's artifacts.
func (s *Seat) check(ctx context.Context, lib *config.Library, t *schema.Task, artifacts []schema.Artifact, at stage) (*checkRun, error) {
	b, err := s.Ledger.Board()
	if err != nil {
		return nil, err
	}
	role, commit := b.RoleOf(t), schema.Find(artifacts, schema.Commit)
	commands := s.commands(lib, t, role, pathsOf(artifacts), at)
	r := &checkRun{Seat: s, lib: lib, task: t, base: commit.Base, files: commit.Hash}
	r.offline = lib.Roles[role].Offline
	switch {
	case commit.Hash != "":
		if at == atSubmit {
			r.hook = s.hookPath()
		}
		if r.hook != "" {
			commands = append([]string{preCommit}, commands...)
		}
	case schema.Find(artifacts, schema.File).Hash == "" && t.Base != "":
		r.base = cmp.Or(s.Ledger.Repo.Tip(t.Branch), t.Base)
		r.files = r.base
	default:
		// The files are in the person's folder. Their own checks run there as they
		// would by hand; a teammate's run confined, and cannot write to it.
		r.trusted = t.AddedBy == schema.Human && !s.live && s.team.Sandbox != "require"
	}
	return r, r.run(ctx, commands, b.Started)
}

func (r *checkRun) run(ctx context.Context, commands []string, epoch int) (err error) {
	if len(commands) == 0 {
		return nil
	}
	dir, tree := r.Ledger.Root, ""
	if r.files != "" {
		if tree, err = r.Ledger.Repo.Run("rev-parse", r.files+"^{tree}"); err != nil {
			return err
		}
		dir = ""
	}
	for _, command := range commands {
		name := command
		if command == preCommit {
			name = "the pre-commit hook"
		}
		memo := filepath.Join(r.Ledger.Dir, "cache", "checks", strconv.Itoa(epoch), schema.Sum([]byte(tree+command+r.team.Setup)))
		if note, _ := os.ReadFile(memo); tree != "" && len(strings.Fields(string(note))) == 2 {
			words := strings.Fields(string(note))
			output, _ := r.Ledger.Object(words[1])
			r.output, r.events = r.output+string(output), append(r.events, words[0])
			continue
		}
		if dir == "" {
			var release func()
			if dir, release, err = r.borrow(ctx); schema.Code(err) != "" {
				r.failed = err.Error()
				return nil
			} else if err != nil {
				return err
			}
			defer release()
		} else if tree != "" { // the last command may have changed files, as a formatter does
			if _, err := r.borrowed.Run("read-tree", "--reset", "-u", tree); err != nil {
				return err
			}
		}
		p := r.policy(dir, r.offline)
		if p.Off, p.Env = p.Off || r.trusted, append(p.Env, "BATON_HOOK="+r.hook); tree == "" {
			p.Own = ""
		}
		result, err := r.shell(ctx, p, dir, command, "")
		if err != nil {
			return err
		}
		e, err := r.record(name, command, tree, result)
		if err != nil || r.failed != "" {
			return err
		}
		disk.Note(memo, schema.Ref(e.Seq)+" "+e.Artifacts[0].Hash)
	}
	return nil
}

func (r *checkRun) record(name, command, tree string, result sandbox.Result) (schema.Event, error) {
	verdict := cmp.Or(result.Fault, "passed")
	output := fmt.Sprintf("$ %s\n%s\n[%s]\n", name, strings.TrimSpace(result.Output), verdict)
	e := r.request(schema.Check, r.task.ID, name)
	e.Actor, e.Role, e.Meta = schema.Baton, "", map[string]string{"result": verdict, "tree": tree}
	if r.unconfined() != nil || r.trusted {
		e.Meta["sandbox"] = "off"
	}
	if err := r.attach(&e, schema.Output, output); err != nil {
		return e, err
	}
	e, err := r.Ledger.Record(e)
	r.output, r.events = r.output+output, append(r.events, schema.Ref(e.Seq))
	if err != nil || result.Fault == "" {
		return e, err
	}
	r.failed = fmt.Sprintf("the check `%s` failed (%s):\n%s", name, result.Fault, tail(result.Output, 1500))
	for _, rule := range r.lib.Rules {
		if slices.Contains(rule.Checks, command) {
			r.failed = r.hit(r.task.ID, rule.Name, "artifact", fmt.Errorf("the rule %s (%s): %s", rule.Name, schema.Line(rule.Text, 200), r.failed)).Error()
		}
	}
	return e, nil
}

// borrow takes a free worktree of those kept for checks, and fills it.
func (r *checkRun) borrow(ctx context.Context) (dir string, release func(), err error) {
	const most = 256
	for i := 1; i <= most; i++ {
		name := "_check-" + strconv.Itoa(i) // no member can have this name
		if release = disk.TryLock(r.home.LockPath(name)); release == nil {
			continue
		}
		tree, err := r.prepare(ctx, name, r.base, r.files, worktree.Job{})
		if err != nil {
			release()
			return "", nil, err
		}
		r.borrowed = tree
		return tree.Root, release, nil
	}
	return "", nil, fmt.Errorf("no lock under %s can be taken", r.Ledger.Dir)
}
