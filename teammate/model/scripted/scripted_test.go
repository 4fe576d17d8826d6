package scripted_test

import (
	"encoding/json"
	"errors"
	"net/http"
	"testing"
	"time"

	"baton/teammate/config"
	"baton/teammate/model"
	"baton/teammate/model/scripted"
)

// open starts a server, and opens a real client on the API at path.
func open(t *testing.T, path, name string, script func(scripted.Request) scripted.Reply) (*model.Client, error) {
	t.Helper()
	server, err := scripted.Serve(script)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { server.Close() })
	var limits config.Limits
	limits.Model.Silence = time.Minute
	return model.Open(t.Context(), config.Model{Name: name, Hosts: []config.Host{{URL: server.URL + path}}}, limits, t.TempDir())
}

func TestAClientFollowsAScriptOverEachAPI(t *testing.T) {
	for _, path := range []string{"", "/v1"} {
		client, err := open(t, path, scripted.Model, func(r scripted.Request) scripted.Reply {
			return r.Steps(scripted.Call("run", "command", "ls"), scripted.Reply{Text: r.Last()})
		})
		if err != nil {
			t.Fatal(err)
		}
		messages := []model.Message{{Role: model.User, Content: "start"}}
		first, err := client.Chat(t.Context(), messages, nil)
		if err != nil || len(first.Calls) != 1 || first.Usage.Output == 0 {
			t.Fatalf("%q: the first reply is %+v, %v", path, first, err)
		}
		call := first.Calls[0]
		var args struct{ Command string }
		if err := json.Unmarshal(call.Args, &args); err != nil || call.Name != "run" || args.Command != "ls" {
			t.Errorf("%q: the call is %s %s, %v", path, call.Name, call.Args, err)
		}
		second, err := client.Chat(t.Context(), append(messages, first.Message, model.Result(call, "a.txt", false)), nil)
		if err != nil || second.Content != "a.txt" {
			t.Errorf("%q: the second reply is %+v, %v", path, second, err)
		}
	}
}

func TestAScriptedErrorReachesTheClient(t *testing.T) {
	for _, path := range []string{"", "/v1"} {
		client, err := open(t, path, scripted.Model, func(scripted.Request) scripted.Reply {
			return scripted.Reply{Status: http.StatusTooManyRequests, Text: "slow down"}
		})
		if err != nil {
			t.Fatal(err)
		}
		if _, err := client.Chat(t.Context(), []model.Message{{Role: model.User, Content: "start"}}, nil); !errors.Is(err, model.ErrRateLimit) {
			t.Errorf("%q: got %v", path, err)
		}
	}
}

func TestTheServerHasNoOtherModel(t *testing.T) {
	if _, err := open(t, "", "other", nil); !errors.Is(err, model.ErrNoModel) {
		t.Errorf("got %v", err)
	}
}

func TestARequestNamesItsTaskAndCountsTurnsFromTheLatestAttempt(t *testing.T) {
	r := scripted.Request{Messages: []scripted.Message{
		{Role: "system", Content: "You are coder-2, the team's coder."},
		{Role: "user", Content: "# Task T1.2: Add fees\nDo task T1.2"},
		{Role: "assistant"},
		{Role: "assistant"},
		{Role: "user", Content: "It was rejected.\nDo task T1.2"},
		{Role: "assistant"},
	}}
	if r.Member() != "coder-2" || r.Task() != "T1.2" || r.Title() != "Add fees" || r.Turn() != 1 || r.Reviewing() {
		t.Errorf("got %q, %q, %q, turn %d, reviewing %v", r.Member(), r.Task(), r.Title(), r.Turn(), r.Reviewing())
	}
}
