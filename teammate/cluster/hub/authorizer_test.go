package hub

import (
	"encoding/json"
	"strings"
	"testing"

	"baton/schema"
	"baton/teammate"
	"baton/teammate/cluster/remote"
	"baton/teammate/config"
	"baton/teammate/tasks"
	"baton/teammate/workspace"
	"baton/testdata/tools/fixture"
)

func TestMain(m *testing.M) { fixture.Main(m) }

// A caller makes one member's calls as they come from its machine, with no server between.
type caller struct {
	*fixture.Repo
	service *tasks.Service
	worker  *remoteWorker
	attempt int
}

func newCaller(t *testing.T, settings string) *caller {
	r := fixture.New(t, "- [ ] T1 One\n- [ ] T2 Two\n", ".baton/team.yaml", "settle: 0s\n"+settings)
	s := tasks.New(r.Ledger)
	w, err := newRemoteWorker(t.Context(), s, tasks.LaunchConfig{Teammate: config.Teammate{Name: "coder-1@box", Role: schema.Coder}})
	r.Check(err)
	t.Cleanup(func() { w.leave("the test has ended") })
	return &caller{Repo: r, service: s, worker: w}
}

// call returns a call's result, and the code of its refusal.
func (c *caller) call(method string, args ...any) (result json.RawMessage, code string) {
	c.Helper()
	req := remote.Request{Method: method}
	for _, arg := range args {
		raw, err := json.Marshal(arg)
		c.Check(err)
		req.Args = append(req.Args, raw)
	}
	data, err := c.worker.serve(c.Context(), c.attempt, req)
	if err != nil {
		data = remote.Failed(err)
	}
	var response struct {
		Result json.RawMessage
		Error  *struct{ Refusal *schema.Refusal }
	}
	c.Check(json.Unmarshal(data, &response))
	if response.Error == nil {
		return response.Result, ""
	}
	if response.Error.Refusal == nil {
		c.Fatalf("%s failed: %s", method, data)
	}
	return nil, response.Error.Refusal.Code
}

func (c *caller) gets(want, method string, args ...any) json.RawMessage {
	c.Helper()
	result, code := c.call(method, args...)
	if code != want {
		c.Fatalf("%s: got the code %q, want %q", method, code, want)
	}
	return result
}

func (c *caller) take() {
	c.Helper()
	var taken teammate.Assignment
	c.Check(json.Unmarshal(c.gets("", "Take", teammate.WorkTask, "model"), &taken))
	c.attempt = taken.AttemptID()
}

func TestAMemberIsHeldToItsRoleAndItsTask(t *testing.T) {
	c := newCaller(t, "")
	c.gets(schema.CodeNoTool, "Take", teammate.WorkReview, "model")
	c.gets(schema.CodeStale, "Release", "T1", "not taken")
	c.take()
	c.gets(schema.BadInput, "Files")
	c.gets(schema.BadInput, "Submit", "T1", teammate.Submission{Files: []string{"tasks.md"}})
	c.gets(schema.BadInput, "Submit", "T1", teammate.Submission{Commit: "HEAD"})
	c.gets(schema.BadInput, "RecordTurn", teammate.Turn{Tokens: -5})
	c.gets(schema.BadInput, "Announce", teammate.Idle)
	c.gets(schema.CodeNotOwner, "Block", "T2", "not its task")
	c.gets(schema.CodeUserOnly, "Cancel", "T2", "not its task")

	earlier := c.attempt
	c.gets("", "Requeue", "again")
	c.take()
	c.attempt = earlier
	c.gets(schema.CodeStale, "Prepare")
	c.gets(schema.CodeStale, "Release", "T1", "late")
	c.worker.leave("it left")
	c.gets(schema.CodeStale, "Config")
}

func TestAMemberIsNotToldTheHubsPathsOrSettings(t *testing.T) {
	c := newCaller(t, "search: http://127.0.0.1:9/private\n")
	c.take()
	for _, method := range []string{"Config", "Prepare"} {
		if got := string(c.gets("", method)); strings.Contains(got, c.Root) || strings.Contains(got, "127.0.0.1:9") {
			t.Errorf("%s returned %s", method, got)
		}
	}
}

func TestAMachinesFaultRequeuesItsTaskAndPausesNobody(t *testing.T) {
	c := newCaller(t, "")
	c.take()
	c.gets("", "Pause", "its disk is full")
	if task := c.Task("T1"); task.State != schema.Pending || task.Attempts != 0 || len(c.Events(schema.Pause)) > 0 {
		t.Errorf("T1 is %s after %d attempts, and the pause is %q", task.State, task.Attempts, c.Board().Pause.Why)
	}
}

func TestLeavingKeepsTheWorkThatWasSent(t *testing.T) {
	c := newCaller(t, "")
	files := workspace.Files{Tree: c.Sh("export GIT_INDEX_FILE=.git/other; git read-tree HEAD; echo draft > a.txt; git add a.txt; rm a.txt; git write-tree")}
	unpack := func() error { return nil }
	c.Refused(c.worker.saveSnapshot(c.service, workspace.Job{Task: "T1"}, files, unpack), schema.CodeStale)
	c.take()
	c.gets("", "Prepare")
	c.Refused(c.worker.saveSnapshot(c.service, workspace.Job{Task: "T2"}, files, unpack), schema.CodeStale)
	c.Check(c.worker.saveSnapshot(c.service, c.worker.order.Load().Job, files, unpack))
	c.worker.leave("its lease ran out")
	task := c.Task("T1")
	if got := c.Sh("git show " + schema.Find(task.Work, schema.Commit).Hash + ":a.txt"); got != "draft" || task.Held() {
		t.Errorf("T1 is %s, with the work %q", task.State, got)
	}
}

func TestATaskThatNeedsAGitFilterGoesBackToTheHub(t *testing.T) {
	c := newCaller(t, "")
	c.take()
	c.Write(".gitattributes", "*.bin filter=lfs\n", "a.bin", "x")
	c.Sh("git add .gitattributes a.bin && git commit -qm filter")
	c.gets(schema.CodeNotOwner, "Prepare")
	if task := c.Task("T1"); task.State != schema.Pending || task.Attempts != 0 {
		t.Errorf("T1 is %s after %d attempts", task.State, task.Attempts)
	}
}
