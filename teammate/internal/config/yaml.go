package config

import (
	"errors"
	"io"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"go.yaml.in/yaml/v3"

	"baton/schema"
)

// decode fills the struct at into from YAML, and reports whether all went well.
func (r *reader) decode(text string, into any) bool {
	var doc, second yaml.Node
	dec := yaml.NewDecoder(strings.NewReader(straighten(text)))
	err := dec.Decode(&doc)
	if err == nil && dec.Decode(&second) == nil && len(second.Content) > 0 && second.Content[0].Tag != "!!null" {
		r.fail(second.Line, `remove the "---" above it`, "a second document starts here")
	}
	if err != nil && !errors.Is(err, io.EOF) {
		line, what := 1, strings.TrimPrefix(err.Error(), "yaml: ")
		if place, rest, ok := strings.Cut(what, ": "); ok && strings.HasPrefix(place, "line ") {
			line, _ = strconv.Atoi(place[len("line "):])
			what = rest
		}
		r.fail(line, "check the indentation here and just above, and quote any value that holds a colon or starts with * or #", "this is not YAML: %s", what)
	} else if err == nil {
		r.lines = map[string]int{}
		r.value(doc.Content[0], reflect.ValueOf(into).Elem(), "the file")
	}
	return len(r.findings) == 0
}

// opening matches a line's indentation, list mark and key.
var opening = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^([\s\x{a0}\x{3000}]*)(-[\s\x{a0}\x{3000}]+)?(?:([\w-]+)[ \x{a0}]*(?:：|:[\s\x{a0}\x{3000}])[\s\x{a0}\x{3000}]*)?`)
})

var spaces = strings.NewReplacer("\t", "  ", "\u00a0", " ", "\u3000", "  ")

// straighten mends, outside block scalars, what keyboards and word processors
// do to YAML's own punctuation. Lines stay where they are.
func straighten(text string) string {
	lines, block := strings.Split(text, "\n"), -1
	for i, line := range lines {
		m := opening().FindStringSubmatch(line)
		indent, rest := spaces.Replace(m[1]), strings.TrimRight(strings.ReplaceAll(line[len(m[0]):], "\u00a0", " "), " \t\u3000")
		if block >= 0 && (len(indent) > block || line == m[1]) {
			lines[i] = indent + line[len(m[1]):]
			continue
		}
		if inner, ok := strings.CutPrefix(rest, "“"); ok && strings.HasSuffix(inner, "”") {
			rest = strconv.Quote(strings.TrimSuffix(inner, "”"))
		} else if strings.HasPrefix(rest, "[") || strings.HasPrefix(rest, "{") {
			rest = strings.NewReplacer("：", ": ", "，", ", ", "“", `"`, "”", `"`).Replace(rest)
		}
		lines[i], block = indent+spaces.Replace(m[2]), -1
		if m[3] != "" {
			lines[i] += m[3] + ": "
		}
		if strings.HasPrefix(rest, "|") || strings.HasPrefix(rest, ">") {
			block = len(indent)
		}
		lines[i] += rest
	}
	return strings.Join(lines, "\n")
}

// value decodes n into v. A single value stands for a list of one, or for a
// struct's first field.
func (r *reader) value(n *yaml.Node, v reflect.Value, name string) {
	if n.Kind == yaml.AliasNode {
		n = n.Alias
	}
	switch {
	case n.Tag == "!!null":
	case v.Kind() == reflect.Slice:
		items := n.Content
		if n.Kind != yaml.SequenceNode {
			items = []*yaml.Node{n}
		}
		v.Set(reflect.MakeSlice(v.Type(), len(items), len(items)))
		for i, item := range items {
			r.value(item, v.Index(i), name)
		}
	case v.Kind() == reflect.Struct && n.Kind == yaml.MappingNode:
		r.mapping(n, v)
	case v.Kind() == reflect.Struct && n.Kind == yaml.ScalarNode && v.Field(0).Kind() == reflect.String && name != "the file":
		r.value(n, v.Field(0), name)
		setLine(v, n.Line)
	case v.Kind() == reflect.Struct:
		r.fail(n.Line, `write "key: value" lines, with a space after each colon`, "%s should hold keys", name)
	default:
		r.scalar(n, v, name)
	}
}

func setLine(v reflect.Value, line int) {
	if f := v.FieldByName("Line"); f.IsValid() {
		f.SetInt(int64(line))
	}
}

func (r *reader) scalar(n *yaml.Node, v reflect.Value, name string) {
	want := map[reflect.Kind]string{reflect.Int: "a whole number", reflect.String: "one piece of text, in quotes if it has a colon", reflect.Map: "names, each with a command"}[v.Kind()]
	var err error
	switch v.Interface().(type) {
	case time.Duration:
		want = "a time such as 90s, 30m or 8h"
		var d time.Duration
		if d, err = time.ParseDuration(strings.ReplaceAll(n.Value, " ", "")); err == nil {
			v.SetInt(int64(d))
		}
	case int:
		var i int
		if i, err = strconv.Atoi(strings.ReplaceAll(n.Value, "_", "")); err == nil {
			v.SetInt(int64(i))
		}
	case bool, *bool:
		want, err = "true or false", n.Decode(v.Addr().Interface())
	default:
		err = n.Decode(v.Addr().Interface())
	}
	if err != nil || v.CanInt() && v.Int() < 0 {
		r.fail(n.Line, "give "+want, "%s cannot be %q", name, n.Value)
	}
}

type field struct {
	reflect.Value
	choices []string
}

func fields(v reflect.Value, into map[string]field) map[string]field {
	for f, value := range v.Fields() {
		if key := f.Tag.Get("yaml"); key == ",inline" {
			fields(value, into)
		} else if key != "" && key != "-" {
			into[key] = field{value, strings.Fields(f.Tag.Get("oneof"))}
		}
	}
	return into
}

func (r *reader) mapping(n *yaml.Node, v reflect.Value) {
	known, seen := fields(v, map[string]field{}), map[string]bool{}
	setLine(v, n.Line)
	for pair := range slices.Chunk(n.Content, 2) {
		key, line := strings.ReplaceAll(strings.ToLower(pair[0].Value), "-", "_"), pair[0].Line
		f, ok := known[key]
		switch {
		case !ok && !r.lenient:
			r.fail(line, schema.Suggest(key, slices.Sorted(maps.Keys(known))), "there is no setting %q", pair[0].Value)
		case seen[key]:
			r.fail(line, "keep one of them", "%s is set twice", key)
		case ok:
			r.value(pair[1], f.Value, key)
			if len(f.choices) > 0 && f.String() != "" {
				if f.SetString(strings.ToLower(f.String())); !slices.Contains(f.choices, f.String()) {
					r.fail(line, schema.Suggest(f.String(), f.choices), "%s cannot be %q", key, f.String())
				}
			}
		}
		if seen[key] = true; r.lines[key] == 0 {
			r.lines[key] = line
		}
	}
}
