package tasks

import (
	"path/filepath"
	"testing"
	"time"

	"baton/schema"
	"baton/teammate"
	"baton/teammate/config"
	"baton/testdata/tools/fixture"
)

func TestMain(m *testing.M) { fixture.Main(m) }

// A team is a repository and its service.
type team struct {
	*fixture.Repo
	service *Service
}

func newTeam(t *testing.T, tasks string, files ...string) team {
	t.Parallel()
	r := fixture.New(t, tasks, append([]string{".baton/team.yaml", "settle: 0s\n"}, files...)...)
	return team{Repo: r, service: New(r.Ledger)}
}

func (t team) actor(name string) teammate.Actor { return t.service.Actor(name, teammate.Command) }

func (t team) is(id string, want schema.State) {
	t.Helper()
	if got := t.Task(id).State; got != want {
		t.Fatalf("%s is %s, want %s", id, got, want)
	}
}

// write has ada claim a task by hand, and write files in its worktree, each a path and then its content.
func (t team) write(id string, files ...string) {
	t.Helper()
	a, err := t.service.Claim(t.Context(), t.actor("ada"), teammate.ClaimRequest{ID: id, Worktree: true})
	t.Check(err)
	for i := 0; i < len(files); i += 2 {
		t.Write(filepath.Join(a.Worktree, files[i]), files[i+1])
	}
}

func (t team) submit(name, id string) error {
	_, err := t.service.Submit(t.Context(), t.actor(name), id, teammate.Submission{Summary: "Done."})
	return err
}

func (t team) approve(name string) error {
	_, err := t.service.Approve(t.Context(), t.actor(name), "T1", []string{"I have read the change"})
	return err
}

// coordinator joins as a teammate in a role.
func (t team) coordinator(role string) *Coordinator {
	t.Helper()
	launch := LaunchConfig{Teammate: config.Teammate{Name: role + "-1", Role: role}}
	c, leave, err := t.service.Coordinate(t.Context(), launch, t.Ledger.Watch(t.Context(), 50*time.Millisecond))
	t.Check(err)
	t.Cleanup(leave)
	return c
}

// take has a teammate begin its next attempt, and returns that with its worktree.
func (t team) take(c *Coordinator) (_ teammate.Attempt, worktree string) {
	t.Helper()
	kind, err := c.Next(t.Context(), time.Time{})
	t.Check(err)
	a, err := c.Take(t.Context(), kind, "model")
	t.Check(err)
	attempt := c.Attempt(a.AttemptID())
	prepared, err := attempt.Prepare(t.Context())
	t.Check(err)
	return attempt, prepared.Dir
}
