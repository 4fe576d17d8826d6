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

// preferred lists families that are good with tools, the best first.
var preferred = []string{"qwen3-coder", "qwen3.6", "qwen3.5", "glm-4.7", "gemma4", "gpt-oss", "devstral", "qwen3", "qwen2.5-coder"}

type ollama struct{ *api.Client }

type bearer string

func (key bearer) RoundTrip(r *http.Request) (*http.Response, error) {
	if key != "" {
		r = r.Clone(r.Context())
		r.Header.Set("Authorization", "Bearer "+string(key))
	}
	return http.DefaultTransport.RoundTrip(r)
}

func newOllama(address, key string) (*ollama, error) {
	base, err := url.Parse(address)
	return &ollama{api.NewClient(base, &http.Client{Transport: bearer(key)})}, err
}

func (o *ollama) describe(ctx context.Context, name string) (window int, tools bool, err error) {
	info, err := o.Show(ctx, &api.ShowRequest{Model: name})
	if status, ok := errors.AsType[api.StatusError](err); ok && status.StatusCode == http.StatusNotFound {
		return 0, false, fmt.Errorf("%w: %s is not installed; get it with: ollama pull %[2]s", ErrNoModel, name)
	} else if err != nil {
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
	rank := func(m api.ListModelResponse) uint {
		return uint(slices.IndexFunc(preferred, func(family string) bool { return strings.HasPrefix(m.Name, family) })) // none is last
	}
	slices.SortFunc(list.Models, func(a, b api.ListModelResponse) int {
		return cmp.Or(cmp.Compare(rank(a), rank(b)), cmp.Compare(b.Size, a.Size), cmp.Compare(a.Name, b.Name))
	})
	for _, m := range list.Models {
		if _, tools, err := o.describe(ctx, m.Name); err == nil && m.RemoteHost == "" && (tools || anyWillDo) {
			return m.Name, nil
		}
	}
	return "", fmt.Errorf("%w: none that is installed supports tools; give --actions schema to use one all the same, or get one with: ollama pull %s", ErrNoModel, Default)
}

func (o *ollama) chat(ctx context.Context, c *Client, messages []Message, tools []Tool, format json.RawMessage, alive func()) (reply Reply, err error) {
	req := &api.ChatRequest{
		Model: c.Name, Format: format, Truncate: new(false), Shift: new(false), KeepAlive: &api.Duration{Duration: 30 * time.Minute},
		Options: map[string]any{"num_ctx": c.Window, "num_predict": c.MaxReply(), "temperature": 0.3},
	}
	if c.Actions == "schema" { // the default makes a small model pad its code, to avoid repeating itself
		req.Options["repeat_penalty"] = 1
	}
	if c.Think != nil {
		req.Think = &api.ThinkValue{Value: *c.Think}
	}
	for _, m := range messages {
		wire := api.Message{Role: m.Role, Content: m.Content, Thinking: m.Thinking}
		if m.Answers != nil {
			wire.ToolName, wire.ToolCallID = m.Answers.Name, m.Answers.ID
		}
		for _, call := range m.Calls {
			tc := api.ToolCall{ID: call.ID, Function: api.ToolCallFunction{Name: call.Name}}
			err = errors.Join(err, json.Unmarshal(call.Args, &tc.Function.Arguments))
			wire.ToolCalls = append(wire.ToolCalls, tc)
		}
		req.Messages = append(req.Messages, wire)
	}
	for _, tool := range tools {
		wire := api.Tool{Type: "function", Function: api.ToolFunction{Name: tool.Name, Description: tool.Description}}
		err = errors.Join(err, json.Unmarshal(tool.Schema, &wire.Function.Parameters))
		req.Tools = append(req.Tools, wire)
	}
	if err != nil {
		return reply, failure{error: err, kind: ErrGarbled, final: true}
	}
	done := false
	err = o.Chat(ctx, req, func(chunk api.ChatResponse) error {
		alive()
		reply.Content += chunk.Message.Content
		reply.Thinking += chunk.Message.Thinking
		for _, tc := range chunk.Message.ToolCalls {
			args, _ := json.Marshal(tc.Function.Arguments)
			reply.Calls = append(reply.Calls, Call{tc.ID, tc.Function.Name, args})
		}
		if chunk.Done {
			done, reply.Tokens, reply.Cut = true, chunk.PromptEvalCount+chunk.EvalCount, chunk.DoneReason == "length"
		}
		return nil
	})
	if status, ok := errors.AsType[api.StatusError](err); ok {
		return reply, classify(status.StatusCode, err)
	} else if _, ok := errors.AsType[api.AuthorizationError](err); ok {
		return reply, classify(http.StatusUnauthorized, err)
	} else if err != nil && garbled(err) {
		return reply, failure{error: err, kind: ErrGarbled}
	} else if err == nil && !done { // the client reports neither this nor an error with no body
		err = errors.New("the reply ended before it was done")
	}
	return reply, err
}

func garbled(err error) bool {
	text := strings.ToLower(err.Error())
	return strings.Contains(text, "pars") || strings.Contains(text, "tool") || strings.Contains(text, "repeat") || strings.Contains(text, "syntax")
}

// classify sorts an error by its HTTP status.
func classify(status int, err error) failure {
	switch {
	case (status == http.StatusBadRequest || status == http.StatusRequestEntityTooLarge) && strings.Contains(strings.ToLower(err.Error()), "context"):
		return failure{error: err, kind: ErrOverflow, final: true}
	case status == http.StatusBadRequest || status == http.StatusInternalServerError && garbled(err):
		return failure{error: err, kind: ErrGarbled}
	}
	return failure{error: err, kind: ErrOutage, final: status < 500 && status != http.StatusTooManyRequests && status != http.StatusRequestTimeout}
}
