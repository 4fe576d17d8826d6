package agent

// This file opens the sandbox as far as an agent needs.

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"baton/teammate/internal/sandbox"
)

// folder is a place where an agent keeps its settings, its login or its sessions.
type folder struct {
	usual   string // under the home folder
	movedBy string // a variable that names another folder
	there   string // its place in that one
}

func (f folder) path() string {
	if moved := os.Getenv(f.movedBy); filepath.IsAbs(moved) {
		return filepath.Join(moved, f.there)
	}
	home, _ := os.UserHomeDir()
	return filepath.Join(home, f.usual)
}

// Admit returns the shell with the agent's folders and variables, its key among them.
// It makes the folders, which the agent could not from inside.
func (p Preset) Admit(shell sandbox.Shell) sandbox.Shell {
	var paths []string
	for _, f := range p.folders {
		path := f.path()
		paths = append(paths, path)
		isFile := strings.HasSuffix(path, ".json")
		if !isFile {
			_ = os.MkdirAll(path, 0o700) // the agent says so, if it needs it
		}
	}
	shell.Write = slices.Concat(shell.Write, paths)
	shell.Reveal = slices.Concat(shell.Reveal, p.reads)
	shell.Env = slices.Concat(shell.Env, p.variables())
	return shell
}

func (p Preset) variables() []string {
	env := slices.Clone(p.set) // first, since a later one wins
	for _, f := range p.folders {
		env = append(env, f.movedBy)
	}
	for _, variable := range os.Environ() {
		if p.owns(variable) {
			env = append(env, variable)
		}
	}
	return env
}

func (p Preset) owns(variable string) bool {
	return slices.ContainsFunc(p.prefixes, func(prefix string) bool { return strings.HasPrefix(variable, prefix) })
}

// Script returns what a shell in the sandbox runs, to start the agent.
func (p Preset) Script() string {
	return p.prelude + "\n" + p.Command
}
