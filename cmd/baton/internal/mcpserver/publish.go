package mcpserver

// This file publishes the tools' schemas in the form that every client and provider accepts.
// Calls are still checked against the full schemas, which also allow null for a list and true for a wait.

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

func publishPlainly(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
		result, err := next(ctx, method, req)
		list, isList := result.(*mcp.ListToolsResult)
		if err != nil || !isList {
			return result, err
		}
		for i, tool := range list.Tools {
			published := *tool
			published.InputSchema, err = plainSchema(tool.InputSchema)
			if err != nil {
				return nil, err
			}
			list.Tools[i] = &published
		}
		return list, nil
	}
}

// plainSchema gives each property exactly one type, and leaves out the keywords that some providers refuse.
func plainSchema(full any) (any, error) {
	var plain struct {
		Type       string                    `json:"type"`
		Properties map[string]map[string]any `json:"properties"`
		Required   []string                  `json:"required,omitempty"`
	}
	data, err := json.Marshal(full)
	if err != nil {
		return nil, err
	}
	if err := json.Unmarshal(data, &plain); err != nil {
		return nil, err
	}
	for _, property := range plain.Properties {
		if kinds, several := property["type"].([]any); several {
			property["type"] = slices.DeleteFunc(kinds, func(kind any) bool { return kind == "null" })[0]
		}
	}
	if wait := plain.Properties["wait"]; wait != nil {
		wait["type"] = "number"
	}
	return plain, nil
}
