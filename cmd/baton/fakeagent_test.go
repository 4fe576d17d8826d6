//go:build unix

package main

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

type jsonObject = map[string]any

// An acpAgent speaks just enough ACP to do, or to fail at, what its mode says.
type acpAgent struct {
	mode  string
	in    *bufio.Scanner
	out   *json.Encoder
	baton *mcp.ClientSession
	turn  int
}

type acpRequest struct {
	ID     any
	Method string
	Params struct {
		McpServers []struct {
			Command string
			Args    []string
		}
	}
}

// fakeAgent is an acpAgent's process. Its argument is the mode.
func fakeAgent() {
	a := &acpAgent{mode: os.Args[1], in: bufio.NewScanner(os.Stdin), out: json.NewEncoder(os.Stdout)}
	a.in.Buffer(nil, 1<<20)
	for a.in.Scan() {
		var r acpRequest
		_ = json.Unmarshal(a.in.Bytes(), &r)
		a.serve(r)
	}
}

func (a *acpAgent) send(message jsonObject) {
	message["jsonrpc"] = "2.0"
	_ = a.out.Encode(message)
}

func (a *acpAgent) serve(r acpRequest) {
	switch r.Method {
	case "session/new":
		if a.mode == "stranger" {
			a.send(jsonObject{"id": r.ID, "error": jsonObject{"code": -32000, "message": "Authentication required"}})
			return
		}
		server := r.Params.McpServers[0]
		a.baton, _ = connect(exec.Command(server.Command, server.Args...))
	case "session/prompt":
		a.takeTurn(a.in.Text())
	}
	a.send(jsonObject{"id": r.ID, "result": jsonObject{"protocolVersion": 1, "sessionId": "s", "stopReason": "end_turn"}})
}

func (a *acpAgent) takeTurn(prompt string) {
	_ = os.WriteFile("begun", []byte(fmt.Sprint(os.Getpid())), 0o644)
	a.turn++
	switch a.mode {
	case "flood":
		for {
			fmt.Println(strings.Repeat("noise", 1000))
		}
	case "hang":
		time.Sleep(time.Hour)
	case "die":
		fmt.Fprintln(os.Stderr, "out of cheese")
		os.Exit(7)
	case "steer":
		if a.turn == 1 {
			a.workUntilInterrupted()
		} else {
			a.submitWhetherSteered(prompt)
		}
	case "work":
		if a.turn == 2 { // its first turn ends with nothing submitted
			a.submitPermissions()
		}
	}
}

func (a *acpAgent) workUntilInterrupted() {
	for a.in.Scan() {
		if strings.Contains(a.in.Text(), "session/cancel") {
			return
		}
	}
}

// submitWhetherSteered submits, as its summary, whether the prompt holds the person's note.
func (a *acpAgent) submitWhetherSteered(prompt string) {
	chunk := jsonObject{"sessionUpdate": "agent_message_chunk", "content": jsonObject{"type": "text", "text": "Will do."}}
	a.send(jsonObject{"method": "session/update", "params": jsonObject{"sessionId": "s", "update": chunk}})
	for {
		refused := a.submit(fmt.Sprint(strings.Contains(prompt, "use tabs")))
		if !refused {
			return
		}
		time.Sleep(100 * time.Millisecond)
	}
}

// submitPermissions submits, as its summary, which of three things it was allowed.
func (a *acpAgent) submitPermissions() {
	edit := func(text string) jsonObject {
		return jsonObject{"toolCallId": text, "kind": "edit", "content": []jsonObject{{"type": "diff", "path": "a", "newText": text}}}
	}
	float := a.allowed(edit("float64"))
	whole := a.allowed(edit("int"))
	push := a.allowed(jsonObject{"toolCallId": "c", "kind": "execute", "rawInput": jsonObject{"command": "git push"}})
	a.submit(fmt.Sprint(float, whole, push))
}

func (a *acpAgent) allowed(toolCall jsonObject) bool {
	options := []jsonObject{
		{"optionId": "ever", "name": "", "kind": "allow_always"},
		{"optionId": "yes", "name": "", "kind": "allow_once"},
		{"optionId": "no", "name": "", "kind": "reject_once"},
	}
	params := jsonObject{"sessionId": "s", "toolCall": toolCall, "options": options}
	a.send(jsonObject{"id": 99, "method": "session/request_permission", "params": params})
	return a.in.Scan() && strings.Contains(a.in.Text(), `"yes"`)
}

func (a *acpAgent) submit(summary string) (refused bool) {
	params := &mcp.CallToolParams{Name: "submit", Arguments: jsonObject{"id": "T1", "summary": summary}}
	result, _ := a.baton.CallTool(context.Background(), params)
	return result != nil && result.IsError
}
