package tool

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func TestCleanedNamesAreValidAndDistinct(t *testing.T) {
	long := strings.Repeat("a", 127)
	var names []string
	for _, tool := range []string{"search", "a.b", "a_b", "a/b", long + "1", long + "2", "größe"} {
		name := cleanName("1docs", tool, names)
		if !regexp.MustCompile(`^[A-Za-z_][\w-]{0,63}$`).MatchString(name) || slices.Contains(names, name) {
			t.Errorf("%s became %s, after %v", tool, name, names)
		}
		names = append(names, name)
	}
	if name := cleanName("docs", "search", nil); name != "docs__search" {
		t.Errorf("a clean name became %s", name)
	}
}

func TestCleanedSchemas(t *testing.T) {
	const defs = `"$defs":{"Day":{"enum":["mon",null]},"Loop":{"$ref":"#/$defs/Loop"}}`
	for property, want := range map[string]string{
		`{"type":["null","array"]}`:                                        `{"items":{"type":"string"},"type":"array"}`,
		`{"anyOf":[{"type":"integer"},{"type":"null"}],"description":"n"}`: `{"description":"n","type":"integer"}`,
		`{"oneOf":[{"type":"integer"},{"const":"all"}]}`:                   `{"anyOf":[{"type":"integer"},{"enum":["all"],"type":"string"}]}`,
		`{"allOf":[{"$ref":"#/$defs/Day"}],"title":"Day"}`:                 `{"enum":["mon"],"type":"string"}`,
		`{"type":"string","format":"uri","default":"x"}`:                   `{"type":"string"}`,
		`{"enum":[1,2]}`:          `{"type":"number"}`,
		`{"$ref":"#/$defs/Loop"}`: `{"type":"string"}`,
		`{"$ref":"#/nowhere"}`:    `{"type":"string"}`,
		`true`:                    `{"type":"string"}`,
	} {
		got := cleaned(t, `{"$schema":"x",`+defs+`,"additionalProperties":false,"required":["p","gone"],"properties":{"p":`+property+`}}`)
		if got != `{"properties":{"p":`+want+`},"required":["p"],"type":"object"}` {
			t.Errorf("%s became %s", property, got)
		}
	}
	for rawSchema, want := range map[string]string{
		`null`: `{"properties":{},"type":"object"}`,
		`{"oneOf":[{"properties":{"a":{"type":"boolean"}},"required":["a"]}]}`: `{"properties":{"a":{"type":"boolean"}},"type":"object"}`,
	} {
		if got := cleaned(t, rawSchema); got != want {
			t.Errorf("%s became %s", rawSchema, got)
		}
	}
	if tree := cleaned(t, `{"properties":{"child":{"$ref":"#"}}}`); strings.Contains(tree, "$ref") || strings.Count(tree, "child") != maxRefDepth+1 {
		t.Errorf("a tree became %s", tree)
	}
}

func cleaned(t *testing.T, text string) string {
	var rawSchema any
	if err := json.Unmarshal([]byte(text), &rawSchema); err != nil {
		t.Fatal(err)
	}
	clean, err := cleanSchema(rawSchema)
	if err != nil {
		t.Fatal(err)
	}
	return string(clean)
}
