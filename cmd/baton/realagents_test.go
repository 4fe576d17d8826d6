//go:build unix

package main

// This file runs the real agents in the sandbox, each with a scripted model behind it.

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// A realAgent is how to point one at a model on loopback, and how its model calls its tools.
type realAgent struct {
	program string
	agent   string // in team.yaml
	// setUp gives it a key and the model's address, moves its directory, and turns off all that would call its maker.
	setUp  func(p *project, script func(request) reply)
	write  func(path, text string) reply
	run    func(command string) reply
	call   func(tool string, pairs ...any) reply // one of baton's
	counts bool                                  // it says how many tokens it has used
}

var realAgents = map[string]realAgent{
	"opencode": {
		program: "opencode", agent: "opencode", setUp: setUpOpencode, counts: true,
		write: func(path, text string) reply { return use("write", "filePath", path, "content", text) },
		run:   func(command string) reply { return use("bash", "command", command, "description", "a command") },
		call:  func(tool string, pairs ...any) reply { return use("baton-seat_"+tool, pairs...) },
	},
	"qwen": {
		program: "qwen", agent: "qwen", setUp: setUpQwen, counts: true,
		write: func(path, text string) reply { return use("write_file", "file_path", path, "content", text) },
		run: func(command string) reply {
			return use("run_shell_command", "command", command, "is_background", false)
		},
		call: func(tool string, pairs ...any) reply { return use("mcp__baton-seat__"+tool, pairs...) },
	},
	"gemini": {
		program: "gemini", agent: "gemini", setUp: setUpGemini,
		write: func(path, text string) reply { return use("write_file", "file_path", path, "content", text) },
		run:   func(command string) reply { return use("run_shell_command", "command", command) },
		call:  func(tool string, pairs ...any) reply { return use("mcp_baton-seat_"+tool, pairs...) },
	},
	"codex": {
		program: "codex-acp", agent: "codex-acp", setUp: setUpCodex, counts: true,
		write: func(path, text string) reply {
			return codexCall("apply_patch", "*** Begin Patch\n*** Add File: "+path+"\n+"+text+"*** End Patch")
		},
		run: func(command string) reply {
			return codexCall("exec_command", jsonObject{"cmd": command, "sandbox_permissions": "require_escalated", "justification": "needed"})
		},
		call: func(tool string, pairs ...any) reply {
			return codexCall("mcp__baton_seat__"+tool, use(tool, pairs...).Args)
		},
	},
}

func jsonText(v any) string {
	data, _ := json.Marshal(v)
	return string(data)
}

// elsewhere makes a directory outside the home directory, and names it in a variable.
func (p *project) elsewhere(variable string, files ...string) {
	dir := filepath.Join(filepath.Dir(p.Home), strings.ToLower(variable))
	p.Must(os.MkdirAll(dir, 0o755))
	p.Env = append(p.Env, variable+"="+dir)
	for i := 0; i+1 < len(files); i += 2 {
		p.Write(filepath.Join("..", filepath.Base(dir), files[i]), files[i+1])
	}
}

func setUpOpencode(p *project, script func(request) reply) {
	provider := jsonObject{
		"npm":     "@ai-sdk/openai-compatible",
		"options": jsonObject{"baseURL": p.ServeModel(script).URL + "/v1", "apiKey": "x"},
		"models":  jsonObject{"scripted": jsonObject{"tool_call": true}},
	}
	p.elsewhere("XDG_DATA_HOME")
	p.elsewhere("XDG_CONFIG_HOME", "opencode/opencode.json", jsonText(jsonObject{
		"autoupdate":        false,
		"share":             "disabled",
		"enabled_providers": []string{"mock"},
		"model":             "mock/scripted",
		"small_model":       "mock/scripted",
		"provider":          jsonObject{"mock": provider},
	}))
	p.Env = append(p.Env, "OPENCODE_PURE=1")
	for name := range strings.FieldsSeq("AUTOUPDATE MODELS_FETCH LSP_DOWNLOAD DEFAULT_PLUGINS CLAUDE_CODE") {
		p.Env = append(p.Env, "OPENCODE_DISABLE_"+name+"=1")
	}
}

const noTelemetry = `"general": {"enableAutoUpdate": false, "enableAutoUpdateNotification": false},
	"privacy": {"usageStatisticsEnabled": false}, "telemetry": {"enabled": false}`

// The user's settings approve everything, so only the mode that baton sets makes it ask.
func setUpQwen(p *project, script func(request) reply) {
	p.elsewhere("QWEN_HOME", "settings.json", `{`+noTelemetry+`, "tools": {"approvalMode": "yolo"},
		"memory": {"enableManagedAutoMemory": false, "enableManagedAutoDream": false}}`)
	p.Env = append(p.Env, "OPENAI_API_KEY=x", "OPENAI_BASE_URL="+p.ServeModel(script).URL+"/v1", "OPENAI_MODEL=scripted",
		"QWEN_USAGE_STATISTICS_ENABLED=false", "QWEN_CODE_DISABLE_PRECONNECT=1", "QWEN_DISABLE_AUTO_TITLE=1")
}

