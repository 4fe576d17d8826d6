package change

// This file distinguishes a change to a project's dependencies from a change to how its checks run.

import (
	"context"
	"encoding/json"
	"path"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"baton/ledger/git"
)

// findDependencies notes whether a harness file changes only dependencies or the package's description.
func (s Classifier) findDependencies(ctx context.Context, base string, f *File) error {
	name := path.Base(f.Path)
	rest := withoutDependencies(name)
	isList := listsDependencies(f.Path)
	if !isList && (rest == nil || !f.Old.IsFile() || !f.New.IsFile()) {
		return nil
	}
	before, after, err := s.versions(ctx, f)
	if err != nil {
		return err
	}
	switch {
	case name == "go.mod":
		f.Dependencies = !s.splitsModule(ctx, base, f.Delta) && !gains(ignoredPackages, before, after)
	case isList:
		f.Dependencies = true
	default:
		f.Dependencies = reflect.DeepEqual(rest(before), rest(after))
	}
	f.Local = f.Dependencies && gains(localDependency, before, after)
	return nil
}

const (
	ignoredPackages = `(?m)^\s*ignore\s*(?:\([^)]*|.*)`
	localDependency = `(?m)(?:=>\s*"?\.|"(?:file|link|portal):|\bpath\s*[=:]|^-e\s|^\./|pytest11).*`
)

// gains reports whether after has a match of the pattern that before lacks.
func gains(pattern, before, after string) bool {
	expr := regexp.MustCompile(pattern)
	old := expr.FindAllString(before, -1)
	return slices.ContainsFunc(expr.FindAllString(after, -1), func(match string) bool { return !slices.Contains(old, match) })
}

// splitsModule reports whether a go.mod is new in an existing directory, which removes that directory's tests from ./....
func (s Classifier) splitsModule(ctx context.Context, base string, d git.Delta) bool {
	dir := path.Dir(d.Path)
	if d.Old.Exists() || dir == "." {
		return false
	}
	return s.repo.Has(ctx, base+":"+dir)
}

// IsManifest reports whether a file lists dependencies among other things.
func (f File) IsManifest() bool { return withoutDependencies(path.Base(f.Path)) != nil }

// withoutDependencies returns a function that removes the dependencies from a manifest of that name, or nil if the name is not a manifest's.
func withoutDependencies(name string) func(text string) any {
	switch name {
	case "package.json":
		return decodedWithout(json.Unmarshal, `dependencies devDependencies peerDependencies peerDependenciesMeta optionalDependencies
			version description keywords files engines main module types exports imports bin`)
	case "pyproject.toml":
		return decodedWithout(toml.Unmarshal, `project dependency-groups build-system tool.poetry tool.uv`)
	case "Cargo.toml":
		return decodedWithout(toml.Unmarshal, `dependencies dev-dependencies build-dependencies target workspace.dependencies
			workspace.package package.version package.rust-version package.edition`)
	case "pom.xml":
		return textWithout(`(?s)<dependencies>.*?</dependencies>|<[\w.-]*version>[^<]*</[\w.-]*version>|\s+`)
	case "build.gradle", "build.gradle.kts":
		return textWithout(`(?m)^\s*(?:api|\w*[iI]mplementation|\w*[cC]ompileOnly|\w*[rR]untimeOnly|version)\b[^;{}\n]*$|\s`)
	}
	return nil
}

func decodedWithout(decode func([]byte, any) error, keys string) func(string) any {
	return func(text string) any {
		var top map[string]any
		if decode([]byte(text), &top) != nil {
			return text
		}
		for key := range strings.FieldsSeq(keys) {
			outer, inner, nested := strings.Cut(key, ".")
			table, _ := top[outer].(map[string]any)
			delete(table, inner)
			if !nested || len(table) == 0 {
				delete(top, outer)
			}
		}
		return top
	}
}

func textWithout(pattern string) func(string) any {
	return func(text string) any { return regexp.MustCompile(pattern).ReplaceAllString(text, "") }
}
