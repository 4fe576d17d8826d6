package teammate

import (
	"cmp"
	"context"
	"errors"
	"os"
	"slices"
	"strings"
	"time"

	"baton/ledger"
	"baton/schema"
	"baton/teammate/internal/worktree"
)

// Want says what to claim.
type Want struct {
	ID       string // "" for the next ready task
	Review   bool   // a review, not work
	Worktree bool   // prepare the member's worktree for it
}

// Assignment is a claimed task, and what is needed to do it.
type Assignment struct {
	*schema.Task
	Brief    string `json:"brief"`
	Worktree string `json:"worktree,omitempty"`
}

var errUnsaved = errors.New("the last author's work has to be saved first")

// Claim takes a task, to do or to review.
func (s *Seat) Claim(ctx context.Context, want Want) (a Assignment, err error) {
	if !s.live && os.Getenv("BATON_AS") == "" && s.alive(s.Name) {
		return a, s.nameTaken()
	}
	if want.Worktree && s.Ledger.Repo == nil {
		return a, schema.Refuse(schema.BadInput, "run git init, or work in place and submit with --artifact", "there are no worktrees outside a git repository")
	}
	saved, again := map[string]bool{}, true
	for {
		var seq int
		err = s.write(ctx, func(tx *ledger.Tx) (err error) {
			a, err = s.claim(tx, want, saved)
			seq = tx.Board.Seq
			return err
		})
		if errors.Is(err, errUnsaved) {
			if saved[a.ID], err = true, s.salvage(a.Author()); err == nil {
				continue
			}
		}
		// What the write went on to release or land may be what was missing.
		if b, _ := s.Ledger.Board(); schema.Code(err) == "" || s.worker || !again || b == nil || b.Seq == seq {
			break
		}
		again = false
	}
	if err != nil {
		return Assignment{}, err
	}
	s.mu.Lock()
	s.trail.task = a.ID
	s.mu.Unlock()
	if want.Worktree {
		a.Worktree, err = s.furnish(ctx, &a)
	}
	if err == nil && a.State == schema.Review && !s.worker {
		a.Brief += s.reviewBrief(a.Task, false)
	}
	return a, err
}

func (s *Seat) claim(tx *ledger.Tx, want Want, saved map[string]bool) (a Assignment, err error) {
	b := tx.Board
	if a.Task, err = s.choose(b, want); err != nil {
		return a, err
	}
	a.Brief = s.brief(b, a.Task, tx.Context(a.ID))
	if a.Held() && a.Owner == s.Name && (want.Worktree || s.live) {
		return a, nil // as after a handoff
	}
	e := s.request(schema.Claim, a.ID, "")
	e.Live, e.Meta = s.live, s.meta
	switch {
	case a.State == schema.Review && (want.Review || s.live):
		e.Artifacts = []schema.Artifact{{Kind: schema.Submission, Hash: schema.Digest(a.Artifacts)}}
	case want.Review || a.State == schema.Review:
		remedy := map[bool]string{true: "leave out --review", false: "add --review to review it"}[want.Review]
		return a, tx.Refuse(e, schema.Refuse("wrong_state", remedy, "%s is %s", a.ID, a.State))
	default:
		if b.Ready(a.Task) && !saved[a.ID] && s.treeFor(a.Task) != nil {
			return a, errUnsaved
		}
		if first := s.firstInLine(b, a.Task); first == a.Owner && first != "" && a.State == schema.Rejected {
			return a, tx.Refuse(e, schema.Refuse("claimed", "pick another task", "%s goes back to its author %s first", a.ID, first))
		}
		brief, err := tx.Put(schema.Brief, []byte(a.Brief))
		if err != nil {
			return a, err
		}
		e.Artifacts = []schema.Artifact{brief}
		if err := s.addBase(b, &e, want.Worktree); err != nil {
			return a, err
		}
	}
	_, err = tx.Do(e)
	a.Task = tx.Board.Task(a.ID)
	return a, err
}

// addBase adds to a claim the branch and the commit that the work starts from.
func (s *Seat) addBase(b *schema.Board, e *schema.Event, needed bool) error {
	if s.Ledger.Repo == nil {
		return nil
	}
	branch, tip, err := s.target(b.Into, true)
	if err != nil && !needed {
		return nil //nolint:nilerr // files can be submitted without a commit to start from
	} else if err != nil {
		return err
	}
	e.Branch, e.Artifacts = branch, append(e.Artifacts, schema.Artifact{Kind: schema.Base, Hash: tip})
	return s.Ledger.Repo.Pin(tip)
}

// target returns the branch that work lands on, and its tip. One that was asked
// for and does not exist starts at HEAD.
func (s *Seat) target(into string, create bool) (branch, tip string, err error) {
	repo := s.Ledger.Repo
	if branch = cmp.Or(into, s.team.Into, repo.Branch()); branch == "" {
		return "", "", schema.Refuse(schema.BadInput, "check out a branch, or name one with --into", "HEAD is detached, so there is no branch to land on")
	}
	if tip = repo.Tip(branch); tip != "" {
		return branch, tip, nil
	}
	if _, err := repo.Run("check-ref-format", "refs/heads/"+branch); err != nil || strings.HasPrefix(branch, "-") {
		return "", "", schema.Refuse(schema.BadInput, "see git check-ref-format", "%q cannot be a branch's name", branch)
	}
	if tip = repo.Resolve("HEAD"); tip == "" {
		return "", "", schema.Refuse(schema.BadInput, `make one: git add -A && git commit -m "Start"`, "this repository has no commit yet")
	}
	if create {
		_, err = repo.Run("update-ref", "refs/heads/"+branch, tip, "")
	}
	return branch, tip, err
}