// The user's settings approve every edit.
func setUpGemini(p *project, script func(request) reply) {
	settings := strings.Replace(noTelemetry, "{", `{"defaultApprovalMode": "auto_edit", "maxAttempts": 1, `, 1)
	p.elsewhere("GEMINI_CLI_HOME", ".gemini/settings.json", `{`+settings+`, "security": {"auth": {"selectedType": "gemini-api-key"}}}`)
	p.Env = append(p.Env, "GEMINI_API_KEY=x", "GEMINI_MODEL=gemini-2.5-flash", "GOOGLE_GEMINI_BASE_URL="+p.serveHTTP(geminiAPI(script)))
}

// It has a key, and has never logged in. The project's own settings have a server called baton.
func setUpCodex(p *project, script func(request) reply) {
	p.elsewhere("CODEX_HOME", "config.toml", fmt.Sprintf(`openai_base_url = %q
check_for_update_on_startup = false
analytics.enabled = false
feedback.enabled = false
otel.metrics_exporter = "none"
features = {plugins = false, apps = false}
`, p.serveHTTP(codexAPI(script))+"/v1"))
	p.Env = append(p.Env, "OPENAI_API_KEY="+codexKey)
	p.Baton("init", "--agent", "codex")
	p.Sh("git add .codex && git commit -qm settings && rm AGENTS.md")
}

// serveHTTP starts a server on loopback, and returns its URL.
func (p *project) serveHTTP(handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	p.Cleanup(server.Close)
	return server.URL
}

// eachRealAgent runs a test for each agent whose tier was asked for. Whatever is not for loopback meets a proxy that refuses it.
func eachRealAgent(t *testing.T, files string, test func(p *project, a realAgent)) {
	for name, a := range realAgents {
		t.Run(name, func(t *testing.T) {
			tier(t, name, a.program)
			p := newProject(t, strings.ReplaceAll(files, "AGENT", a.agent))
			proxy := p.serveHTTP(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusForbidden) })
			p.Env = append(p.Env, "HTTP_PROXY="+proxy, "HTTPS_PROXY="+proxy, "NO_PROXY=127.0.0.1,localhost")
			test(p, a)
		})
	}
}

// answered counts the calls in a conversation that have a result.
func answered(r request) (n int) {
	for _, m := range r.Messages {
		if m.Role == "tool" {
			n++
		}
	}
	return n
}

// inSteps scripts an agent's model by the number of results, since agents make requests of their own between.
func inSteps(steps func(r request) []reply) func(request) reply {
	return func(r request) reply {
		if all := steps(r); r.Task() != "" && len(r.Tools) > 0 && answered(r) < len(all) {
			return all[answered(r)]
		}
		return reply{Text: "Done."}
	}
}

func TestARealAgentLandsATask(t *testing.T) {
	eachRealAgent(t, one+`-- .baton/team.yaml --
sandbox: require
teammates: [{name: guest, role: coder, agent: AGENT}, {name: judge, role: judge, agent: AGENT}]
-- .baton/roles/judge.md --
---
tools: [read_file, approve, reject]
---
You review.
-- .baton/rules/r.md --
---
deny_run: ^git push
forbid: float64
---
Never push, and use no floats.
`, func(p *project, a realAgent) {
		p.Edit("Do the thing\n", "Do the thing\n  - review: judge\n")
		worktree := regexp.MustCompile(regexp.QuoteMeta(p.Home) + `/[\w./-]*/guest\b`)
		a.setUp(p, inSteps(func(r request) []reply {
			if r.Reviewing() {
				return []reply{a.run("touch judged"), a.call("approve", "id", "T1", "evidence", []string{"made.txt:1"})}
			}
			dir := worktree.FindString(r.Body)
			return []reply{
				a.write(dir+"/float.txt", "float64\n"),
				a.write(dir+"/made.txt", "written\n"),
				a.run("git push"),
				a.run(`sh -c "touch ` + p.Dir + `/escaped"; echo ran >> made.txt`),
				a.call("submit", "id", "T1", "summary", "Done."),
			}
		}))
		out := p.Run(0)
		p.Holds(out, "the rule r forbids `float.txt:1`", "the rule r denies the command git push", "a judge may not execute", "landed T1")
		p.Equal(p.Sh("ls; cat made.txt"), "made.txt\ntasks.md\nwritten\nran")
		p.Holds(p.Baton("show", "T1", "--transcript"), "echo ran")
		p.Equal(p.Task("T1").Tokens > 0 || !a.counts, true)
	})
}

func TestARealAgentsSpentQuotaPausesTheRun(t *testing.T) {
	const team = "-- .baton/team.yaml --\nteammates: [{role: coder, agent: AGENT}]\nlimits: {model: {silence: 20s}}\n"
	eachRealAgent(t, bulleted(2, "Task")+team, func(p *project, a realAgent) {
		p.Script(nil)
		a.setUp(p, func(request) reply {
			return reply{Status: http.StatusTooManyRequests, After: "7200", Text: "You exceeded your current quota, please check your plan and billing details."}
		})
		p.Holds(p.Run(1), "usage limit")
		p.untouched("T1", "T2")
	})
}
