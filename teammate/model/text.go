package model

// This file deals with models whose tool calls travel as text.

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"strings"

	"baton/schema"
)

// callWrapping matches what models put around and between calls.
var callWrapping = schema.Pattern("^(?:[\\s,;]|```\\w*|</?tool_calls?>|\\[TOOL_CALLS\\]|<\\|python_tag\\|>|[\\[\\]])*")

var xmlFunction = schema.Pattern(`(?s)^<function=([\w.]+)>(.*?)</function>`)

// afterThinking drops the thoughts that some servers leave in a reply. If the opening tag was part
// of the prompt, the closing tag must start a line. Elsewhere in a line, the reply is only quoting it.
func afterThinking(text string) string {
	thoughts, answer, ok := strings.Cut(text, "</think>")
	opened := strings.HasPrefix(strings.TrimSpace(thoughts), "<think>")
	if ok && (opened || blank(thoughts) || strings.HasSuffix(thoughts, "\n")) {
		return answer
	}
	return text
}

// ParseCalls returns the calls of a reply that is nothing but calls: JSON that is bare, fenced or tagged,
// or the XML that some coding models write. A reply with any prose in it has none, whatever it quotes.
func ParseCalls(text string) []Call {
	if calls := onlyCalls(text); len(calls) > 0 {
		return calls
	}
	return onlyCalls(afterThinking(text))
}

func onlyCalls(text string) (calls []Call) {
	for {
		text = text[len(callWrapping().FindString(text)):]
		if text == "" {
			return calls
		}
		call, length := leadingCall(text)
		if m := xmlFunction().FindStringSubmatch(text); m != nil {
			call, length = Call{Name: m[1], Args: xmlArguments(m[2])}, len(m[0])
		}
		if length == 0 {
			return nil
		}
		calls = append(calls, call)
		text = text[length:]
	}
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
	args, _ := json.Marshal(values) // strings always encode
	return args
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

// argumentObject returns arguments as a JSON object. Some models wrap the object in a string, or in
// the whole call. Anything else is kept under the key "unreadable", so that the tool refuses it.
func argumentObject(name string, args json.RawMessage) json.RawMessage {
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
		return argumentObject(name, whole.Arguments)
	}
	if len(args) == 0 {
		return json.RawMessage("{}")
	}
	if !isObject(args) {
		args, _ = json.Marshal(map[string]string{"unreadable": string(args)}) // strings always encode
	}
	return args
}

func isObject(data []byte) bool {
	var object fields
	return json.Unmarshal(data, &object) == nil && object != nil
}

// asPlainText rewrites a conversation for a model with no native tool calls. The list of actions
// goes last, which keeps the server's cached prefix valid, and lets a request for a file omit the list.
func asPlainText(messages []Message, choices []Tool) []Message {
	var out []Message
	for _, m := range messages {
		switch {
		case m.Answers != nil:
			m = Message{Role: User, Content: "Result of " + m.Answers.Name + ":\n" + m.Content}
		case len(m.Calls) > 0: // a call that the model wrote as text keeps that text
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
	_ = enc.Encode(Call{Name: call.Name, Args: call.Args}) // the arguments are valid JSON
	return strings.TrimSpace(text.String())
}

// menu lists the actions, each with the arguments that it requires.
func menu(choices []Tool) string {
	var text strings.Builder
	text.WriteString("\nReply with one of these actions, as {\"name\": ..., \"arguments\": {...}}:\n")
	for _, t := range choices {
		var shape struct{ Required []string }
		_ = json.Unmarshal(t.Schema, &shape) // an invalid schema fails when the request is encoded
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
