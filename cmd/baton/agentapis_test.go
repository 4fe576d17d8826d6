//go:build unix

package main

// This file speaks the APIs that only an agent needs: Gemini's own, and Responses as Codex uses it.

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"

	"baton/teammate/model/scripted"
)

func sendEvent(w http.ResponseWriter, event jsonObject) {
	w.Header().Set("Content-Type", "text/event-stream")
	fmt.Fprintf(w, "data: %s\n\n", jsonText(event))
}

func sendError(w http.ResponseWriter, status int, fault jsonObject) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	fmt.Fprint(w, jsonText(jsonObject{"error": fault}))
}

// withTools returns a request that offers some tool.
func withTools(body []byte, offers bool) request {
	r := request{}
	if offers {
		_ = json.Unmarshal([]byte(`{"tools": [{}]}`), &r)
	}
	r.Body = string(body)
	return r
}

func geminiAPI(script func(request) reply) http.HandlerFunc {
	return func(w http.ResponseWriter, req *http.Request) {
		body, _ := io.ReadAll(req.Body)
		answer := script(readGemini(body))
		if answer.Status != 0 {
			sendError(w, answer.Status, jsonObject{"code": answer.Status, "status": "RESOURCE_EXHAUSTED", "message": answer.Text})
			return
		}
		part := jsonObject{"text": answer.Text}
		if answer.Tool != "" {
			part = jsonObject{"functionCall": jsonObject{"name": answer.Tool, "args": answer.Args}}
		}
		response := jsonObject{
			"candidates":    []jsonObject{{"content": jsonObject{"role": "model", "parts": []jsonObject{part}}, "finishReason": "STOP"}},
			"usageMetadata": jsonObject{"promptTokenCount": 100, "candidatesTokenCount": 10, "totalTokenCount": 110},
		}
		if strings.HasSuffix(req.URL.Path, ":streamGenerateContent") {
			sendEvent(w, response)
		} else {
			fmt.Fprint(w, jsonText(response))
		}
	}
}

func readGemini(body []byte) request {
	var in struct {
		Tools    []any
		Contents []struct {
			Role  string
			Parts []struct {
				Text             string
				FunctionResponse any
			}
		}
	}
	_ = json.Unmarshal(body, &in)
	r := withTools(body, len(in.Tools) > 0)
	for _, content := range in.Contents {
		for _, part := range content.Parts {
			message := scripted.Message{Role: content.Role, Content: part.Text}
			if part.FunctionResponse != nil {
				message = scripted.Message{Role: "tool", Content: part.FunctionResponse}
			}
			r.Messages = append(r.Messages, message)
		}
	}
	return r
}

const codexKey = "a-key-for-codex"

// codexCall calls one of Codex's tools, which its model does from a script.
func codexCall(tool string, input any) reply {
	return use("exec", "script", fmt.Sprintf("text(await tools.%s(%s))", tool, jsonText(input)))
}

func codexAPI(script func(request) reply) http.HandlerFunc {
	return func(w http.ResponseWriter, req *http.Request) {
		switch {
		case req.Header.Get("Authorization") != "Bearer "+codexKey:
			sendError(w, http.StatusUnauthorized, jsonObject{"message": "Incorrect API key provided"})
			return
		case req.Method != http.MethodPost: // it tries a WebSocket first
			w.WriteHeader(http.StatusUpgradeRequired)
			return
		}
		body, _ := io.ReadAll(req.Body)
		r := readCodex(body)
		answer := script(r)
		if answer.Status != 0 {
			sendError(w, answer.Status, jsonObject{"type": "insufficient_quota", "code": "insufficient_quota", "message": answer.Text})
			return
		}
		item := jsonObject{"type": "message", "role": "assistant", "content": []jsonObject{{"type": "output_text", "text": answer.Text}}}
		if answer.Tool != "" {
			item = jsonObject{"type": "custom_tool_call", "call_id": fmt.Sprint("c", answered(r)), "name": answer.Tool, "input": answer.Args["script"]}
		}
		usage := jsonObject{"input_tokens": 100, "input_tokens_details": jsonObject{"cached_tokens": 60}, "output_tokens": 10, "total_tokens": 110}
		sendEvent(w, jsonObject{"type": "response.created", "response": jsonObject{"id": "r"}})
		sendEvent(w, jsonObject{"type": "response.output_item.done", "item": item})
		sendEvent(w, jsonObject{"type": "response.completed", "response": jsonObject{"id": "r", "usage": usage}})
	}
}

func readCodex(body []byte) request {
	var in struct {
		Text  struct{ Format any } // set when it asks for a title
		Input []struct {
			Type, Role string
			Content    []struct{ Text string }
			Output     any
		}
	}
	_ = json.Unmarshal(body, &in)
	r := withTools(body, in.Text.Format == nil)
	for _, item := range in.Input {
		if item.Output != nil {
			r.Messages = append(r.Messages, scripted.Message{Role: "tool", Content: item.Output})
		}
		for _, part := range item.Content {
			r.Messages = append(r.Messages, scripted.Message{Role: item.Role, Content: part.Text})
		}
	}
	return r
}
