package scripted

// This file speaks the two APIs.

import (
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"time"
)

// What a reply is said to have cost.
const (
	bytesPerToken = 4
	replyTokens   = 40
)

// Server is a running model server.
type Server struct {
	*http.Server
	URL string
}

// Serve starts a server on a free port.
func Serve(script func(Request) Reply) (*Server, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, fmt.Errorf("starting the scripted model server: %w", err)
	}
	s := &Server{
		Server: &http.Server{Handler: handler(script), ReadHeaderTimeout: time.Minute},
		URL:    "http://" + listener.Addr().String(),
	}
	go func() { _ = s.Serve(listener) }() // it ends when the server is closed
	return s, nil
}

type object = map[string]any

type handler func(Request) Reply

func (script handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body) // it fails only if the client has gone
	req := Request{Body: string(body), Header: r.Header, Gone: r.Context().Done()}
	_ = json.Unmarshal(body, &req) // a request for the list of models has no body
	switch {
	case req.Model != "" && req.Model != Model:
		fail(w, http.StatusNotFound, "model '"+req.Model+"' not found")
	case r.URL.Path == "/api/show":
		writeJSON(w, object{"capabilities": []string{"completion", "tools"}})
	case len(req.Messages) == 0:
		writeJSON(w, object{"models": []object{{"name": Model}}})
	default:
		script.chat(w, r.URL.Path, req)
	}
}

func (script handler) chat(w http.ResponseWriter, path string, req Request) {
	reply := script(req)
	promptTokens := len(req.Body) / bytesPerToken
	switch {
	case reply.Status != 0:
		w.Header().Set("Retry-After", reply.After)
		fail(w, reply.Status, reply.Text)
	case path == "/api/chat":
		answerAsOllama(w, reply, promptTokens)
	default:
		answerAsOpenAI(w, reply, promptTokens)
	}
}

func writeJSON(w io.Writer, v object) { _ = json.NewEncoder(w).Encode(v) }

func fail(w http.ResponseWriter, status int, message string) {
	w.WriteHeader(status)
	writeJSON(w, object{"error": message})
}

func answerAsOllama(w http.ResponseWriter, reply Reply, promptTokens int) {
	message := object{"role": "assistant", "content": reply.Text}
	if reply.Tool != "" {
		message["tool_calls"] = []object{{"function": object{"name": reply.Tool, "arguments": reply.Args}}}
	}
	writeJSON(w, object{"message": message})
	writeJSON(w, object{"done": true, "done_reason": "stop", "prompt_eval_count": promptTokens, "eval_count": replyTokens})
}

// answerAsOpenAI streams a reply, with a call's arguments in two pieces.
func answerAsOpenAI(w http.ResponseWriter, reply Reply, promptTokens int) {
	w.Header().Set("Content-Type", "text/event-stream")
	usage := object{"prompt_tokens": promptTokens, "completion_tokens": replyTokens, "total_tokens": promptTokens + replyTokens}
	send := func(delta object, finish any) {
		choice := object{"index": 0, "delta": delta, "finish_reason": finish}
		data, _ := json.Marshal(object{"id": "c", "object": "chat.completion.chunk", "usage": usage, "choices": []object{choice}})
		fmt.Fprintf(w, "data: %s\n\n", data)
	}
	send(object{"role": "assistant", "content": reply.Text}, nil)
	finish := "stop"
	if reply.Tool != "" {
		args, _ := json.Marshal(reply.Args)
		id := fmt.Sprint("call_", time.Now().UnixNano())
		first := object{"index": 0, "id": id, "type": "function", "function": object{"name": reply.Tool, "arguments": string(args[:1])}}
		rest := object{"index": 0, "function": object{"arguments": string(args[1:])}}
		send(object{"tool_calls": []object{first}}, nil)
		send(object{"tool_calls": []object{rest}}, nil)
		finish = "tool_calls"
	}
	send(object{}, finish)
	fmt.Fprint(w, "data: [DONE]\n\n")
}
