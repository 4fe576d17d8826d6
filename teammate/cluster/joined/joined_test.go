package joined

import (
	"context"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"baton/schema"
	"baton/teammate"
	"baton/teammate/cluster/remote"
	"baton/teammate/config"
	"baton/teammate/workspace"
	"baton/testdata/tools/fixture"
)

func TestMain(m *testing.M) { fixture.Main(m) }

func openIn(t *testing.T, root string) *directory {
	t.Helper()
	t.Chdir(root)
	d, err := openDirectory()
	if err != nil {
		t.Fatal(err)
	}
	return d
}

func TestADirectoryServesOneMachineAndKeepsItsSecret(t *testing.T) {
	root := t.TempDir()
	first := openIn(t, root)
	if _, err := openDirectory(); schema.Code(err) != schema.CodeAlreadyRunning {
		t.Errorf("a second machine got %v", err)
	}
	first.close()
	second := openIn(t, root)
	defer second.close()
	if second.secret != first.secret || second.secret == "" {
		t.Error("the secret was not kept")
	}

	r := fixture.New(t, "")
	t.Chdir(r.Root)
	_, err := openDirectory()
	r.Refused(err, schema.BadInput)
}

func TestOptionsAreCompletedFromTheAddress(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("no machine can join")
	}
	address, err := remote.ParseAddress("nats://Box:password@127.0.0.1:1")
	if err != nil {
		t.Fatal(err)
	}
	o, err := complete(Options{Roles: []string{"Reviewer, coder", "coder"}}, address)
	if err != nil || o.Name != "box" || !slices.Equal(o.Roles, []string{schema.Coder, schema.Reviewer}) {
		t.Errorf("got %+v, %v", o, err)
	}
	for _, bad := range []Options{{Name: "a.b"}, {Actions: "guess"}} {
		if _, err := complete(bad, address); schema.Code(err) != schema.BadInput {
			t.Errorf("%+v: got %v, want a refusal", bad, err)
		}
	}
}

func TestAnOrderIsValidatedBeforeGitSeesIt(t *testing.T) {
	s := &store{dir: &directory{root: t.TempDir()}}
	id := strings.Repeat("a", 40)
	if err := s.validate(workspace.RemoteOrder{Commit: id, Tree: id, Refs: map[string]string{"refs/tags/v1": id}}); err != nil {
		t.Error(err)
	}
	for _, bad := range []workspace.RemoteOrder{
		{Commit: "--all", Tree: id},
		{Commit: id, Tree: id, Refs: map[string]string{"HEAD": id}},
		{Commit: id, Tree: id, Refs: map[string]string{"refs/tags/a\nb": id}},
		{Commit: id, Tree: id, Refs: map[string]string{"refs/tags/v1": "main"}},
		{Commit: id, Tree: id, Needs: []string{"local.cfg"}},
	} {
		if s.validate(bad) == nil {
			t.Errorf("%+v was accepted", bad)
		}
	}
}

// configOnly is a hub's coordinator that answers only Config.
type configOnly struct {
	teammate.Coordinator
	config teammate.WorkerConfig
}

func (c configOnly) Config(context.Context) (teammate.WorkerConfig, error) { return c.config, nil }

func TestTheHubSetsLimitsAndGrantsNothing(t *testing.T) {
	d := openIn(t, t.TempDir())
	defer d.close()
	fromHub := teammate.WorkerConfig{Search: "http://127.0.0.1:9", Fetch: []string{"private"}, Servers: map[string]config.Server{"theirs": {}}}
	fromHub.Model.Name = "theirs"
	fromHub.Shell.Time = time.Minute
	fromHub.Shell.Offline = true
	fromHub.Shell.Read = []string{"/theirs"}
	c := &coordinator{Coordinator: configOnly{config: fromHub}, store: &store{dir: d}}
	got, err := c.Config(t.Context())
	if err != nil || got.Model.Name != "theirs" || got.Shell.Time != time.Minute || !got.Shell.Offline {
		t.Errorf("the hub's model or limits were lost: %+v, %v", got, err)
	}
	if got.Search != "" || len(got.Fetch)+len(got.Servers) > 0 || slices.Contains(got.Shell.Read, "/theirs") {
		t.Errorf("the hub granted something: %+v", got)
	}
}
