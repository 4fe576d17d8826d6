//go:build unix

package main

import (
	"encoding/json"
	"regexp"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"baton/teammate/model/scripted"
)

// noteTool notes a tool, and the arguments in its JSON schema.
func (s *surface) noteTool(p *project, tool string, schema any) {
	var input struct {
		Properties map[string]struct{ Type any }
		Required   []string
	}
	data, err := json.Marshal(schema)
	p.must(err)
	p.must(json.Unmarshal(data, &input))
	s.note("%s is offered", tool)
	s.demands[tool] = input.Required
	for name, property := range input.Properties {
		s.note("%s takes %s", tool, name)
		kinds, ok := property.Type.([]any)
		if !ok {
			kinds = []any{property.Type}
		}
		for _, kind := range kinds {
			if kind != nil && kind != "null" {
				s.note("%s takes %s as %v", tool, name, kind)
			}
		}
	}
}

// releasedModelTools returns the tools that a released role may name.
func releasedModelTools(t *testing.T) []string {
	t.Helper()
	list := releasedMatches(t, "teammate/config/library.go", `var Tools = \[\]string\{([^}]*)`)[0]
	return regexp.MustCompile(`\w+`).FindAllString(list, -1)
}

// everyTool returns settings in which the role handy has every tool. They end inside team.yaml.
func everyTool(t *testing.T) string {
	t.Helper()
	return "-- .baton/roles/handy.md --\n---\ntools: [" + strings.Join(releasedModelTools(t), ", ") + "]\n---\nYou do all.\n" +
		"-- .baton/skills/style/SKILL.md --\n---\ndescription: How to write.\n---\nPlainly.\n" +
		"-- .baton/team.yaml --\nsearch: http://127.0.0.1:1\n"
}

func TestReleasedModelToolsKeepTheirArguments(t *testing.T) {
	files := "- [ ] Write much\n  - role: handy\n  - review: handy\n" + everyTool(t)
	promised := compareEditions(t, files, func(p *project, _ edition, s *surface) {
		p.scriptLead(tourLead, func(r scripted.Request) scripted.Reply {
			return r.Steps(write("long.txt", strings.Repeat("A change of several pages brings read_diff.\n", 1000)), done)
		})
		p.sh("baton run; baton plan 'Add export'; baton plan --flow 'Script it'")
		for _, r := range p.asked() {
			var body struct {
				Tools []struct {
					Function struct {
						Name       string
						Parameters any
					}
				}
			}
			p.must(json.Unmarshal([]byte(r.Body), &body))
			for _, tool := range body.Tools {
				s.noteTool(p, partOf(r)+"'s "+tool.Function.Name, tool.Function.Parameters)
			}
		}
	})
	for _, name := range append(releasedModelTools(t), "answer", "write_flow") {
		promised.shows(t, "'s "+name+" is offered")
	}
}

func partOf(r scripted.Request) string {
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

func TestReleasedMCPToolsKeepTheirArgumentsAndResults(t *testing.T) {
	files := "- [ ] Report\n" + everyTool(t) + "teammates: [handy, coder, reviewer]\n"
	files += "-- .baton/roles/coder.md --\n---\nwrites: [docs]\n---\nReport.\n" // one that was to write code could not hand in only words
	promised := compareEditions(t, files, func(p *project, e edition, s *surface) {
		clients := map[string]*mcp.ClientSession{}
		for _, member := range []string{"handy-1", "coder-1", "guest", "reviewer-1"} {
			client, err := connect(p.command(string(e), "mcp", "--as", member))
			p.must(err)
			defer client.Close()
			clients[member] = client
			for tool, err := range client.Tools(t.Context(), nil) {
				p.must(err)
				s.noteTool(p, member+"'s "+tool.Name, tool.InputSchema)
			}
		}
		for _, step := range mcpTour {
			result, err := clients[step.member].CallTool(t.Context(), &mcp.CallToolParams{Name: step.call.Tool, Arguments: step.call.Args})
			p.must(err)
			text := result.Content[0].(*mcp.TextContent).Text
			if result.IsError {
				t.Fatalf("%s refused %s's %s: %s", e, step.member, step.call.Tool, text)
			}
			s.note("%s answers", step.call.Tool)
			s.noteJSON(step.call.Tool, []byte(text))
		}
	})
	for _, name := range releasedMatches(t, "cmd/baton/internal/mcpserver/*.go", `add\(s, "(\w+)"`) {
		promised.shows(t, "'s "+name+" is offered", name+" answers")
	}
}
