package change

// This file finds the scripts that give a check its verdict.

import (
	"context"
	"path"
	"slices"
	"strings"

	"baton/schema"
	"baton/teammate/prose"
)

var (
	shells       = words(`sh bash dash zsh . source`)
	interpreters = words(`python* node ruby perl php tsx deno bun`)
	judgeNames   = words(`*test* *check* *verif* *validat* *lint* *assert*`)

	scriptFolders = []string{"script", "scripts", "ci", "hack", "tools"}
	taskFiles     = []string{"Makefile", "makefile", "GNUmakefile", "Justfile", "justfile", "package.json", "tox.ini"}
)

func namedAsJudge(file string) bool { return judgeNames.has(strings.ToLower(path.Base(file))) }

// isCheckScript reports whether a check runs a file of the base for its verdict, itself or through such as a Makefile.
func (s Sorter) isCheckScript(ctx context.Context, base, file string) bool {
	if slices.Contains(s.scripts, file) {
		return true
	}
	if !namedAsJudge(file) || !schema.Match(scriptFolders, file) {
		return false
	}
	return slices.ContainsFunc(slices.Concat(taskFiles, s.scripts), func(caller string) bool {
		text, _ := s.repo.Blob(ctx, base+":"+caller) // most are not there
		return strings.Contains(text, file)
	})
}

// scriptsOf lists the files that a check runs for its verdict: a shell script that is all of it,
// and any script whose name says so. A program that it only tries out is not among them.
func scriptsOf(check string) (scripts []string) {
	all := prose.ShellWords(check)
	if len(all) == 1 && isShellScript(all[0]) || len(all) == 2 && shells.has(path.Base(all[0])) {
		return []string{path.Clean(all[len(all)-1])}
	}
	runner := ""
	for _, word := range all {
		runs := strings.HasPrefix(word, "./") || runner == "" || shells.has(runner) || interpreters.has(runner)
		if runs && namedAsJudge(word) {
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
