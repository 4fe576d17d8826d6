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

// The model is too small to finish anything. What is tested is that a real
// server takes baton's requests, and that its real answers end in good order.
func TestARealOllama(t *testing.T) {
	tier(t, "ollama", "ollama")
	free, err := net.Listen("tcp", "127.0.0.1:0")
	p := newProject(t, "- [ ] Create hello.txt with the word hello\n  - check: ´false´\n")
	p.must(err)
	p.must(free.Close())
	p.env = append(p.env, "OLLAMA_HOST="+free.Addr().String(), "OLLAMA_NO_CLOUD=1")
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
	for _, c := range [][2]string{
		{"", "Using the model tooled"}, {"model: plain\nactions: schema\n", ""}, {"model: tooled\nhosts: [http://" + free.Addr().String() + "/v1]\n", ""},
	} {
		p.write(".baton/team.yaml", small+c[0])
		before := len(p.events("turn"))
		p.holds(p.run(4), c[1], "!trying again")
		if turns := p.events("turn"); len(turns) == before || turns[before].Tokens < 100 || p.task("T1").State != schema.Blocked {
			t.Fatalf("with %q:\n%s", c[0], p.baton("log"))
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
	p := newProject(t, one+"-- .baton/team.yaml --\nsandbox: require\nteammates: [{name: guest, role: coder, agent: opencode acp}, reviewer]\n"+
		"-- .baton/rules/r.md --\n---\ndeny_run: git push\n---\nNever push.\n")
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
		} else if strings.Contains(r.Text(), "it is a draft") {
			return r.Steps(bash(`sh -c 'touch "${BATON_FILE%/*}/escaped"'; echo final > made.txt`), bash("git push"), submit, reply{Text: "Done."})
		}
		return r.Steps(use("write", "filePath", "made.txt", "content", "draft\n"), submit, reply{Text: "Done."})
	})
	type object = map[string]any
	settings, _ := json.Marshal(object{
		"autoupdate": false, "share": "disabled", "enabled_providers": []string{"mock"}, "model": "mock/scripted", "small_model": "mock/scripted",
		"provider": object{"mock": object{"npm": "@ai-sdk/openai-compatible", "options": object{"baseURL": brain.URL + "/v1", "apiKey": "x"}, "models": object{"scripted": object{"tool_call": true}}}},
	})
	p.env = append(p.env, "OPENCODE_CONFIG_CONTENT="+string(settings), "OPENCODE_PURE=1")
	for name := range strings.FieldsSeq("AUTOUPDATE MODELS_FETCH LSP_DOWNLOAD DEFAULT_PLUGINS CLAUDE_CODE") {
		p.env = append(p.env, "OPENCODE_DISABLE_"+name+"=1")
	}
	p.holds(p.run(0), "guest submitted T1", "rejected T1", "the rule r denies the command git push", "landed T1")
	p.equal(p.sh("ls; cat made.txt"), "made.txt\ntasks.md\nfinal")
	p.holds(p.baton("show", "T1", "--transcript"), "echo final")
}
