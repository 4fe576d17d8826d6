// Package scripted serves replies that a function chooses, over Ollama's API
// and OpenAI's, on loopback. The demo and the tests script a model with it;
// all that is behind that boundary is real.
package scripted

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"regexp"
	"strings"
	"time"
)

// Model is the one model that the server has.
const Model = "scripted"

// Request is a call to the model.
type Request struct {
	Model    string
	Messages []Message
	Tools    []struct{ Function struct{ Name string } }
	Body     string          `json:"-"`
	Header   http.Header     `json:"-"`
	Gone     <-chan struct{} `json:"-"` // closed if the caller hangs up
}

// Message is one message of a request. Its content may be in parts.
type Message struct {
	Role    string
	Content any
}

// Text returns all that the request says.
func (r Request) Text() string {
	var all strings.Builder
	for _, m := range r.Messages {
		fmt.Fprintln(&all, m.Content)
	}
	return all.String()
}

// Last returns the request's last message.
func (r Request) Last() string { return fmt.Sprint(r.Messages[len(r.Messages)-1].Content) }

func (r Request) find(expr string) string {
	return append(regexp.MustCompile(expr).FindStringSubmatch(r.Text()), "", "")[1]
}

// Member returns the teammate who is asking.
func (r Request) Member() string { return r.find(`You are ([\w-]+), the team's`) }

// Task returns the id of the task in hand, or "".
func (r Request) Task() string { return r.find(`# Task ([\w.-]+): `) }

// Title returns the title of the task in hand, or "".
func (r Request) Title() string { return r.find(`# Task [\w.-]+: (.*)`) }

// Reviewing reports whether a verdict is wanted.
func (r Request) Reviewing() bool { return strings.Contains(r.Text(), "Review this now") }

// Turn returns how many replies the conversation holds.
func (r Request) Turn() (n int) {
	for _, m := range r.Messages {
		if m.Role == "assistant" {
			n++
		}
	}
	return n
}

// Reply is what the model answers.
type Reply struct {
	Text   string
	Tool   string
	Args   map[string]any
	Status int    // an error's; Text is then its message
	After  string // its Retry-After
}

// Call returns a reply that calls a tool with pairs of names and values.
func Call(tool string, pairs ...any) Reply {
	args := map[string]any{}
	for i := 0; i+1 < len(pairs); i += 2 {
		args[pairs[i].(string)] = pairs[i+1]
	}
	return Reply{Tool: tool, Args: args}
}

// Steps returns the reply for the request's turn. The last one repeats.
func (r Request) Steps(replies ...Reply) Reply { return replies[min(r.Turn(), len(replies)-1)] }

// Server is a running model server.
type Server struct {
	*http.Server
	URL string
}

type object = map[string]any

// Serve starts a server on a free port.
func Serve(script func(Request) Reply) (*Server, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	s := &Server{&http.Server{Handler: handler(script), ReadHeaderTimeout: time.Minute}, "http://" + listener.Addr().String()}
	go func() { _ = s.Serve(listener) }()
	return s, nil
}

type handler func(Request) Reply

func (script handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	req := Request{Body: string(body), Header: r.Header, Gone: r.Context().Done()}
	_ = json.Unmarshal(body, &req)
	write := func(status int, v object) {
		w.WriteHeader(cmp.Or(status, http.StatusOK))
		_ = json.NewEncoder(w).Encode(v)
	}
	switch {
	case req.Model != "" && req.Model != Model:
		write(http.StatusNotFound, object{"error": "model '" + req.Model + "' not found"})
	case r.URL.Path == "/api/show":
		write(0, object{"capabilities": []string{"completion", "tools"}})
	case len(req.Messages) == 0:
		write(0, object{"models": []object{{"name": Model}}})
	default:
		reply := script(req)
		prompt, output := len(body)/4, 40
		switch {
		case reply.Status != 0:
			w.Header().Set("Retry-After", reply.After)
			write(reply.Status, object{"error": reply.Text})
		case r.URL.Path == "/api/chat":
			message := object{"role": "assistant", "content": reply.Text}
			if reply.Tool != "" {
				message["tool_calls"] = []object{{"function": object{"name": reply.Tool, "arguments": reply.Args}}}
			}
			write(0, object{"message": message})
			_ = json.NewEncoder(w).Encode(object{"done": true, "done_reason": "stop", "prompt_eval_count": prompt, "eval_count": output})
		default:
			stream(w, reply, object{"prompt_tokens": prompt, "completion_tokens": output, "total_tokens": prompt + output})
		}
	}
}

// stream answers as OpenAI does, with a call's arguments in two pieces.
func stream(w http.ResponseWriter, reply Reply, usage object) {
	w.Header().Set("Content-Type", "text/event-stream")
	send := func(delta object, finish any) {
		data, _ := json.Marshal(object{"id": "c", "object": "chat.completion.chunk", "usage": usage, "choices": []object{{"index": 0, "delta": delta, "finish_reason": finish}}})
		fmt.Fprintf(w, "data: %s\n\n", data)
	}
	send(object{"role": "assistant", "content": reply.Text}, nil)
	finish := "stop"
	if args, _ := json.Marshal(reply.Args); reply.Tool != "" {
		id := fmt.Sprint("call_", time.Now().UnixNano())
		send(object{"tool_calls": []object{{"index": 0, "id": id, "type": "function", "function": object{"name": reply.Tool, "arguments": string(args[:1])}}}}, nil)
		send(object{"tool_calls": []object{{"index": 0, "function": object{"arguments": string(args[1:])}}}}, nil)
		finish = "tool_calls"
	}
	send(object{}, finish)
	fmt.Fprint(w, "data: [DONE]\n\n")
}
