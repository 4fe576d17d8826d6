//go:build unix

package main

import (
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"baton/schema"
)

// freeAddress returns an address on loopback where nothing listens.
func (p *project) freeAddress() string {
	p.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	p.must(err)
	p.must(listener.Close())
	return listener.Addr().String()
}

// The model is too small to finish anything. What is tested is that a real
// server takes baton's requests, and that its real answers end in good order.
func TestARealOllama(t *testing.T) {
	tier(t, "ollama", "ollama")
	p := newProject(t, "- [ ] Create hello.txt with the word hello\n  - check: ´false´\n")
	address := p.freeAddress()
	p.env = append(p.env, "OLLAMA_HOST="+address, "OLLAMA_NO_CLOUD=1")
	server := p.command("ollama", "serve")
	p.must(server.Start())
	defer func() {
		_ = server.Process.Signal(os.Interrupt)
		_ = server.Wait()
	}()
	p.eventually("it is up", func() bool { return p.command("ollama", "list").Run() == nil })
	p.holds(p.exits(1, "run"), "ollama pull")

	from := "FROM " + os.Getenv("BATON_WEIGHTS") + "\n"
	p.write("../plain", from)
	p.write("../tooled", from+`TEMPLATE """{{ range .Tools }}{{ . }}{{ end }}{{ range .Messages }}<|im_start|>{{ .Role }}
{{ .Content }}{{ range .ToolCalls }}<tool_call>{"name": "{{ .Function.Name }}", "arguments": {{ .Function.Arguments }}}</tool_call>{{ end }}<|im_end|>
{{ end }}<|im_start|>assistant
"""`)
	p.sh("ollama create plain -f ../plain; ollama create tooled -f ../tooled")
	p.holds(p.exits(2, "run", "--model", "plain"), "does not support tools", "--actions schema")
	const small = "limits: {task: {attempts: 1, turns: 2}}\ncontext: 2048\n"
	for _, c := range []struct{ settings, says string }{
		{says: "Using the model tooled"},
		{settings: "model: plain\nactions: schema\n"},
		{settings: "model: tooled\nhosts: [http://" + address + "/v1]\n"},
	} {
		p.write(".baton/team.yaml", small+c.settings)
		before := len(p.events("turn"))
		p.holds(p.run(4), c.says, "!trying again")
		turns := p.events("turn")[before:]
		answered := len(turns) > 0 && turns[0].Tokens >= 100
		if !answered || p.task("T1").State != schema.Blocked {
			t.Fatalf("with %q:\n%s", c.settings, p.baton("log"))
		}
		p.baton("answer", "T1", "Again")
	}

	// A brief that cannot fit is refused aloud, never cut.
	p.write(".baton/team.yaml", small)
	p.baton("cancel", "T1", "--reason", "enough")
	p.baton("add", "Long", "--body", strings.Repeat("lorem ipsum 12345 ", 900))
	p.holds(p.run(4), "the context overflowed", "does not fit the model's context")
}

func TestAMissingModelIsOfferedWithAProgressBar(t *testing.T) {
	tier(t, "terminal", "tmux")
	p := parallel(t, one)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/api/pull" {
			fmt.Fprintln(w, `{"digest":"a","total":2000000000,"completed":1000000000}`+"\n"+`{"error":"the disk is full"}`)
		} else {
			fmt.Fprintln(w, `{"models":[]}`)
		}
	}))
	defer server.Close()
	p.env = append(p.env, "OLLAMA_HOST="+server.URL)
	s := p.terminal(120, "baton run")
	s.shows("qwen3.5 is not installed. Pull it now?")
	s.press("y", "Enter")
	s.shows("50% of 2.0 GB")
	s.shows("the disk is full")
	s.shows("ended with 1")
}

// The real opencode, with a scripted model behind it, in the sandbox.
func TestOpencodeLandsATask(t *testing.T) {
	tier(t, "opencode", "opencode")
	p := newProject(t, one+`-- .baton/team.yaml --
sandbox: require
teammates: [{name: guest, role: coder, agent: opencode acp}, reviewer]
-- .baton/rules/r.md --
---
deny_run: git push
---
Never push.
`)
	p.scriptAll(func(r request) reply {
		if strings.Contains(r.Text(), "+draft") {
			return use("reject", "issues", "it is a draft")
		}
		return approval(r)
	})
	brain := p.server(func(r request) reply {
		submit := use("baton_submit", "id", "T1", "summary", "Done.")
		bash := func(command string) reply { return use("bash", "command", command, "description", "a command") }
		if len(r.Tools) == 0 {
			return reply{Text: "A title"}
		}
		if strings.Contains(r.Text(), "it is a draft") {
			mend := bash(`sh -c 'touch "${BATON_FILE%/*}/escaped"'; echo final > made.txt`)
			return r.Steps(mend, bash("git push"), submit, reply{Text: "Done."})
		}
		return r.Steps(use("write", "filePath", "made.txt", "content", "draft\n"), submit, reply{Text: "Done."})
	})
	provider := jsonObject{
		"npm":     "@ai-sdk/openai-compatible",
		"options": jsonObject{"baseURL": brain.URL + "/v1", "apiKey": "x"},
		"models":  jsonObject{"scripted": jsonObject{"tool_call": true}},
	}
	settings, _ := json.Marshal(jsonObject{
		"autoupdate":        false,
		"share":             "disabled",
		"enabled_providers": []string{"mock"},
		"model":             "mock/scripted",
		"small_model":       "mock/scripted",
		"provider":          jsonObject{"mock": provider},
	})
	p.env = append(p.env, "OPENCODE_CONFIG_CONTENT="+string(settings), "OPENCODE_PURE=1")
	for name := range strings.FieldsSeq("AUTOUPDATE MODELS_FETCH LSP_DOWNLOAD DEFAULT_PLUGINS CLAUDE_CODE") {
		p.env = append(p.env, "OPENCODE_DISABLE_"+name+"=1")
	}
	p.holds(p.run(0), "guest submitted T1", "rejected T1", "the rule r denies the command git push", "landed T1")
	p.equal(p.sh("ls; cat made.txt"), "made.txt\ntasks.md\nfinal")
	p.holds(p.baton("show", "T1", "--transcript"), "echo final")
}
