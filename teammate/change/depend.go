package change

// This file tells a change in what a project depends on from a change in how its checks run.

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

// findDependencies notes whether all that a file of the harness changes is dependencies, or what describes the package.
func (s Sorter) findDependencies(ctx context.Context, base string, f *File) error {
	name := path.Base(f.Path)
	rest := restOf(name)
	isList := listsDependencies(f.Path)
	if !isList && (rest == nil || !f.Old.IsFile() || !f.New.IsFile()) {
		return nil
	}
	before, err := s.repo.Text(ctx, f.Old)
	if err != nil {
		return err
	}
	after, err := s.repo.Text(ctx, f.New)
	if err != nil {
		return err
	}
	switch {
	case name == "go.mod":
		f.Dependencies = !s.cutsOffFolder(ctx, base, f.Delta) && !gains(ignoredPackages, before, after)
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

// gains reports whether a text has come to have a match that it had not.
func gains(pattern, before, after string) bool {
	expr := regexp.MustCompile(pattern)
	old := expr.FindAllString(before, -1)
	return slices.ContainsFunc(expr.FindAllString(after, -1), func(match string) bool { return !slices.Contains(old, match) })
}

// cutsOffFolder reports whether a go.mod is new in an old folder, whose tests ./... then leaves out.
func (s Sorter) cutsOffFolder(ctx context.Context, base string, d git.Delta) bool {
	dir := path.Dir(d.Path)
	if d.Old.Exists() || dir == "." {
		return false
	}
	return s.repo.Has(ctx, base+":"+dir)
}

// IsManifest reports whether a file lists dependencies among other things.
func (f File) IsManifest() bool { return restOf(path.Base(f.Path)) != nil }

// restOf returns what takes the dependencies out of a manifest of that name, or nil if it is none.
func restOf(name string) func(text string) any {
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
