package model

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/ollama/ollama/api"
)

// Default is the model that baton offers to pull.
const Default = "qwen3.5"

const (
	keepLoaded  = 30 * time.Minute
	temperature = 0.3
)

// preferred lists families that are good with tools, the best first.
var preferred = []string{"qwen3-coder", "qwen3.6", "qwen3.5", "glm-4.7", "gemma4", "gpt-oss", "devstral", "qwen3", "qwen2.5-coder"}

// ollama speaks Ollama's own API.
type ollama struct{ *api.Client }

func newOllama(address, key string) (backend, error) {
	base, err := url.Parse(address)
	if err != nil {
		return nil, err
	}
	return &ollama{api.NewClient(base, &http.Client{Transport: bearer(key)})}, nil
}

func (o *ollama) describe(ctx context.Context, name string) (window int, tools bool, err error) {
	info, err := o.Show(ctx, &api.ShowRequest{Model: name})
	if status, ok := errors.AsType[api.StatusError](err); ok && status.StatusCode == http.StatusNotFound {
		return 0, false, fmt.Errorf("%w: %s is not installed; get it with: ollama pull %s", ErrNoModel, name, name)
	}
	if err != nil {
		return 0, false, err
	}
	for key, value := range info.ModelInfo {
		if n, ok := value.(float64); ok && strings.HasSuffix(key, ".context_length") {
			window = max(window, int(n))
		}
	}
	return window, slices.Contains(info.Capabilities, "tools"), nil
}

// choose returns the best installed model that runs locally and can act.
func (o *ollama) choose(ctx context.Context, anyWillDo bool) (string, error) {
	list, err := o.List(ctx)
	if err != nil {
		return "", err
	}
	slices.SortFunc(list.Models, func(a, b api.ListModelResponse) int {
		return cmp.Or(
			cmp.Compare(rank(a.Name), rank(b.Name)),
			cmp.Compare(b.Size, a.Size),
			cmp.Compare(a.Name, b.Name),
		)
	})
	for _, m := range list.Models {
		_, hasTools, err := o.describe(ctx, m.Name)
		local := m.RemoteHost == ""
		if err == nil && local && (hasTools || anyWillDo) {
			return m.Name, nil
		}
	}
	return "", fmt.Errorf("%w: none that is installed supports tools; "+
		"give --actions schema to use one all the same, or get one with: ollama pull %s", ErrNoModel, Default)
}

// rank returns the place of a model's family among the preferred. Any other comes last.
func rank(name string) int {
	for i, family := range preferred {
		if strings.HasPrefix(name, family) {
			return i
		}
	}
	return len(preferred)
}

func (o *ollama) chat(ctx context.Context, c *Client, req request, alive func()) (Reply, error) {
	wire, err := ollamaRequest(c, req)
	if err != nil {
		return Reply{}, failure{error: err, kind: ErrGarbled, final: true}
	}
	var reply Reply
	done := false
	err = o.Chat(ctx, wire, func(chunk api.ChatResponse) error {
		alive()
		reply.Content += chunk.Message.Content
		reply.Thinking += chunk.Message.Thinking
		for _, call := range chunk.Message.ToolCalls {
			args, _ := json.Marshal(call.Function.Arguments)
			reply.Calls = append(reply.Calls, Call{ID: call.ID, Name: call.Function.Name, Args: args})
		}
		if chunk.Done {
			done = true
			reply.Usage.Input = chunk.PromptEvalCount
			reply.Usage.Output = chunk.EvalCount
			reply.Cut = chunk.DoneReason == "length"
		}
		return nil
	})
	if err != nil {
		return Reply{}, classifyOllama(err)
	}
	if !done { // the client reports neither this nor an error with no body
		return Reply{}, errUnfinished
	}
	return reply, nil
}

func ollamaRequest(c *Client, req request) (*api.ChatRequest, error) {
	wire := &api.ChatRequest{
		Model:     c.Name,
		Format:    req.format,
		Truncate:  new(false),
		Shift:     new(false),
		KeepAlive: &api.Duration{Duration: keepLoaded},
		Options:   map[string]any{"num_ctx": c.Window, "num_predict": c.MaxReply(), "temperature": temperature},
	}
	if c.actsThroughSchema() { // the default makes a small model pad its code, to avoid repeating itself
		wire.Options["repeat_penalty"] = 1
	}
	if c.Think != nil {
		wire.Think = &api.ThinkValue{Value: *c.Think}
	}
	for _, m := range req.messages {
		message, err := ollamaMessage(m)
		if err != nil {
			return nil, err
		}
		wire.Messages = append(wire.Messages, message)
	}
	for _, tool := range req.tools {
		function := api.ToolFunction{Name: tool.Name, Description: tool.Description}
		if err := json.Unmarshal(tool.Schema, &function.Parameters); err != nil {
			return nil, err
		}
		wire.Tools = append(wire.Tools, api.Tool{Type: "function", Function: function})
	}
	return wire, nil
}

func ollamaMessage(m Message) (api.Message, error) {
	wire := api.Message{Role: m.Role, Content: m.Content, Thinking: m.Thinking}
	if m.Answers != nil {
		wire.ToolName = m.Answers.Name
		wire.ToolCallID = m.Answers.ID
	}
	for _, call := range m.Calls {
		function := api.ToolCallFunction{Name: call.Name}
		if err := json.Unmarshal(call.Args, &function.Arguments); err != nil {
			return api.Message{}, err
		}
		wire.ToolCalls = append(wire.ToolCalls, api.ToolCall{ID: call.ID, Function: function})
	}
	return wire, nil
}

// classifyOllama sorts an error of Ollama's client. One in mid-stream has no status.
func classifyOllama(err error) error {
	if status, ok := errors.AsType[api.StatusError](err); ok {
		return classify(status.StatusCode, err)
	}
	if _, ok := errors.AsType[api.AuthorizationError](err); ok {
		return classify(http.StatusUnauthorized, err)
	}
	if garbled(err) {
		return failure{error: err, kind: ErrGarbled}
	}
	return err
}
