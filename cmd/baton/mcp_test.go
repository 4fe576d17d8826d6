//go:build unix

package main

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

func TestALongSubmitReportsProgressAndOutlivesItsCall(t *testing.T) {
	skipMediumIfShort(t)
	p := parallel(t, "")
	gate := p.gate()
	p.Baton("add", "Slow", "--check", "test -e made.txt && until test -e "+gate+"; do sleep 0.1; done")
	var reports atomic.Int32
	client := mcp.NewClient(&mcp.Implementation{Name: "test"}, &mcp.ClientOptions{
		ProgressNotificationHandler: func(_ context.Context, r *mcp.ProgressNotificationClientRequest) {
			if r.Params.ProgressToken == "mine" && r.Params.Progress > 0 {
				reports.Add(1)
			}
		},
	})
	connection, err := client.Connect(t.Context(), &mcp.CommandTransport{Command: p.Command("baton", "mcp", "--as", "guest")}, nil)
	p.Must(err)
	defer connection.Close()
	author := session{connection, p}
	var claimed struct{ Worktree string }
	p.Must(json.NewDecoder(strings.NewReader(author.call("claim", "wait", 30))).Decode(&claimed))
	p.Must(os.WriteFile(claimed.Worktree+"/made.txt", []byte("x\n"), 0o644))

	submit := func(ctx context.Context, summary string) <-chan error {
		params := &mcp.CallToolParams{Meta: mcp.Meta{"progressToken": "mine"}, Name: "submit", Arguments: jsonObject{"id": "T1", "summary": summary}}
		ended := make(chan error, 1)
		go func() {
			_, err := author.CallTool(ctx, params)
			ended <- err
		}()
		before := reports.Load()
		p.Eventually("progress is reported", func() bool { return reports.Load() > before })
		return ended
	}
	impatient, giveUp := context.WithCancel(t.Context())
	first := submit(impatient, "The first call.")
	giveUp()
	p.Equal(errors.Is(<-first, context.Canceled), true)
	second := submit(t.Context(), "The second call.")
	p.Must(os.WriteFile(gate, nil, 0o644))
	p.Must(<-second)
	p.Equal(p.Task("T1").Summary, "The first call.")
}

func TestInitGivesAnAgentTimeForTheChecks(t *testing.T) {
	p := parallel(t, one)
	for _, agent := range []string{"codex", "gemini", "qwen"} {
		p.Baton("init", "--agent", agent)
	}
	p.Holds(p.Read(".codex/config.toml"), "tool_timeout_sec = 3600\n")
	p.Holds(p.Read(".gemini/settings.json"), `"timeout": 3600000`)
	p.Holds(p.Read(".qwen/settings.json"), `"timeout": 3600000`)
}
