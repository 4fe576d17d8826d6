//go:build unix

package main

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
)

// settingsFiles says which declaration in the released package config describes each file.
var settingsFiles = []struct{ declaration, path, before, after string }{
	{declaration: "Team", path: ".baton/team.yaml"},
	{declaration: "roleFile", path: ".baton/roles/probe.md", before: "---\n", after: "---\nWords.\n"},
	{declaration: "rule", path: ".baton/rules/probe.md", before: "---\n", after: "---\nWords.\n"},
	{declaration: "Skill", path: ".baton/skills/probe/SKILL.md", before: "---\n", after: "---\nWords.\n"},
}

// Each released key is set by itself, to a value of its type or to each of its choices. lint may well object
// that a trigger is incomplete, but not to the key or the value.
func TestReleasedSettingsAreStillRead(t *testing.T) {
	structs := releasedSettings(t)
	released, today := editions(t)
	p := parallel(t, "- [ ] One\n")
	understands := func(e edition, path, text string) bool {
		p.write(path, text)
		out, _ := p.command(string(e), "lint").CombinedOutput()
		p.must(os.Remove(filepath.Join(p.dir, path)))
		return !strings.Contains(string(out), "there is no setting") && !strings.Contains(string(out), ` cannot be "`)
	}
	for _, file := range settingsFiles {
		for _, wrong := range []string{"{nonsense: 1}\n", "{name: {}, model: {}}\n"} {
			if understands(today, file.path, file.before+wrong+file.after) {
				t.Fatalf("lint has no known objection to %q in %s, so this test is blind", wrong, file.path)
			}
		}
		samples := structs.samples(structs[file.declaration])
		t.Logf("%s: %d samples", file.path, len(samples))
		for _, sample := range samples {
			text := file.before + sample + "\n" + file.after
			if !understands(released, file.path, text) {
				t.Errorf("%s: the sample %s was never right", file.path, sample)
			} else if !understands(today, file.path, text) {
				t.Errorf("%s no longer takes %s", file.path, sample)
			}
		}
	}
}

func TestReleasedRolesAndFlowsAreStillBuiltIn(t *testing.T) {
	source := releasedSource(t)
	p := parallel(t, "- [ ] One\n")
	names := func(folder string) (stems []string) {
		files, err := os.ReadDir(filepath.Join(source, folder))
		p.must(err)
		for _, file := range files {
			stems = append(stems, strings.TrimSuffix(file.Name(), filepath.Ext(file.Name())))
		}
		return stems
	}
	p.write(".baton/team.yaml", "teammates: ["+strings.Join(names("teammate/config/roles"), ", ")+"]\n")
	p.baton("run", "--dry-run")
	for _, flow := range names("teammate/plan/flow/flows") {
		p.baton("flow", flow, "--print")
	}
}

// settingsStructs holds struct types by their name, or by that of the function that declares them.
type settingsStructs map[string]*ast.StructType

func releasedSettings(t *testing.T) settingsStructs {
	t.Helper()
	structs := settingsStructs{}
	for _, name := range []string{"team.go", "library.go"} {
		file, err := parser.ParseFile(token.NewFileSet(), filepath.Join(releasedSource(t), "teammate/config", name), nil, 0)
		if err != nil {
			t.Fatal(err)
		}
		var owner string
		ast.Inspect(file, func(node ast.Node) bool {
			switch node := node.(type) {
			case *ast.TypeSpec:
				owner = node.Name.Name
			case *ast.FuncDecl:
				owner = node.Name.Name
			case *ast.StructType:
				structs[owner] = node
				return false
			}
			return true
		})
	}
	return structs
}

// samples returns YAML values of a type, which between them set every key in it.
func (structs settingsStructs) samples(typ ast.Expr) (values []string) {
	switch typ := typ.(type) {
	case *ast.StructType:
		for _, field := range typ.Fields.List {
			values = append(values, structs.fieldSamples(field)...)
		}
		return values
	case *ast.ArrayType:
		for _, element := range structs.samples(typ.Elt) {
			values = append(values, "["+element+"]")
		}
		return values
	}
	name := types.ExprString(typ)
	if structs[name] != nil {
		return structs.samples(structs[name])
	}
	scalars := map[string]string{"string": "x", "any": "x", "int": "2", "*bool": "true", "time.Duration": "90s", "map[string]string": "{x: y}"}
	return []string{scalars[name]}
}

func (structs settingsStructs) fieldSamples(field *ast.Field) (values []string) {
	if field.Tag == nil {
		return nil
	}
	tag := reflect.StructTag(strings.Trim(field.Tag.Value, "`"))
	key := tag.Get("yaml")
	switch key {
	case "-":
		return nil
	case ",inline":
		return structs.samples(field.Type)
	}
	choices := strings.Fields(tag.Get("oneof"))
	if len(choices) == 0 {
		choices = structs.samples(field.Type)
	}
	for _, choice := range choices {
		values = append(values, "{"+key+": "+choice+"}")
	}
	return values
}
