//go:build unix

package mcpserver

import (
	"context"
	"encoding/json"
	"errors"
	"net"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"baton/cmd/baton/internal/output"
	"baton/schema"
	"baton/teammate"
	"baton/teammate/tasks"

	"baton/testdata/tools/fixture"
)

func TestMain(m *testing.M) { fixture.Main(m) }

type args = map[string]any

type client struct {
	*fixture.Repo
	session *mcp.ClientSession
}

// connect serves a member's attempt to a client in memory.
func connect(r *fixture.Repo, name string) client {
	s := tasks.New(r.Ledger)
	actor := s.Actor(name, teammate.Client)
	leave, err := s.Join(r.Context(), actor)
	r.Check(err)
	near, far := net.Pipe()
	served := make(chan error, 1)
	go func() { served <- Serve(r.Context(), s.NewAttempt(actor), far) }()
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(r.Context(), &mcp.IOTransport{Reader: near, Writer: near}, nil)
	r.Check(err)
	r.Cleanup(func() {
		r.Check(<-served)
		leave()
	})
	return client{r, session}
}

func (c client) try(name string, arguments args) (text string, refused bool) {
	c.Helper()
	result, err := c.session.CallTool(c.Context(), &mcp.CallToolParams{Name: name, Arguments: arguments})
	c.Check(err)
	return result.Content[0].(*mcp.TextContent).Text, result.IsError
}

func (c client) call(name string, arguments args) (result output.Assignment) {
	c.Helper()
	text, refused := c.try(name, arguments)
	if refused {
		c.Fatalf("%s: %s", name, text)
	}
	c.Check(json.Unmarshal([]byte(text), &result))
	return result
}

func (c client) review(id string) output.Assignment {
	c.Helper()
	c.call("claim", args{})
	if diff, _ := c.try("show", args{"id": id, "page": 1}); !strings.Contains(diff, "+made") {
		c.Fatalf("the diff is %q", diff)
	}
	return c.call("approve", args{"id": id, "evidence": []string{"made.txt:1 has the word"}})
}

func submitted(t *testing.T, tasks string) *fixture.Repo {
	r := fixture.New(t, tasks)
	author := connect(r, "coder-1")
	r.Write(filepath.Join(author.call("claim", args{}).Worktree, "made.txt"), "made\n")
	if got := author.call("submit", args{"id": "T1", "summary": "Made it."}).State; got != schema.Review {
		t.Fatalf("T1 is %s", got)
	}
	return r
}

func TestEachRoleIsOfferedItsOwnTools(t *testing.T) {
	r := fixture.New(t, "- [ ] One\n")
	for member, want := range map[string]string{
		"coder-1":    "block claim handoff inbox list release send show submit why",
		"reviewer-1": "approve block claim inbox list reject release send show why",
		"ada":        "add approve block claim handoff inbox list reject release send show submit why",
	} {
		var names []string
		for offered, err := range connect(r, member).session.Tools(t.Context(), nil) {
			r.Check(err)
			names = append(names, offered.Name)
		}
		slices.Sort(names)
		if got := strings.Join(names, " "); got != want {
			t.Errorf("%s has %s, want %s", member, got, want)
		}
	}
}

func TestEveryPublishedPropertyHasOneType(t *testing.T) {
	c := connect(fixture.New(t, "- [ ] One\n"), "ada")
	for range 2 { // listing changes nothing
		for offered, err := range c.session.Tools(t.Context(), nil) {
			c.Check(err)
			data, err := json.Marshal(offered.InputSchema)
			c.Check(err)
			var shape struct {
				Properties map[string]struct{ Type string }
			}
			c.Check(json.Unmarshal(data, &shape))
			if regexp.MustCompile("additionalProperties|null").Match(data) {
				t.Errorf("%s has the schema %s", offered.Name, data)
			}
			for name, property := range shape.Properties {
				if property.Type == "" {
					t.Errorf("%s's %s has no type", offered.Name, name)
				}
			}
		}
	}
	if id := c.call("add", args{"title": "More", "accept": []string{"made"}, "after": nil}).ID; id != "T2" {
		t.Errorf("add returned %q", id)
	}
}

func TestApprovedWorkLands(t *testing.T) {
	r := submitted(t, "- [ ] Make a file\n")
	connect(r, "reviewer-1").review("T1")
	if got := r.Task("T1").State; got != schema.Completed || r.Sh("git show main:made.txt") != "made" {
		t.Errorf("T1 is %s", got)
	}
}

func TestVerdictsAreHiddenDuringReview(t *testing.T) {
	r := submitted(t, "- [ ] Make a file\n  - review: 2\n")
	connect(r, "reviewer-1").review("T1")
	second := connect(r, "reviewer-2")
	if shown := second.call("show", args{"id": "T1"}); len(shown.Approvals) > 0 || len(r.Task("T1").Approvals) != 1 {
		t.Errorf("shown: %v; recorded: %v", shown.Approvals, r.Task("T1").Approvals)
	}
	if text, refused := second.try("why", args{"id": "T1"}); !refused {
		t.Errorf("why answered: %s", text)
	}
	if shown := second.review("T1"); len(shown.Approvals) != 2 {
		t.Errorf("after the review: %v", shown.Approvals)
	}
}

func TestALongCallOutlivesItsClientAndRunsOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		calls := &longCalls{session: t.Context()}
		runs := 0
		check := func(ctx context.Context) (any, error) {
			runs++
			time.Sleep(time.Minute)
			return "passed", ctx.Err()
		}
		impatient, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		if _, err := calls.run(impatient, "submit T1", check); !errors.Is(err, context.DeadlineExceeded) {
			t.Fatalf("the first call gave %v", err)
		}
		if got, err := calls.run(t.Context(), "submit T1", check); got != "passed" || err != nil || runs != 1 {
			t.Errorf("the second call gave %v, %v, after %d runs", got, err, runs)
		}
		calls.all.Wait()
	})
}
