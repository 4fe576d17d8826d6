package scheduler_test

import (
	"context"
	"slices"
	"testing"
	"time"

	"baton/ledger/disk"
	"baton/schema"
	"baton/teammate"
	"baton/teammate/scheduler"
	"baton/teammate/tasks"
	"baton/testdata/tools/fixture"
)

func TestMain(m *testing.M) { fixture.Main(m) }

type team struct {
	*fixture.Repo
	*tasks.Service
}

func newTeam(t *testing.T, file, settings string) team {
	r := fixture.New(t, file, ".baton/team.yaml", settings)
	return team{r, tasks.New(r.Ledger)}
}

// next returns the id of the task that a member would take, or "".
func (tm team) next(name string, lone bool) (id string, wait time.Duration) {
	s := scheduler.Scheduler{Team: tm.Team.Team, Members: tm.Members, Placement: tm.Placement, Actor: tm.Actor(name, teammate.Worker), Lone: lone}
	task, wait := s.Next(tm.Context(), tm.Board(), false)
	if task == nil {
		return "", wait
	}
	return task.ID, wait
}

func (tm team) takes(name string, lone bool, want string) {
	tm.Helper()
	if got, _ := tm.next(name, lone); got != want {
		tm.Errorf("%s takes %q, want %q", name, got, want)
	}
}

const settled = "settle: 0s\n"

func TestATeamTakesTheLongestChainFirst(t *testing.T) {
	tm := newTeam(t, "- [ ] T1 Alone\n- [ ] T2 Head\n- [ ] T3 Tail\n  - after: T2\n", settled)
	_, err := tm.Repo.Ledger.Record(t.Context(), schema.NewStart(schema.StartRecord{Branch: "main", Order: schema.OrderAny}).By(schema.Member{Name: schema.Human}))
	tm.Check(err)
	tm.takes("coder-1", false, "T2")
	tm.takes("coder-1", true, "T1")
	tm.takes("reviewer-1", false, "")
}

func TestATaskForOneMemberGoesToNoOther(t *testing.T) {
	tm := newTeam(t, "- [ ] T1 One\n  - for: coder-2\n", settled)
	tm.takes("coder-1", false, "")
	tm.takes("coder-2", false, "T1")
}

func TestAModelWaitsForAnEditToSettle(t *testing.T) {
	tm := newTeam(t, "- [ ] T1 One\n", "settle: 1h\n")
	tm.Sh("sed 's/One/One more/' tasks.md > new && mv new tasks.md")
	tm.Check(tm.Repo.Ledger.Sync(t.Context()))
	if id, wait := tm.next("coder-1", false); id != "" || wait <= 0 {
		t.Errorf("got %q and a wait of %s, want only a wait", id, wait)
	}
}

func TestAHubThatDelegatesKeepsOnlyWhatMachinesCannotDo(t *testing.T) {
	tm := newTeam(t, "- [ ] T1 One\n", settled)
	resume, err := scheduler.Delegate(tm.Repo.Ledger)
	tm.Check(err)
	defer resume()
	tm.takes("coder-1", false, "")
	tm.takes("coder-1@box", false, "T1")

	tm.Write(".gitattributes", "*.bin filter=lfs\n", "a.bin", "x")
	tm.Sh("git add .gitattributes a.bin && git commit -qm filter")
	tm.takes("coder-1", false, "T1")
	tm.takes("coder-1@box", false, "")
}

func TestPlacementIsTheSameAfterAnInterrupt(t *testing.T) {
	tm := newTeam(t, "- [ ] T1 One\n", settled)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	task := *tm.Repo.Task("T1")
	task.Work = []schema.Artifact{{Kind: schema.Commit, Hash: tm.Sh("git rev-parse HEAD")}}
	if why := tm.Placement(ctx, tm.Board()).HubOnly(ctx, &task); why != "" {
		t.Errorf("an ordinary task stays on the hub, since %s", why)
	}
	tm.Write(".gitattributes", "*.bin filter=lfs\n", "a.bin", "x")
	tm.Sh("git add .gitattributes a.bin && git commit -qm filter")
	if got, want := tm.Placement(ctx, tm.Board()).OfBranch(), tm.Placement(t.Context(), tm.Board()).OfBranch(); got != want || got == "" {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAMemberIsDeadIfItsProcessEndsUnannounced(t *testing.T) {
	tm := newTeam(t, "- [ ] T1 One\n", settled)
	is := func(want teammate.Activity) {
		t.Helper()
		all := tm.Members.Presences(tm.Board())
		if got := all[slices.IndexFunc(all, func(p scheduler.Presence) bool { return p.Name == "coder-1" })].State; got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
	is(teammate.Away)
	unlock, err := disk.LockWithin(time.Second, tm.Members.LiveLock("coder-1"), false)
	tm.Check(err)
	tm.Members.Announce("coder-1", teammate.Idle, 1)
	is(teammate.Idle)
	unlock()
	is(teammate.Dead)
}
