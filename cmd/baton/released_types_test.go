//go:build unix

package main

import (
	"fmt"
	"go/importer"
	"go/token"
	"go/types"
	"io"
	"os"
	"os/exec"
	"reflect"
	"slices"
	"strings"
	"testing"
)

// Where a type has become an alias of one in another package, apidiff cannot judge it. Nor does it ever read tags.
func TestReleasedTypesKeepTheirFieldsMethodsAndTags(t *testing.T) {
	source := releasedSource(t)
	t.Parallel()
	released := exportedObjects(t, source)
	promised := describeAPI(released, released)
	promised.keptBy(t, describeAPI(exportedObjects(t, "../.."), released))
	promised.shows(t, "ledger.Finding.Line has the type int", `ledger.Finding.Fix has the JSON key "fix"`)
	promised.shows(t, "*teammate.Seat has the method Claim")
}

// exportedObjects returns all that another module can import from the one in dir, by names such as ledger/git.Repo.
func exportedObjects(t *testing.T, dir string) map[string]types.Object {
	t.Helper()
	list := exec.Command("go", "list", "-buildvcs=false", "-export", "-f", `{{if ne .Name "main"}}{{.ImportPath}} {{.Export}}{{end}}`, "./...")
	list.Dir = dir
	list.Stderr = os.Stderr
	out, err := list.Output()
	if err != nil {
		t.Fatal(err)
	}
	archives := map[string]string{}
	for line := range strings.Lines(string(out)) {
		path, archive, _ := strings.Cut(strings.TrimSpace(line), " ")
		if archive != "" && !slices.Contains(strings.Split(path, "/"), "internal") {
			archives[path] = archive
		}
	}
	compiled := importer.ForCompiler(token.NewFileSet(), "gc", func(path string) (io.ReadCloser, error) { return os.Open(archives[path]) })
	objects := map[string]types.Object{}
	for path := range archives {
		pkg, err := compiled.Import(path)
		if err != nil {
			t.Fatal(err)
		}
		for _, name := range pkg.Scope().Names() {
			if token.IsExported(name) {
				objects[strings.TrimPrefix(path, "baton/")+"."+name] = pkg.Scope().Lookup(name)
			}
		}
	}
	return objects
}

// An apiSurvey calls each type by its released name, wherever it is declared now.
type apiSurvey struct {
	*surface
	names map[*types.TypeName]string
}

func describeAPI(objects, released map[string]types.Object) *surface {
	api := apiSurvey{newSurface(), map[*types.TypeName]string{}}
	for name := range released {
		if object, ok := objects[name].(*types.TypeName); ok {
			if named, ok := types.Unalias(object.Type()).(*types.Named); ok {
				api.names[named.Obj()] = name
			}
		}
	}
	for name, object := range objects {
		if _, isType := object.(*types.TypeName); isType {
			api.noteType(name, object.Type())
		} else {
			api.note("%s has the type %s", name, api.spell(object.Type()))
		}
	}
	return api.surface
}

func (api apiSurvey) noteType(name string, typ types.Type) {
	api.note("%s is a %s", name, api.spell(typ.Underlying()))
	if types.Comparable(typ) {
		api.note("%s is comparable", name)
	}
	api.noteMethods(name, typ)
	api.noteMethods("*"+name, types.NewPointer(typ))
	api.noteFields(name, typ)
	if contract, ok := typ.Underlying().(*types.Interface); ok {
		for method := range contract.Methods() {
			api.demands[name] = append(api.demands[name], method.Name())
		}
	}
}

func (api apiSurvey) noteMethods(name string, typ types.Type) {
	for method := range types.NewMethodSet(typ).Methods() {
		if method.Obj().Exported() {
			api.note("%s has the method %s, a %s", name, method.Obj().Name(), api.spell(method.Type()))
		}
	}
}

// noteFields notes a struct's exported fields, with the promoted ones and those of its unnamed structs.
func (api apiSurvey) noteFields(name string, typ types.Type) {
	if pointer, ok := types.Unalias(typ).(*types.Pointer); ok {
		typ = pointer.Elem()
	}
	fields, ok := typ.Underlying().(*types.Struct)
	if !ok {
		return
	}
	for i := range fields.NumFields() {
		field := fields.Field(i)
		if field.Embedded() {
			api.noteFields(name, field.Type())
		}
		if !field.Exported() {
			continue
		}
		path := name + "." + field.Name()
		api.note("%s has the type %s", path, api.spell(field.Type()))
		api.noteTag(path, field, reflect.StructTag(fields.Tag(i)).Get("json"))
		if inner := unnamedStruct(field.Type()); inner != nil {
			api.noteFields(path, inner)
		}
	}
}

// unnamedStruct returns the struct type that is written out in typ, or nil.
func unnamedStruct(typ types.Type) *types.Struct {
	if container, ok := types.Unalias(typ).(interface{ Elem() types.Type }); ok {
		return unnamedStruct(container.Elem())
	}
	inner, _ := types.Unalias(typ).(*types.Struct)
	return inner
}

func (api apiSurvey) noteTag(path string, field *types.Var, tag string) {
	key, options, _ := strings.Cut(tag, ",")
	if key == "" && field.Embedded() {
		api.note("%s is inline in JSON", path)
	}
	if key == "" || key == "-" {
		return
	}
	api.note("%s has the JSON key %q", path, key)
	if !strings.Contains(options, "omit") {
		api.note("%s is in JSON even when it is empty", path)
	}
}

// spell writes a type with no aliases and no names of parameters. The members of a struct or an interface are facts of their own.
func (api apiSurvey) spell(typ types.Type) string {
	switch typ := types.Unalias(typ).(type) {
	case *types.Named:
		name, ok := api.names[typ.Obj()]
		if !ok {
			name = types.TypeString(typ.Origin(), nil)
		}
		for argument := range typ.TypeArgs().Types() {
			name += "[" + api.spell(argument) + "]"
		}
		return name
	case *types.Pointer:
		return "*" + api.spell(typ.Elem())
	case *types.Slice:
		return "[]" + api.spell(typ.Elem())
	case *types.Map:
		return "map[" + api.spell(typ.Key()) + "]" + api.spell(typ.Elem())
	case *types.Chan:
		arrows := [...]string{types.SendRecv: "chan ", types.SendOnly: "chan<- ", types.RecvOnly: "<-chan "}
		return arrows[typ.Dir()] + api.spell(typ.Elem())
	case *types.Signature:
		return fmt.Sprintf("func(%s) (%s)", api.spellAll(typ.Params(), typ.Variadic()), api.spellAll(typ.Results(), false))
	case *types.Struct:
		return "struct"
	case *types.Interface:
		return "interface"
	default:
		return typ.String()
	}
}

func (api apiSurvey) spellAll(tuple *types.Tuple, variadic bool) string {
	var spelt []string
	for variable := range tuple.Variables() {
		spelt = append(spelt, api.spell(variable.Type()))
	}
	if variadic {
		spelt[len(spelt)-1] += "..."
	}
	return strings.Join(spelt, ", ")
}
