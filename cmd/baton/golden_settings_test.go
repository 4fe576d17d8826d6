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

// settingsFiles says which struct in package config describes each file.
var settingsFiles = []struct{ declaration, path, before, after string }{
	{declaration: "Team", path: ".baton/team.yaml"},
	{declaration: "roleFile", path: ".baton/roles/probe.md", before: "---\n", after: "---\nWords.\n"},
	{declaration: "ruleFile", path: ".baton/rules/probe.md", before: "---\n", after: "---\nWords.\n"},
	{declaration: "Skill", path: ".baton/skills/probe/SKILL.md", before: "---\n", after: "---\nWords.\n"},
}

const configSource = "../../teammate/config"

// Each key is set by itself, to a value of its type or to each of its choices.
// lint may report that a trigger is incomplete, but it must accept the key and the value.
func TestGoldenSettings(t *testing.T) {
	skipMediumIfShort(t)
	p := parallel(t, one)
	structs := parseSettings(p)
	accepts := func(path, text string) bool {
		p.Write(path, text)
		out, err := p.Command("baton", "lint").CombinedOutput()
		if codeOf(err) != exitUsage {
			p.Must(err)
		}
		p.Must(os.Remove(filepath.Join(p.Dir, path)))
		return !strings.Contains(string(out), "there is no setting") && !strings.Contains(string(out), ` cannot be "`)
	}
	found := facts{}
	for _, file := range settingsFiles {
		for _, wrong := range []string{"{nonsense: 1}\n", "{name: {}, model: {}}\n"} {
			if accepts(file.path, file.before+wrong+file.after) {
				t.Fatalf("this test does not recognize lint's error for %q in %s", wrong, file.path)
			}
		}
		if structs[file.declaration] == nil {
			t.Fatalf("%s has no struct %s; update settingsFiles", configSource, file.declaration)
		}
		for _, sample := range structs.samples(structs[file.declaration]) {
			if !accepts(file.path, file.before+sample+"\n"+file.after) {
				t.Errorf("lint refuses %s in %s", sample, file.path)
			}
			found.add("%s: %s", file.path, sample)
		}
	}
	found.matchGolden(t, "settings.txt")
}

func TestGoldenRolesAndFlows(t *testing.T) {
	p := parallel(t, one)
	found := facts{}
	names := func(kind, dir string) (stems []string) {
		files, err := os.ReadDir(dir)
		p.Must(err)
		for _, file := range files {
			stem := strings.TrimSuffix(file.Name(), filepath.Ext(file.Name()))
			found.add("%s %s", kind, stem)
			stems = append(stems, stem)
		}
		return stems
	}
	p.Write(".baton/team.yaml", "teammates: ["+strings.Join(names("role", configSource+"/roles"), ", ")+"]\n")
	p.Baton("run", "--dry-run")
	for _, flow := range names("flow", "../../teammate/plan/flow/flows") {
		p.Baton("flow", flow, "--print")
	}
	found.matchGolden(t, "builtin.txt")
}

// settingsStructs holds the struct types of package config, by name.
type settingsStructs map[string]*ast.StructType

func parseSettings(p *project) settingsStructs {
	paths, err := filepath.Glob(configSource + "/*.go")
	p.Must(err)
	structs := settingsStructs{}
	for _, path := range paths {
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, 0)
		p.Must(err)
		for node := range ast.Preorder(file) {
			if spec, ok := node.(*ast.TypeSpec); ok {
				structs[spec.Name.Name], _ = spec.Type.(*ast.StructType) // nil for any other type
			}
		}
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
	case *ast.MapType:
		for _, element := range structs.samples(typ.Value) {
			values = append(values, "{x: "+element+"}")
		}
		return values
	case *ast.StarExpr:
		return structs.samples(typ.X)
	}
	name := types.ExprString(typ)
	if name == "Prices" { // which decodes itself, from a path or a map
		return append(structs.samples(&ast.MapType{Value: structs["Price"]}), "x")
	}
	if structs[name] != nil {
		return structs.samples(structs[name])
	}
	scalars := map[string]string{"string": "x", "any": "x", "int": "2", "bool": "true", "time.Duration": "90s", "Dollars": "1.5"}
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
