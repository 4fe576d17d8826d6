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

// openAI speaks the chat completions API. The official SDK would triple the binary.
type openAI struct{ base, key string }

type wireCall struct {
	Index    int    `json:"index,omitempty"`
	ID       string `json:"id"`
	Type     string `json:"type"`
	Function struct {
		Name      string `json:"name"`
		Arguments string `json:"arguments"`
	} `json:"function"`
}

type wireMessage struct {
	Role       string     `json:"role"`
	Content    string     `json:"content"`
	ToolCalls  []wireCall `json:"tool_calls,omitempty"`
	ToolCallID string     `json:"tool_call_id,omitempty"`
}

func (o *openAI) do(ctx context.Context, method, path string, body []byte) (*http.Response, error) {
	req, err := http.NewRequestWithContext(ctx, method, o.base+path, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	req.Header.Set("Content-Type", "application/json")
	res, err := bearer(o.key).RoundTrip(req) // no redirect takes the key elsewhere
	if err != nil || res.StatusCode == http.StatusOK {
		return res, err
	}
	defer res.Body.Close()
	text, _ := io.ReadAll(io.LimitReader(res.Body, 2000))
	f := classify(res.StatusCode, fmt.Errorf("%s: %s", res.Status, schema.Line(string(text), 400)))
	if seconds, err := strconv.ParseFloat(res.Header.Get("Retry-After"), 64); err == nil {
		f.after = time.Duration(seconds * float64(time.Second))
	} else if when, err := http.ParseTime(res.Header.Get("Retry-After")); err == nil {
		f.after = time.Until(when)
	}
	return nil, f
}

// describe only checks that the server is there and takes the key: this API
// tells nothing of a model, and not every server lists its own.
func (o *openAI) describe(ctx context.Context, _ string) (int, bool, error) {
	res, err := o.do(ctx, http.MethodGet, "/models", nil)
	if err == nil {
		return 0, true, res.Body.Close()
	}
	if _, answered := errors.AsType[failure](err); answered && !strings.HasPrefix(err.Error(), "401") {
		err = nil
	}
	return 0, true, err
}

func (o *openAI) chat(ctx context.Context, c *Client, messages []Message, tools []Tool, format json.RawMessage, alive func()) (Reply, error) {
	var history []wireMessage
	for _, m := range messages {
		wire := wireMessage{Role: m.Role, Content: m.Content}
		if m.Answers != nil {
			wire.ToolCallID = m.Answers.ID
		}
		for _, call := range m.Calls {
			wc := wireCall{ID: call.ID, Type: "function"}
			wc.Function.Name, wc.Function.Arguments = call.Name, string(call.Args)
			wire.ToolCalls = append(wire.ToolCalls, wc)
		}
		history = append(history, wire)
	}
	limit := "max_tokens"
	if strings.Contains(o.base, "openai.") { // its newer models refuse the name that all other servers know
		limit = "max_completion_tokens"
	}
	req := map[string]any{"model": c.Name, "messages": history, limit: c.MaxReply(), "stream": true, "stream_options": map[string]bool{"include_usage": true}}
	var functions []any
	for _, t := range tools {
		functions = append(functions, map[string]any{"type": "function", "function": map[string]any{"name": t.Name, "description": t.Description, "parameters": t.Schema}})
	}
	if functions != nil {
		req["tools"] = functions
	} else if format != nil {
		req["response_format"] = map[string]any{"type": "json_schema", "json_schema": map[string]any{"name": "action", "schema": format}}
	}
	body, err := json.Marshal(req)
	if err != nil {
		return Reply{}, err
	}
	res, err := o.do(ctx, http.MethodPost, "/chat/completions", body)
	if err != nil {
		return Reply{}, err
	}
	defer res.Body.Close()
	var stream completion
	if strings.Contains(res.Header.Get("Content-Type"), "json") { // a server that does not stream
		var whole []byte
		if whole, err = io.ReadAll(io.LimitReader(res.Body, 16<<20)); err == nil {
			err = stream.add(whole)
		}
	}
	lines := bufio.NewScanner(res.Body)
	lines.Buffer(nil, 16<<20)
	for err == nil && lines.Scan() {
		alive()
		if data, ok := bytes.CutPrefix(lines.Bytes(), []byte("data:")); ok && string(bytes.TrimSpace(data)) != "[DONE]" {
			err = stream.add(data)
		}
	}
	if err = errors.Join(err, lines.Err()); err == nil && !stream.done {
		err = errors.New("the reply ended before it was done")
	}
	if stream.Tokens == 0 { // a budget must bind even where the server does not count
		stream.Tokens = (len(body) + len(stream.Content)) / 4
	}
	return stream.Reply, err
}

// completion gathers a reply from its chunks.
type completion struct {
	Reply
	indexes []int // of each call, on the wire
	done    bool
}

func (c *completion) add(data []byte) error {
	var chunk struct {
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
	if err := json.Unmarshal(data, &chunk); err != nil {
		return err
	} else if len(chunk.Error) > len("null") {
		return classify(http.StatusInternalServerError, errors.New(string(chunk.Error)))
	}
	c.Tokens = max(c.Tokens, chunk.Usage.Prompt+chunk.Usage.Completion)
	for _, choice := range chunk.Choices {
		c.Content += choice.Delta.Content + choice.Message.Content
		for _, part := range slices.Concat(choice.Delta.ToolCalls, choice.Message.ToolCalls) {
			i := len(c.Calls) - 1
			for i >= 0 && c.indexes[i] != part.Index {
				i--
			}
			if i < 0 || part.ID != "" && part.ID != c.Calls[i].ID {
				i, c.Calls, c.indexes = len(c.Calls), append(c.Calls, Call{ID: part.ID, Name: part.Function.Name}), append(c.indexes, part.Index)
			}
			c.Calls[i].Args = append(c.Calls[i].Args, part.Function.Arguments...)
		}
		c.done, c.Cut = c.done || choice.FinishReason != "", c.Cut || choice.FinishReason == "length"
	}
	return nil
}
