package model

// This file reads the answer of a chat completions server.

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"baton/schema"
)

// chatChunk is one event of a stream, or the whole answer of a server that does not stream.
type chatChunk struct {
	Error   json.RawMessage
	Choices []struct {
		Delta, Message chatDelta
		FinishReason   string `json:"finish_reason"`
		Error          json.RawMessage
	}
	Usage *chatUsage
}

type chatDelta struct {
	Content, Refusal string
	ToolCalls        []chatCallDelta `json:"tool_calls"`
	chatReasoning
}

type chatCallDelta struct {
	Index int
	chatCall
}

// inputDetails is the part of the input that went through a cache, as OpenAI's APIs tell it.
type inputDetails struct {
	Cached     int `json:"cached_tokens"`
	CacheWrite int `json:"cache_write_tokens"`
}

// split returns the usage of a request whose input includes the details.
func (d inputDetails) split(input, output int) schema.Usage {
	return schema.Usage{Input: max(input-d.Cached-d.CacheWrite, 0), Cached: d.Cached, CacheWrite: d.CacheWrite, Output: output}
}

type chatUsage struct {
	Prompt     int          `json:"prompt_tokens"`
	Completion int          `json:"completion_tokens"`
	Total      int          `json:"total_tokens"` // only here does Gemini count its thinking
	Details    inputDetails `json:"prompt_tokens_details"`
	CacheHit   int          `json:"prompt_cache_hit_tokens"` // DeepSeek's

	// OpenRouter's charge. If the user brings their own key, the upstream provider charges as well.
	Cost        json.RawMessage
	OwnKey      bool `json:"is_byok"`
	CostDetails struct {
		Upstream float64 `json:"upstream_inference_cost"`
	} `json:"cost_details"`
}

func (u chatUsage) usage() schema.Usage {
	u.Details.Cached = max(u.Details.Cached, u.CacheHit)
	used := u.Details.split(u.Prompt, max(u.Completion, u.Total-u.Prompt))
	_ = json.Unmarshal(u.Cost, &used.Dollars) // other servers mean other things by it
	if u.OwnKey {
		used.Dollars += u.CostDetails.Upstream
	}
	return used
}

// completion gathers a reply from its chunks.
type completion struct {
	message chatMessage
	indexes []int // of each call, on the wire
	refusal string
	finish  string
	usage   schema.Usage
}

func (c *completion) add(data []byte) error {
	var chunk chatChunk
	if err := json.Unmarshal(data, &chunk); err != nil {
		return fmt.Errorf("decoding the server's event: %w", err)
	}
	if isPresent(chunk.Error) && c.finish != "length" { // OpenRouter may follow a cut reply with an error that says the same
		return classify(http.StatusOK, nil, chunk.Error)
	}
	if chunk.Usage != nil && chunk.Usage.Prompt > 0 {
		c.usage = chunk.Usage.usage()
	}
	for _, choice := range chunk.Choices {
		if isPresent(choice.Error) {
			return classify(http.StatusOK, nil, choice.Error)
		}
		c.addDelta(choice.Delta)
		c.addDelta(choice.Message)
		if c.finish == "" || choice.FinishReason == "length" {
			c.finish = choice.FinishReason
		}
	}
	return nil
}

func (c *completion) addDelta(delta chatDelta) {
	m := &c.message
	m.Content += delta.Content
	c.refusal += delta.Refusal
	m.Reasoning += delta.Reasoning
	if delta.ReasoningContent != nil {
		m.ReasoningContent = cmp.Or(m.ReasoningContent, new(""))
		*m.ReasoningContent += *delta.ReasoningContent
	}
	for _, detail := range delta.ReasoningDetails {
		m.ReasoningDetails = addDetail(m.ReasoningDetails, detail)
	}
	if isPresent(delta.ExtraContent) {
		m.ExtraContent = delta.ExtraContent
	}
	for _, part := range delta.ToolCalls {
		call := c.callOf(part)
		call.Function.Name = cmp.Or(call.Function.Name, part.Function.Name)
		call.Function.Arguments += part.Function.Arguments
		if isPresent(part.ExtraContent) {
			call.ExtraContent = part.ExtraContent
		}
	}
}

// addDetail adds a part of OpenRouter's reasoning. Text and summaries come in pieces, and must go back whole.
func addDetail(details []fields, part fields) []fields {
	key := strings.TrimPrefix(part.text("type"), "reasoning.")
	if len(details) == 0 || key != "text" && key != "summary" {
		return append(details, part)
	}
	last := details[len(details)-1]
	signedOff := last.text("signature") != "" && part.text(key) != ""
	if last.text("type") != part.text("type") || signedOff {
		return append(details, part)
	}
	whole := last.text(key) + part.text(key)
	for name, value := range part {
		if !isPresent(last[name]) || string(last[name]) == `""` {
			last[name] = value
		}
	}
	last.setText(key, whole)
	return details
}

// callOf returns the call that a part continues, or else opens one. Some servers
// give every call the same index, so a new id, or a name after whole arguments, also opens one.
func (c *completion) callOf(part chatCallDelta) *chatCall {
	for i, index := range slices.Backward(c.indexes) {
		if index != part.Index {
			continue
		}
		call := &c.message.ToolCalls[i]
		newID := part.ID != "" && part.ID != call.ID
		newName := part.ID == "" && part.Function.Name != "" && part.Function.Arguments != "" && isObject([]byte(call.Function.Arguments))
		if !newID && !newName {
			return call
		}
		break
	}
	c.message.ToolCalls = append(c.message.ToolCalls, chatCall{ID: part.ID})
	c.indexes = append(c.indexes, part.Index)
	return &c.message.ToolCalls[len(c.indexes)-1]
}

// endError returns why the reply cannot be used, or nil.
func (c *completion) endError() error {
	switch finish := errorText(strings.ToLower(c.finish)); {
	case finish == "":
		return errUnfinished
	case c.refusal != "" || finish.containsAny(refusalPhrases...):
		return declined(cmp.Or(c.refusal, "the provider's filter stopped the reply"))
	case finish.containsAny(garbledPhrases...):
		return failure{error: errors.New(c.finish), kind: ErrGarbled}
	case finish == "error" || finish == "insufficient_system_resource":
		return errors.New("the server broke off its reply: " + c.finish)
	}
	return nil
}

func (c *completion) answer() (answer, error) {
	if err := c.endError(); err != nil {
		return answer{}, err
	}
	m := c.message
	reply := Reply{Message: Message{Content: m.Content, Thinking: m.Reasoning}, Usage: c.usage, Cut: c.finish == "length"}
	if m.ReasoningContent != nil {
		reply.Thinking = cmp.Or(*m.ReasoningContent, m.Reasoning)
	}
	for _, call := range m.ToolCalls {
		reply.Calls = append(reply.Calls, Call{ID: call.ID, Name: call.Function.Name, Args: json.RawMessage(call.Function.Arguments)})
	}
	if len(m.ReasoningDetails) > 0 { // the details hold the same text
		m.Reasoning = ""
	}
	m.Content = "" // the Message stores the content
	turn, err := json.Marshal(m)
	return answer{Reply: reply, turn: turn}, err
}
