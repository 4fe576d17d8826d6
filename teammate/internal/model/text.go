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

// maxJSONTries bounds the work on a reply that is full of braces.
const maxJSONTries = 200

// callOpenings are what models put before a call, from the inside out.
var callOpenings = []string{"[", "```json", "```", "<tool_call>", "[TOOL_CALLS]"}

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
	answer := afterThinking(text)
	find := jsonCalls
	if strings.Contains(answer, "<function=") {
		find = xmlCalls
	}
	calls, start := find(answer)
	if len(calls) == 0 {
		return nil, text
	}
	prose = strings.TrimSpace(answer[:start])
	for _, opening := range callOpenings {
		prose = strings.TrimSpace(strings.TrimSuffix(prose, opening))
	}
	return calls, prose
}

// xmlCalls returns the calls written as <function=NAME>, and where the first one starts.
func xmlCalls(text string) (calls []Call, start int) {
	function := regexp.MustCompile(`(?s)<function=([\w.]+)>(.*?)</function>`)
	for _, at := range function.FindAllStringSubmatchIndex(text, -1) {
		if len(calls) == 0 {
			start = at[0]
		}
		name := text[at[2]:at[3]]
		body := text[at[4]:at[5]]
		calls = append(calls, Call{Name: name, Args: xmlArguments(body)})
	}
	return calls, start
}

// xmlArguments reads the body of a function, which is JSON or a row of <parameter=NAME>.
func xmlArguments(body string) json.RawMessage {
	if json.Valid([]byte(body)) {
		return json.RawMessage(body)
	}
	parameter := regexp.MustCompile(`(?s)<parameter=(\w+)>\n?(.*?)\n?</parameter>`)
	values := map[string]string{}
	for _, match := range parameter.FindAllStringSubmatch(body, -1) {
		values[match[1]] = match[2]
	}
	args, _ := json.Marshal(values)
	return args
}

// jsonCalls returns the calls written as JSON objects, and where the first one starts.
func jsonCalls(text string) (calls []Call, start int) {
	at := 0
	for range maxJSONTries {
		skip := strings.IndexByte(text[at:], '{')
		if skip < 0 {
			break
		}
		at += skip
		call, length := leadingCall(text[at:])
		if length == 0 {
			at++
			continue
		}
		if len(calls) == 0 {
			start = at
		}
		calls = append(calls, call)
		at += length
	}
	return calls, start
}

// leadingCall returns the JSON call that text opens with, and its length, which is 0 if there is none.
func leadingCall(text string) (call Call, length int) {
	var written struct {
		Name, Tool                         string
		Arguments, Parameters, Args, Input json.RawMessage
	}
	dec := json.NewDecoder(strings.NewReader(text))
	if dec.Decode(&written) != nil {
		return Call{}, 0
	}
	name := cmp.Or(written.Name, written.Tool)
	args := cmp.Or(string(written.Arguments), string(written.Parameters), string(written.Args), string(written.Input))
	if name == "" || args == "" {
		return Call{}, 0
	}
	return Call{Name: name, Args: json.RawMessage(args)}, int(dec.InputOffset())
}

// object returns arguments as a JSON object. Some models wrap it in a string,
// or in the whole call again; what is no object at all is kept, for the tool to refuse.
func object(name string, args json.RawMessage) json.RawMessage {
	var inner string
	if json.Unmarshal(args, &inner) == nil {
		args = json.RawMessage(inner)
	}
	var whole struct {
		Name, Function, Tool string
		Arguments            json.RawMessage
	}
	err := json.Unmarshal(args, &whole)
	repeatsCall := err == nil && whole.Arguments != nil && cmp.Or(whole.Name, whole.Function, whole.Tool) == name
	if repeatsCall {
		return object(name, whole.Arguments)
	}
	if len(args) == 0 {
		return json.RawMessage("{}")
	}
	if !isObject(args) {
		args, _ = json.Marshal(map[string]string{"unreadable": string(args)})
	}
	return args
}

func isObject(data []byte) bool {
	var object fields
	return json.Unmarshal(data, &object) == nil && object != nil
}

// inWords recasts a conversation for a model with no tool calls of its own. It
// is told of any choices last: there they leave the server's cache whole, and
// cannot tempt it when it is asked for a file.
func inWords(messages []Message, choices []Tool) []Message {
	var out []Message
	for _, m := range messages {
		switch {
		case m.Answers != nil:
			m = Message{Role: User, Content: "Result of " + m.Answers.Name + ":\n" + m.Content}
		case len(m.Calls) > 0: // one that was dictated stays in the model's own words
			m = Message{Role: m.Role, Content: cmp.Or(m.Content, callAsText(m.Calls[0]))}
		}
		out = append(out, m)
	}
	if len(choices) > 0 {
		out[len(out)-1].Content += menu(choices)
	}
	return out
}

func callAsText(call Call) string {
	var text bytes.Buffer
	enc := json.NewEncoder(&text)
	enc.SetEscapeHTML(false)
	_ = enc.Encode(Call{Name: call.Name, Args: call.Args})
	return strings.TrimSpace(text.String())
}

// menu lists the actions, each with the arguments that it requires.
func menu(choices []Tool) string {
	var text strings.Builder
	text.WriteString("\nReply with one of these actions, as {\"name\": ..., \"arguments\": {...}}:\n")
	for _, t := range choices {
		var shape struct{ Required []string }
		_ = json.Unmarshal(t.Schema, &shape)
		fmt.Fprintf(&text, "- %s(%s): %s\n", t.Name, strings.Join(shape.Required, ", "), t.Description)
	}
	return text.String()
}

// oneOf returns a schema that allows nothing but one call.
func oneOf(choices []Tool) json.RawMessage {
	const oneCall = `{"type":"object","properties":{"name":{"const":%q},"arguments":%s},"required":["name","arguments"]}`
	var shapes []string
	for _, t := range choices {
		shapes = append(shapes, fmt.Sprintf(oneCall, t.Name, t.Schema))
	}
	return json.RawMessage(`{"anyOf":[` + strings.Join(shapes, ",") + `]}`)
}
