package model

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"baton/schema"
)

const (
	maxChunkBytes = 16 << 20
	maxErrorBytes = 2000 // read from the body of an error
	maxErrorShown = 400
	bytesPerToken = 4 // roughly
)

// openAI speaks the chat completions API. The official SDK would triple the binary.
type openAI struct{ base, key string }

type wireMessage struct {
	Role       string     `json:"role"`
	Content    string     `json:"content"`
	ToolCalls  []wireCall `json:"tool_calls,omitempty"`
	ToolCallID string     `json:"tool_call_id,omitempty"`
}

type wireCall struct {
	Index    int          `json:"index,omitempty"`
	ID       string       `json:"id"`
	Type     string       `json:"type"`
	Function wireFunction `json:"function"`
}

type wireFunction struct {
	Name      string `json:"name"`
	Arguments string `json:"arguments"`
}

// wireChunk is one event of a stream, or the whole answer of a server that does not stream.
type wireChunk struct {
	Error   json.RawMessage
	Choices []struct {
		Delta, Message wireMessage
		FinishReason   string `json:"finish_reason"`
	}
	Usage struct {
		Prompt     int `json:"prompt_tokens"`
		Completion int `json:"completion_tokens"`
	}
}

// do makes a request. Any answer but 200 is a [failure].
func (o *openAI) do(ctx context.Context, method, path string, body []byte) (*http.Response, error) {
	req, err := http.NewRequestWithContext(ctx, method, o.base+path, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	req.Header.Set("Content-Type", "application/json")
	res, err := bearer(o.key).RoundTrip(req) // no redirect takes the key elsewhere
	if err != nil {
		return nil, err
	}
	if res.StatusCode == http.StatusOK {
		return res, nil
	}
	defer res.Body.Close()
	text, _ := io.ReadAll(io.LimitReader(res.Body, maxErrorBytes))
	f := classify(res.StatusCode, fmt.Errorf("%s: %s", res.Status, schema.Line(string(text), maxErrorShown)))
	f.after = retryAfter(res.Header.Get("Retry-After"))
	return nil, f
}

// retryAfter reads the header of that name, which holds seconds or a date. Anything else is 0.
func retryAfter(value string) time.Duration {
	if seconds, err := strconv.ParseFloat(value, 64); err == nil {
		return time.Duration(seconds * float64(time.Second))
	}
	if when, err := http.ParseTime(value); err == nil {
		return time.Until(when)
	}
	return 0
}

// describe only checks that the server is there and takes the key: this API
// tells nothing of a model, and not every server lists its own.
func (o *openAI) describe(ctx context.Context, _ string) (window int, tools bool, err error) {
	res, err := o.do(ctx, http.MethodGet, "/models", nil)
	if f, answered := errors.AsType[failure](err); answered && f.status != http.StatusUnauthorized {
		return 0, true, nil
	}
	if err != nil {
		return 0, false, err
	}
	return 0, true, res.Body.Close()
}

func (o *openAI) chat(ctx context.Context, c *Client, req request, alive func()) (Reply, error) {
	body, err := o.encode(c, req)
	if err != nil {
		return Reply{}, err
	}
	res, err := o.do(ctx, http.MethodPost, "/chat/completions", body)
	if err != nil {
		return Reply{}, err
	}
	defer res.Body.Close()

	var answer completion
	if strings.Contains(res.Header.Get("Content-Type"), "json") {
		err = answer.readWhole(res.Body)
	} else {
		err = answer.readStream(res.Body, alive)
	}
	if err != nil {
		return Reply{}, err
	}
	if !answer.done {
		return Reply{}, errUnfinished
	}
	if answer.Usage.Tokens() == 0 { // a budget must bind even where the server does not count
		answer.Usage = schema.Usage{Input: len(body) / bytesPerToken, Output: len(answer.Content) / bytesPerToken}
	}
	return answer.Reply, nil
}

// encode returns the body of a request for a completion.
func (o *openAI) encode(c *Client, req request) ([]byte, error) {
	limitKey := "max_tokens"
	if strings.Contains(o.base, "openai.") { // its newer models refuse the name that all other servers know
		limitKey = "max_completion_tokens"
	}
	wire := map[string]any{
		"model":          c.Name,
		"messages":       openAIMessages(req.messages),
		limitKey:         c.MaxReply(),
		"stream":         true,
		"stream_options": map[string]bool{"include_usage": true},
	}
	switch {
	case len(req.tools) > 0:
		wire["tools"] = openAITools(req.tools)
	case req.format != nil:
		action := map[string]any{"name": "action", "schema": req.format}
		wire["response_format"] = map[string]any{"type": "json_schema", "json_schema": action}
	}
	return json.Marshal(wire)
}

func openAIMessages(messages []Message) []wireMessage {
	var out []wireMessage
	for _, m := range messages {
		wire := wireMessage{Role: m.Role, Content: m.Content}
		if m.Answers != nil {
			wire.ToolCallID = m.Answers.ID
		}
		for _, call := range m.Calls {
			function := wireFunction{Name: call.Name, Arguments: string(call.Args)}
			wire.ToolCalls = append(wire.ToolCalls, wireCall{ID: call.ID, Type: "function", Function: function})
		}
		out = append(out, wire)
	}
	return out
}

func openAITools(tools []Tool) []any {
	var out []any
	for _, t := range tools {
		function := map[string]any{"name": t.Name, "description": t.Description, "parameters": t.Schema}
		out = append(out, map[string]any{"type": "function", "function": function})
	}
	return out
}

// completion gathers a reply from its chunks.
type completion struct {
	Reply
	indexes []int // of each call, on the wire
	done    bool
}

// readWhole reads the answer of a server that does not stream.
func (c *completion) readWhole(body io.Reader) error {
	whole, err := io.ReadAll(io.LimitReader(body, maxChunkBytes))
	if err != nil {
		return err
	}
	return c.add(whole)
}

// readStream reads server-sent events, and calls alive at each line.
func (c *completion) readStream(body io.Reader, alive func()) error {
	lines := bufio.NewScanner(body)
	lines.Buffer(nil, maxChunkBytes)
	for lines.Scan() {
		alive()
		data, isData := bytes.CutPrefix(lines.Bytes(), []byte("data:"))
		if !isData || string(bytes.TrimSpace(data)) == "[DONE]" {
			continue
		}
		if err := c.add(data); err != nil {
			return errors.Join(err, lines.Err()) // a broken connection may be what cut this line short
		}
	}
	return lines.Err()
}

func (c *completion) add(data []byte) error {
	var chunk wireChunk
	if err := json.Unmarshal(data, &chunk); err != nil {
		return err
	}
	if len(chunk.Error) > len("null") {
		return classify(http.StatusInternalServerError, errors.New(string(chunk.Error)))
	}
	c.Usage.Input = max(c.Usage.Input, chunk.Usage.Prompt)
	c.Usage.Output = max(c.Usage.Output, chunk.Usage.Completion)
	for _, choice := range chunk.Choices {
		c.Content += choice.Delta.Content + choice.Message.Content
		for _, part := range slices.Concat(choice.Delta.ToolCalls, choice.Message.ToolCalls) {
			call := c.callOf(part)
			call.Args = append(call.Args, part.Function.Arguments...)
		}
		if choice.FinishReason != "" {
			c.done = true
		}
		if choice.FinishReason == "length" {
			c.Cut = true
		}
	}
	return nil
}

// callOf returns the call that a part continues, or else opens one. Some servers
// give every call the same index, so a new id also opens one.
func (c *completion) callOf(part wireCall) *Call {
	for i, index := range slices.Backward(c.indexes) {
		if index != part.Index {
			continue
		}
		if part.ID == "" || part.ID == c.Calls[i].ID {
			return &c.Calls[i]
		}
		break
	}
	c.Calls = append(c.Calls, Call{ID: part.ID, Name: part.Function.Name})
	c.indexes = append(c.indexes, part.Index)
	return &c.Calls[len(c.Calls)-1]
}
