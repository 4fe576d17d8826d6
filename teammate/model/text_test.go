package model

import (
	"encoding/json"
	"strings"
	"testing"

	"baton/teammate/config"
)

func TestOnlyAReplyOfCallsIsRecovered(t *testing.T) {
	const call = `{"name": "approve", "arguments": {"evidence": ["a </think> b"]}}`
	const xml = "<function=submit>\n<parameter=summary>\nx\n</parameter>\n</function>"
	for reply, want := range map[string]int{
		"JSON":                                 1,
		"```json\nJSON\n```\n```\nJSON\n```":   2,
		"[TOOL_CALLS][JSON, JSON]":             2,
		"<tool_call>\n" + xml + "</tool_call>": 1,
		"<think>Or JSON?</think>JSON":          0, // the thought ends within the quotation, and what is left is no call
		"<think>Hm.</think>JSON":               1,
		"Hm.\n</think>\nJSON":                  1,
		"I cannot approve JSON":                0,
		"JSON is what I will not say":          0,
		"Wrong:\n```json\nJSON\n```":           0,
		"`JSON`":                               0,
		"> JSON":                               0,
		"It prints </think> JSON":              0,
		"Never write " + xml:                   0,
		`{"example": JSON}`:                    0,
	} {
		if got := ParseCalls(strings.ReplaceAll(reply, "JSON", call)); len(got) != want {
			t.Errorf("%q has %d calls, want %d", reply, len(got), want)
		}
	}
}

func TestOnlyALocalModelCallsInText(t *testing.T) {
	for _, c := range []struct {
		url, model string
		provider   provider
		want       bool
	}{
		{url: "http://gpu.example.com:11434", model: "qwen3", want: true},
		{url: "http://127.0.0.1:8080/v1", model: "qwen3", want: true},
		{url: "http://192.168.1.4:8000/v1", model: "qwen3", want: true},
		{url: "http://gpu-box:8000/v1", model: "qwen3", want: true},
		{url: "http://127.0.0.1:11434", model: "gpt-oss:120b-cloud"},
		{url: "http://127.0.0.1:4000/v1", model: "claude-sonnet-4"},
		{url: "http://127.0.0.1:4000/v1", model: "any", provider: providers[0]},
		{url: "https://api.example.com/v1", model: "qwen3"},
	} {
		h, err := newHost(config.Host{URL: c.url}, c.provider)
		if err != nil {
			t.Fatal(err)
		}
		client := Client{hosts: []*host{h}, served: c.model}
		if got := client.CallsInText(); got != c.want {
			t.Errorf("%s at %s: %v, want %v", c.model, c.url, got, c.want)
		}
	}
	text := Reply{Message: Message{Content: `{"name": "submit", "arguments": {}}`}}
	if got := normalizeReply(text, nil, false); len(got.Calls) > 0 || got.Content != text.Content {
		t.Errorf("a hosted model's text became %+v", got.Message)
	}
}

func TestMaskingKeepsTheRestOfACall(t *testing.T) {
	m := Message{Original: &Original{}, Calls: []Call{{Args: json.RawMessage(`{"z": 1e400, "a": ["<ok>", "x hu\u0073h"]}`)}}}
	got := m.Masked(strings.NewReplacer("hush", "[masked]").Replace)
	if args := string(got.Calls[0].Args); args != `{"z": 1e400, "a": ["<ok>", "x [masked]"]}` || got.Original != nil {
		t.Errorf("got %s, with the original %v", args, got.Original)
	}
	if same := m.Masked(strings.Clone); string(same.Calls[0].Args) != string(m.Calls[0].Args) || same.Original == nil {
		t.Errorf("a message with no secret became %+v", same)
	}
}
