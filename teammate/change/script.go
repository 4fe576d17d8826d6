package change

// This file finds the scripts that decide whether a check passes.

import (
	"context"
	"path"
	"slices"
	"strings"

	"baton/schema"
	"baton/teammate/prose"
)

var (
	shells          = parseGlobs(`sh bash dash zsh . source`)
	interpreters    = parseGlobs(`python* node ruby perl php tsx deno bun`)
	testScriptNames = parseGlobs(`*test* *check* *verif* *validat* *lint* *assert*`)

	scriptDirs = []string{"script", "scripts", "ci", "hack", "tools"}
	taskFiles  = []string{"Makefile", "makefile", "GNUmakefile", "Justfile", "justfile", "package.json", "tox.ini"}
)

func namedLikeTest(file string) bool { return testScriptNames.has(strings.ToLower(path.Base(file))) }

// isCheckScript reports whether a check runs a file of the base for its verdict, directly or through a file such as a Makefile.
func (s Classifier) isCheckScript(ctx context.Context, base, file string) bool {
	if slices.Contains(s.scripts, file) {
		return true
	}
	if !namedLikeTest(file) || !schema.Match(scriptDirs, file) {
		return false
	}
	return slices.ContainsFunc(slices.Concat(taskFiles, s.scripts), func(caller string) bool {
		text, _ := s.repo.Blob(ctx, base+":"+caller) // most of these files do not exist
		return strings.Contains(text, file)
	})
}

// scriptsOf lists the files that a check runs for its verdict: a shell script that is the whole check,
// and any script named like a test. A program that the check only tests is not listed.
func scriptsOf(check string) (scripts []string) {
	all := prose.ShellWords(check)
	if len(all) == 1 && isShellScript(all[0]) || len(all) == 2 && shells.has(path.Base(all[0])) {
		return []string{path.Clean(all[len(all)-1])}
	}
	runner := ""
	for _, word := range all {
		runs := strings.HasPrefix(word, "./") || runner == "" || shells.has(runner) || interpreters.has(runner)
		if runs && namedLikeTest(word) {
			scripts = append(scripts, path.Clean(word))
		}
		if !strings.HasPrefix(word, "-") {
			runner = path.Base(word)
		}
	}
	return scripts
}

func isShellScript(word string) bool {
	return strings.Contains(word, "/") && (path.Ext(word) == ".sh" || path.Ext(word) == "")
}