// choose returns the task that a claim is for.
func (s *Seat) choose(b *schema.Board, want Want) (*schema.Task, error) {
	mine := slices.IndexFunc(b.Tasks, func(t *schema.Task) bool {
		return t.Held() && t.Owner == s.Name && (s.live || want.Worktree && s.treeFor(t) != nil)
	})
	switch {
	case mine >= 0 && s.live && (want.ID == "" || b.Task(want.ID) == b.Tasks[mine]):
		return b.Tasks[mine], nil
	case mine >= 0 && want.Worktree && b.Task(want.ID) != b.Tasks[mine]:
		return nil, schema.Refuse("busy", "submit or release that first", "%s's worktree is in use for %s", s.Name, b.Tasks[mine].ID)
	case want.ID != "":
		return b.Lookup(want.ID)
	}
	if t, _ := s.next(b, want.Review); t != nil {
		return t, nil
	}
	remedy := "baton list says what each task waits for"
	if cycles := b.Cycles(); len(cycles) > 0 {
		remedy = "break the cycle " + cycles[b.Tasks[slices.IndexFunc(b.Tasks, func(t *schema.Task) bool { return cycles[t.ID] != "" })].ID]
	}
	return nil, schema.Refuse(schema.NothingReady, remedy, "nothing is ready for %s", s.Name)
}

// next returns the task that the member should take now. If there is none, it
// may say how long until one has settled.
func (s *Seat) next(b *schema.Board, review bool) (_ *schema.Task, wait time.Duration) {
	for _, t := range b.Queue(s.member(), review) {
		if left := s.team.Settle - time.Since(t.Edited); s.live && left > 0 && left <= s.team.Settle {
			wait = min(cmp.Or(wait, left), left)
		} else if review || s.firstInLine(b, t) == "" && (len(t.Authors) > 0 || !s.seeingThrough(b)) {
			return t, 0
		}
	}
	return nil, wait
}

// seeingThrough reports whether a lone author has a task in review that can still move.
func (s *Seat) seeingThrough(b *schema.Board) bool {
	return s.lone && slices.ContainsFunc(b.Tasks, func(t *schema.Task) bool {
		return t.State == schema.Review && t.Author() == s.Name && t.Notice == "" && t.Awaiting == "" &&
			(t.Owner == "" || t.Live) && !slices.Contains(b.Missing(t), schema.Human)
	})
}

// firstInLine returns the idle teammate, other than this one, that t should go
// to: its author after a rejection, else whoever last worked on its files.
func (s *Seat) firstInLine(b *schema.Board, t *schema.Task) string {
	name := t.Owner
	if t.State != schema.Rejected {
		name = ""
		var latest time.Time
		for i := 0; s.worker && len(t.Files) > 0 && i < len(b.Tasks); i++ {
			touched := func(path string) bool { return schema.Match(t.Files, path) }
			if u := b.Tasks[i]; u.Since.After(latest) && slices.ContainsFunc(schema.Find(u.Artifacts, schema.Commit).Paths, touched) {
				name, latest = u.Author(), u.Since
			}
		}
	}
	if name == "" || name == s.Name || !b.Fits(t, schema.Member{Name: name, Role: s.roleOf(name)}) {
		return ""
	}
	// Only a teammate's own loop has seen an event; an agent over MCP may never ask.
	last := s.beatOf(name)
	if last.State == down || last.Seen == 0 || !s.alive(name) || slices.ContainsFunc(b.Tasks, func(u *schema.Task) bool { return u.Held() && u.Owner == name }) {
		return ""
	}
	return name
}

// furnish prepares the member's worktree for a claimed task.
func (s *Seat) furnish(ctx context.Context, a *Assignment) (string, error) {
	repo := s.Ledger.Repo
	if tree := s.treeFor(a.Task); tree != nil && a.State == schema.InProgress {
		return tree.Root, nil
	}
	_, tip, err := s.target(a.Branch, false)
	if err != nil {
		return "", err
	}
	if a.State == schema.Review {
		change := schema.Find(a.Artifacts, schema.Commit)
		dir, err := s.checkout(ctx, cmp.Or(change.Base, a.Base, tip), change.Hash, worktree.Job{})
		if err == nil {
			err = s.writeFiles(dir, a.Artifacts)
		}
		return dir, err
	}
	files := ""
	if work := schema.Find(a.Work, schema.Commit); work.Hash != "" && a.Exec == "" { // a command starts afresh
		var conflicts []string
		if files, conflicts, err = repo.Apply(work.Base, work.Hash, tip); err != nil {
			return "", err
		}
		a.Brief += "\n## Work so far\nEarlier work on this task is already in your files: " + strings.Join(work.Paths, ", ") + "\n"
		if len(conflicts) > 0 {
			a.Brief += "It conflicts with what has landed since. Resolve the conflict marks in: " + strings.Join(conflicts, ", ") + "\n"
		}
	}
	if err := repo.Pin(tip); err != nil {
		return "", err
	}
	return s.checkout(ctx, tip, files, worktree.Job{Task: a.ID, Claim: a.Claimed, Base: tip})
}
