package tool

// This file puts another server's tool names and schemas into the form that every provider takes.
// One that a provider refuses would fail each request, whatever the model wanted to call.

import (
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"

	"baton/schema"
)

const (
	maxName     = 64 // characters
	nameDigest  = 8  // characters, which tell apart names that would be the same
	maxRefDepth = 4  // of references within references; a schema may refer to itself
)

// cleanName returns the name under which a model gets a server's tool: one that is not taken.
func cleanName(server, tool string, taken []string) string {
	full := server + "__" + tool
	name := regexp.MustCompile(`[^A-Za-z0-9_-]`).ReplaceAllString(full, "_")
	if strings.ContainsAny(name[:1], "0123456789-") {
		name = "_" + name
	}
	if len(name) <= maxName && !slices.Contains(taken, name) {
		return name
	}
	return name[:min(len(name), maxName-nameDigest-1)] + "_" + schema.Sum([]byte(full))[:nameDigest]
}

// node is a JSON Schema, or a part of one.
type node = map[string]any

// keptKeywords are taken by every provider as they are. The server still checks a call against the rest.
var keptKeywords = strings.Fields("description minimum maximum minLength maxLength minItems maxItems")

// cleanSchema returns a tool's schema as an object in which each value has one type, and there are no references.
func cleanSchema(rawSchema any) (json.RawMessage, error) {
	root, _ := rawSchema.(node)
	c := cleaner{root: root}
	top, depth := c.flatten(root, 0)
	for _, choice := range choices(top) { // no provider takes a choice at the top, so it gets the properties of each
		choice, _ := c.flatten(choice, depth)
		top["properties"] = merged(choice["properties"], top["properties"])
	}
	clean := node{"type": "object"}
	c.addProperties(clean, top, depth)
	return json.Marshal(clean)
}

type cleaner struct{ root node }

func (c cleaner) clean(part any, depth int) node {
	n, depth := c.flatten(part, depth)
	clean := node{}
	for _, keyword := range keptKeywords {
		if value, ok := n[keyword]; ok {
			clean[keyword] = value
		}
	}
	if all := choices(n); len(all) > 0 && n["type"] == nil && n["properties"] == nil {
		return c.choose(clean, all, depth)
	}
	clean["type"] = typeOf(n)
	switch clean["type"] {
	case "object":
		c.addProperties(clean, n, depth)
	case "array":
		clean["items"] = c.clean(n["items"], depth)
	case "string":
		if values := append(texts(n["enum"]), texts(n["const"])...); len(values) > 0 {
			clean["enum"] = values
		}
	}
	return clean
}

// choose cleans a choice between schemas. One that leaves a single schema becomes that.
func (c cleaner) choose(clean node, all []any, depth int) node {
	var cleaned []node
	for _, choice := range all {
		cleaned = append(cleaned, c.clean(choice, depth))
	}
	if len(cleaned) == 1 {
		return merged(cleaned[0], clean)
	}
	clean["anyOf"] = cleaned
	return clean
}

func (c cleaner) addProperties(clean, n node, depth int) {
	properties := node{}
	given, _ := n["properties"].(node)
	for name, property := range given {
		properties[name] = c.clean(property, depth)
	}
	clean["properties"] = properties
	required := slices.DeleteFunc(texts(n["required"]), func(name string) bool { return properties[name] == nil })
	if len(required) > 0 {
		clean["required"] = required
	}
}

// flatten returns a copy of a schema with its $ref and allOf merged in, and the depth of references reached.
func (c cleaner) flatten(part any, depth int) (node, int) {
	n := merged(part, nil)
	parts, _ := n["allOf"].([]any)
	if ref, ok := n["$ref"].(string); ok {
		if depth >= maxRefDepth {
			return node{"type": typeOf(c.lookUp(ref))}, depth
		}
		parts = append(slices.Clip(parts), c.lookUp(ref))
		depth++
	}
	deepest := depth
	for _, part := range parts {
		more, reached := c.flatten(part, depth)
		deepest = max(deepest, reached)
		if more["properties"] != nil {
			n["properties"] = merged(more["properties"], n["properties"])
			n["required"] = append(texts(more["required"]), texts(n["required"])...)
		}
		n = merged(more, n)
	}
	return n, deepest
}

// lookUp returns what a reference within the schema points at, or nil.
func (c cleaner) lookUp(ref string) node {
	at := c.root
	for _, key := range strings.Split(ref, "/")[1:] {
		at, _ = at[key].(node)
	}
	return at
}

// merged returns the union of two objects, in which the second wins. A value that is not an object counts as empty.
func merged(first, second any) node {
	both := node{}
	for _, part := range []any{first, second} {
		keys, _ := part.(node)
		maps.Copy(both, keys)
	}
	return both
}

// choices lists the schemas of which n must meet one, besides null.
func choices(n node) []any {
	some, _ := n["anyOf"].([]any)
	one, _ := n["oneOf"].([]any)
	return slices.DeleteFunc(slices.Concat(some, one), func(choice any) bool { return merged(choice, nil)["type"] == "null" })
}

// typeOf returns the one type that a schema is offered with. What may be anything is offered as text.
func typeOf(n node) string {
	for _, kind := range texts(n["type"]) {
		if kind != "null" {
			return kind
		}
	}
	switch {
	case n["properties"] != nil:
		return "object"
	case n["items"] != nil:
		return "array"
	}
	example := n["const"]
	if values, _ := n["enum"].([]any); len(values) > 0 {
		example = values[0]
	}
	switch example.(type) {
	case float64:
		return "number"
	case bool:
		return "boolean"
	}
	return "string"
}

// texts returns the texts in a list, or a single one as a list.
func texts(value any) (all []string) {
	switch value := value.(type) {
	case string:
		return []string{value}
	case []string:
		return slices.Clone(value)
	case []any:
		for _, item := range value {
			if text, ok := item.(string); ok {
				all = append(all, text)
			}
		}
	}
	return all
}
