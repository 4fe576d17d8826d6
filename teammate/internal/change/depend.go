package change

// This file tells a change in what a project depends on from a change in how its checks run.

import (
	"encoding/json"
	"path"
	"reflect"
	"regexp"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"baton/ledger/git"
)

// onlyDependencies reports whether all that a file of the harness changes is dependencies, or what describes the package.
func (s Sorter) onlyDependencies(d git.Delta) (bool, error) {
	if listsDependencies(d.Path) {
		return true, nil
	}
	rest := restOf(path.Base(d.Path))
	if rest == nil || !d.Old.IsFile() || !d.New.IsFile() {
		return false, nil
	}
	before, err := s.repo.Text(d.Old)
	if err != nil {
		return false, err
	}
	after, err := s.repo.Text(d.New)
	return reflect.DeepEqual(rest(before), rest(after)), err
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
		return textWithout(`(?m)^\s*(?:api|\w*[iI]mplementation|\w*[cC]ompileOnly|\w*[rR]untimeOnly|version)\b[^;{}\n]*$|\s+`)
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
