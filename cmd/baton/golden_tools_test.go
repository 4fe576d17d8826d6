//go:build unix

package main

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"baton/teammate/config"
	"baton/teammate/model/scripted"
)

// addTool adds a tool, and the arguments in its JSON schema.
func (f facts) addTool(p *project, tool string, schema any) {
	var input struct {
		Properties map[string]struct{ Type any }
		Required   []string
	}
	data, err := json.Marshal(schema)
	p.Must(err)
	p.Must(json.Unmarshal(data, &input))
	f.add("%s is offered", tool)
	for _, name := range input.Required {
		f.add("%s requires %s", tool, name)
	}
	for name, property := range input.Properties {
		f.add("%s takes %s", tool, name)
		kinds, ok := property.Type.([]any)
		if !ok {
			kinds = []any{property.Type}
		}
		for _, kind := range kinds {
			if kind != nil && kind != "null" {
				f.add("%s takes %s as %v", tool, name, kind)
			}
		}
	}
}

// everyTool returns settings in which the role handy has every tool. They end inside team.yaml.
func everyTool() string {
	return "-- .baton/roles/handy.md --\n---\ntools: [" + strings.Join(config.Tools, ", ") + "]\n---\nYou do all.\n" +
		"-- .baton/skills/style/SKILL.md --\n---\ndescription: How to write.\n---\nPlainly.\n" +
		"-- .baton/team.yaml --\nsearch: http://127.0.0.1:1\n"
}

func TestGoldenModelTools(t *testing.T) {
	p := parallel(t, "- [ ] Write much\n  - role: handy\n  - review: handy\n"+everyTool())
	p.scriptLead(tourLead, func(r scripted.Request) scripted.Reply {
		return r.Steps(write("long.txt", strings.Repeat("A change of several pages brings read_diff.\n", 1000)), done)
	})
	p.Sh("baton run; baton plan 'Add export'; baton plan --flow 'Script it'")
	found := facts{}
	for _, r := range p.Asked() {
		var body struct {
			Tools []struct {
				Function struct {
					Name       string
					Parameters any
				}
			}
		}
		p.Must(json.Unmarshal([]byte(r.Body), &body))
		for _, tool := range body.Tools {
			found.addTool(p, callerOf(r)+"'s "+tool.Function.Name, tool.Function.Parameters)
		}
	}
	found.matchGolden(t, "model-tools.txt")
	for _, name := range config.Tools {
		p.Holds(found.String(), "'s "+name+" is offered")
	}
}

func callerOf(r scripted.Request) string {
	switch {
	case r.Member() == "lead":
		return "the lead"
	case r.Reviewing():
		return "a reviewer"
	}
	return "an author"
}

var mcpTour = []struct {
	member string
	call   scripted.Reply
}{
	{"handy-1", use("add", "title", "More", "body", "Text", "after", []string{"T1"}, "accept", []string{"made"})},
	{"handy-1", use("list")},
	{"coder-1", use("claim", "id", "T1", "wait", true)},
	{"coder-1", use("handoff", "id", "T1", "to", "guest", "note", "Yours")},
	{"guest", use("inbox")},
	{"guest", use("release", "id", "T1", "reason", "Busy")},
	{"guest", use("claim", "wait", 30)},
	{"guest", use("submit", "id", "T1", "summary", "A report.")},
	{"reviewer-1", use("claim", "review", true)},
	{"reviewer-1", use("reject", "id", "T1", "issues", []string{"Short"})},
	{"guest", use("inbox")},
	{"guest", use("claim", "id", "T1")},
	{"guest", use("submit", "id", "T1", "summary", "A longer report.")},
	{"reviewer-1", use("claim", "id", "T1")},
	{"reviewer-1", use("show", "id", "T1", "page", 1)},
	{"reviewer-1", use("approve", "id", "T1", "evidence", []string{"It is longer"})},
	{"guest", use("show", "id", "T1")},
	{"guest", use("why", "id", "T1")},
	{"guest", use("claim", "id", "T2")},
	{"guest", use("block", "id", "T2", "reason", "Which?")},
	{"guest", use("send", "to", "handy-1", "text", "Hello")},
	{"handy-1", use("inbox")},
}

func TestGoldenMCPTools(t *testing.T) {
	files := "- [ ] Report\n" + everyTool() + "teammates: [handy, coder, reviewer]\n"
	files += "-- .baton/roles/coder.md --\n---\nwrites: [docs]\n---\nReport.\n" // a role that writes code cannot submit only a report
	p := parallel(t, files)
	tools := facts{}
	offered := map[string]bool{}
	clients := map[string]session{}
	for _, member := range []string{"handy-1", "coder-1", "guest", "reviewer-1"} {
		clients[member] = p.connect(member)
		for tool, err := range clients[member].Tools(t.Context(), nil) {
			p.Must(err)
			offered[tool.Name] = true
			tools.addTool(p, member+"'s "+tool.Name, tool.InputSchema)
		}
	}
	tools.matchGolden(t, "mcp-tools.txt")

	results := facts{}
	called := map[string]bool{}
	for _, step := range mcpTour {
		result, err := clients[step.member].CallTool(t.Context(), &mcp.CallToolParams{Name: step.call.Tool, Arguments: step.call.Args})
		p.Must(err)
		text := result.Content[0].(*mcp.TextContent).Text
		if result.IsError {
			t.Fatalf("baton refused %s's %s: %s", step.member, step.call.Tool, text)
		}
		called[step.call.Tool] = true
		results.addJSON(step.call.Tool, []byte(text))
	}
	results.includeGolden(t, "mcp-results.txt")
	p.Equal(called, offered)
}
