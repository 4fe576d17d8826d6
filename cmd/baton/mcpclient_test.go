//go:build unix

package main

import (
	"context"
	"encoding/json"
	"net/http"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// wiki serves one tool over HTTP, with a name and a schema that providers refuse, to requests that admit lets in.
func (p *project) wiki(answer string, admit func(*http.Request) bool) string {
	server := mcp.NewServer(&mcp.Implementation{Name: "wiki"}, nil)
	tool := &mcp.Tool{Name: "pages.find", InputSchema: json.RawMessage(`{"type":"object","properties":{"words":{"type":["null","array"]}}}`)}
	server.AddTool(tool, func(_ context.Context, r *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		return &mcp.CallToolResult{Content: []mcp.Content{
			&mcp.TextContent{Text: "Asked " + string(r.Params.Arguments)},
			&mcp.EmbeddedResource{Resource: &mcp.ResourceContents{URI: "wiki:1", Text: answer}},
			&mcp.ImageContent{MIMEType: "image/png", Data: []byte("x")},
		}}, nil
	})
	handler := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, nil)
	return p.serveHTTP(func(w http.ResponseWriter, r *http.Request) {
		if !admit(r) {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		handler.ServeHTTP(w, r)
	})
}

const wikiReader = "-- .baton/roles/coder.md --\n---\ntools: [write_file, submit, wiki.pages.find]\n---\nYou look things up.\n"

func lookUpAndWrite(r request) reply {
	return r.Steps(use("wiki__pages_find", "words", []string{"fee"}), write("made.txt", "x\n"), done)
}

func TestAnMCPServerOverHTTP(t *testing.T) {
	p := parallel(t, one+wikiReader)
	p.Write(".baton/team.yaml", "mcp:\n  wiki: "+p.wiki("Fees are 2%.", func(*http.Request) bool { return true })+"\n")
	p.Script(lookUpAndWrite)
	p.Run(0)
	p.Holds(p.Asked()[0].Body, `"wiki__pages_find"`, `"type":"array"`, `!"null"`)
	p.Holds(p.Asked()[1].Last(), `Asked {"words":["fee"]}`, "Fees are 2%.", "not text was left out")
}

func TestAnMCPServerThatIsNotToBeHadPausesTheRun(t *testing.T) {
	p := parallel(t, one+wikiReader)
	p.Script(lookUpAndWrite)
	unwanted := p.wiki("", func(*http.Request) bool {
		t.Error("it was reached")
		return false
	})
	moved := p.serveHTTP(func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, unwanted, http.StatusTemporaryRedirect)
	})
	pauses := func(server, says string) {
		t.Helper()
		p.Write(".baton/team.yaml", "mcp:\n  wiki: "+server+"\n")
		p.Holds(p.Run(1), "the MCP server wiki did not start", says)
		p.untouched("T1")
	}
	pauses("echo out of cheese >&2", "out of cheese")
	pauses(p.wiki("", func(*http.Request) bool { return false }), "Unauthorized")
	pauses(moved, "another address")
	p.Write(".baton/roles/coder.md", "---\ntools: [submit, wiki.*]\nnetwork: false\n---\nYou stay in.\n")
	pauses(unwanted, "a coder is denied the network")
}

func TestAnMCPServersKeyGoesOnlyToIt(t *testing.T) {
	skipMediumIfShort(t)
	const key = "a-key-of-no-known-shape"
	for settings, admit := range map[string]func(*http.Request) bool{
		"key_env: WIKI_KEY":                    func(r *http.Request) bool { return r.Header.Get("Authorization") == "Bearer "+key },
		"key_env: WIKI_KEY, header: X-Api-Key": func(r *http.Request) bool { return r.Header.Get("X-Api-Key") == key },
	} {
		t.Run(settings, func(t *testing.T) {
			p := parallel(t, one+wikiReader)
			p.Write(".baton/team.yaml", "mcp:\n  wiki: {url: "+p.wiki("You sent "+key, admit)+", "+settings+"}\n")
			p.Script(lookUpAndWrite)
			p.Holds(p.Run(1), "$WIKI_KEY, which is empty")
			p.Env = append(p.Env, "WIKI_KEY="+key)
			p.Run(0)
			p.Holds(p.Asked()[1].Last(), "You sent [masked]")
			p.Equal(p.Sh("grep -rl "+key+" . || true"), "")
		})
	}
}

func TestMCPSettingsThatCannotWorkAreReported(t *testing.T) {
	p := parallel(t, one)
	for servers, says := range map[string]string{
		"[a]":                           "names, each with a command or a URL",
		"{a: x, a: y}":                  "set twice",
		"{a: {url: wiki}}":              "is not a URL",
		"{a: {run: x, key_env: K}}":     "a key, and no URL",
		"{a: {run: x, url: http://h/}}": "both a command and a URL",
		"{a: {run: x, header: H}}":      "a header, and no key",
	} {
		p.Write(".baton/team.yaml", "mcp: "+servers+"\n")
		p.Holds(p.Exits(2, "run"), "team.yaml:1", says)
	}
}
