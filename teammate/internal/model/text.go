package model

// This file deals with models whose tool calls travel as text.

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
)

// afterThinking drops the thoughts that some servers leave in a reply.
func afterThinking(text string) string {
	if _, answer, ok := strings.Cut(text, "</think>"); ok {
		return answer
	}
	return text
}

// Recover finds tool calls in prose: JSON that is bare, fenced or tagged, and
// the XML that some coding models write. It returns them, and the prose before them.
func Recover(text string) (calls []Call, prose string) {
	prose, text = text, afterThinking(text)
	found := func(at int, call Call) {
		if calls == nil {
			prose = strings.TrimSpace(text[:at])
			for _, opening := range []string{"[", "```json", "```", "<tool_call>", "[TOOL_CALLS]"} {
				prose = strings.TrimSpace(strings.TrimSuffix(prose, opening))
			}
		}
		calls = append(calls, call)
	}
	if strings.Contains(text, "<function=") {
		parameter := regexp.MustCompile(`(?s)<parameter=(\w+)>\n?(.*?)\n?</parameter>`)
		for _, at := range regexp.MustCompile(`(?s)<function=([\w.]+)>(.*?)</function>`).FindAllStringSubmatchIndex(text, -1) {
			body, values := text[at[4]:at[5]], map[string]string{}
			for _, p := range parameter.FindAllStringSubmatch(body, -1) {
				values[p[1]] = p[2]
			}
			args, _ := json.Marshal(values)
			if json.Valid([]byte(body)) {
				args = []byte(body)
			}
			found(at[0], Call{Name: text[at[2]:at[3]], Args: args})
		}
		return calls, prose
	}
	for i, tries := 0, 0; i < len(text) && tries < 200; i++ {
		if text[i] != '{' {
			continue
		}
		tries++
		var c struct {
			Name, Tool                         string
			Arguments, Parameters, Args, Input json.RawMessage
		}
		dec := json.NewDecoder(strings.NewReader(text[i:]))
		if dec.Decode(&c) != nil {
			continue
		}
		args := cmp.Or(string(c.Arguments), string(c.Parameters), string(c.Args), string(c.Input))
		if name := cmp.Or(c.Name, c.Tool); name != "" && args != "" {
			found(i, Call{Name: name, Args: json.RawMessage(args)})
			i += int(dec.InputOffset()) - 1
		}
	}
	return calls, prose
}

// inWords recasts a conversation for a model with no tool calls of its own. It
// is told of any choices last: there they leave the server's cache whole, and
// cannot tempt it when it is asked for a file.
func inWords(messages []Message, choices []Tool) (out []Message) {
	for _, m := range messages {
		switch {
		case m.Answers != nil:
			m = Message{Role: "user", Content: "Result of " + m.Answers.Name + ":\n" + m.Content}
		case len(m.Calls) > 0: // one that was dictated stays in the model's own words
			var text bytes.Buffer
			enc := json.NewEncoder(&text)
			enc.SetEscapeHTML(false)
			_ = enc.Encode(m.Calls[0])
			m = Message{Role: m.Role, Content: cmp.Or(m.Content, strings.TrimSpace(text.String()))}
		}
		out = append(out, m)
	}
	last := &out[len(out)-1].Content
	if len(choices) > 0 {
		*last += "\nReply with one of these actions, as {\"name\": ..., \"arguments\": {...}}:\n"
	}
	for _, t := range choices {
		var shape struct{ Required []string }
		_ = json.Unmarshal(t.Schema, &shape)
		*last += fmt.Sprintf("- %s(%s): %s\n", t.Name, strings.Join(shape.Required, ", "), t.Description)
	}
	return out
}

// oneOf returns a schema that allows nothing but one call.
func oneOf(choices []Tool) json.RawMessage {
	var shapes []string
	for _, t := range choices {
		shapes = append(shapes, fmt.Sprintf(`{"type":"object","properties":{"name":{"const":%q},"arguments":%s},"required":["name","arguments"]}`, t.Name, t.Schema))
	}
	return json.RawMessage(`{"anyOf":[` + strings.Join(shapes, ",") + `]}`)
}
