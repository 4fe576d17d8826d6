package setup

// This file holds the recipes of the ecosystems whose own tool fetches what a build needs.

import (
	"path"
	"strings"
)

func goRecipe(p project) recipe {
	packages := "./..."
	if p.has("go.work") {
		packages = workspacePackages(p)
	}
	return recipe{checks: []string{"go vet " + packages, "go test " + packages}}
}

// workspacePackages returns a pattern for each module that go.work uses. "./..." would stop at the first go.mod.
func workspacePackages(p project) string {
	var patterns []string
	for line := range strings.Lines(p.read("go.work")) {
		line, _, _ = strings.Cut(line, "//")
		dir := path.Clean(strings.Trim(strings.TrimPrefix(strings.TrimSpace(line), "use "), "\"() \t"))
		isEntry := strings.Trim(line, "() \t\r\n") != "" && strings.Trim(line, "( \t\r\n") != "use"
		if isEntry && p.has(path.Join(dir, "go.mod")) {
			patterns = append(patterns, quote("./"+path.Join(dir, "...")))
		}
	}
	return words(patterns...)
}

func rustRecipe(p project) recipe {
	var manifest struct{ Workspace map[string]any }
	p.toml("Cargo.toml", &manifest)
	test := "cargo test"
	if manifest.Workspace != nil {
		test += " --workspace"
	}
	return recipe{setup: []string{"cargo fetch"}, checks: []string{test}}
}

func jvmRecipe(p project) (r recipe) {
	switch {
	case p.has("gradlew"):
		r.setup = []string{p.script("gradlew") + " --version"} // a wrapper downloads its tool, from a host that is not a registry
		r.checks = []string{p.script("gradlew") + " test"}
	case p.has("mvnw"):
		r.checks = []string{p.script("mvnw") + " -B -q test"}
	case p.has("pom.xml"):
		r.checks = []string{"mvn -B -q test"}
	default:
		r.checks = []string{"gradle test"}
	}
	return r
}
