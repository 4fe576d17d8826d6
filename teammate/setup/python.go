package setup

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
)

// A pyproject is what matters here of a pyproject.toml.
type pyproject struct {
	Project struct {
		Name   string
		Extras map[string]any `toml:"optional-dependencies"`
	}
	Build  map[string]any `toml:"build-system"`
	Groups map[string]any `toml:"dependency-groups"`
	Tool   struct {
		UV     struct{ Workspace map[string]any }
		Poetry *struct {
			Group map[string]struct{ Optional bool }
		}
	}
}

// toml reads what it can of a file. The project's own tool reports a broken file.
func (p project) toml(name string, into any) { _ = toml.Unmarshal([]byte(p.read(name)), into) }

// A python is a project in that language.
type python struct {
	project
	meta pyproject
}

func pythonRecipe(p project) recipe {
	py := python{project: p}
	p.toml("pyproject.toml", &py.meta)
	var r recipe
	switch {
	case p.has("uv.lock"):
		r = py.uv()
	case p.has("poetry.lock") || py.meta.Tool.Poetry != nil:
		r = py.poetry()
	default:
		r = py.pip()
	}
	if !py.hasTests() { // pytest fails where it finds none
		r.checks = nil
	}
	return r
}

func (py python) hasTests() bool {
	return len(py.matching("**/test_*.py", "**/*_test.py", "**/tests.py", "{test,tests}/**/*.py")) > 0
}

// locksPytest reports whether a lock file has pytest.
func (py python) locksPytest(lock string) bool {
	return strings.Contains(py.read(lock), `name = "pytest"`)
}

// isDjango reports whether the tests are for Django's own runner.
func (py python) isDjango() bool {
	declared := py.read("pyproject.toml")
	for _, name := range py.requirements() {
		declared += py.read(name)
	}
	return py.has("manage.py") && !strings.Contains(declared, "pytest")
}

// forTests returns the name of the group or the extra that is meant for running the tests, or "".
func forTests(lists map[string]any) string {
	usual := []string{"test", "tests", "testing", "dev", "develop", "development"}
	for _, name := range slices.Concat(usual, slices.Sorted(maps.Keys(lists))) {
		if strings.Contains(fmt.Sprint(lists[name]), "pytest") {
			return name
		}
	}
	for _, name := range usual[:3] {
		if lists[name] != nil {
			return name
		}
	}
	return ""
}

// option returns a flag with its value, or "" if there is none.
func option(flag, value string) string {
	if value == "" {
		return ""
	}
	return flag + " " + quote(value)
}

func (py python) uv() recipe {
	var choice []string
	if py.meta.Tool.UV.Workspace != nil {
		choice = append(choice, "--all-packages")
	}
	if group := forTests(py.meta.Groups); group != "dev" { // which uv takes anyway
		choice = append(choice, option("--group", group))
	}
	choice = append(choice, option("--extra", forTests(py.meta.Project.Extras)))
	run := "pytest"
	switch {
	case py.isDjango():
		run = "python manage.py test"
	case !py.locksPytest("uv.lock"):
		run = "--with pytest python -m pytest"
	case py.meta.Build == nil: // the project is not installed, so it is imported from here
		run = "python -m pytest"
	}
	flags := words(choice...)
	return recipe{setup: []string{words("uv sync --frozen", flags)}, checks: []string{words("uv run --frozen", flags, run)}}
}

func (py python) poetry() recipe {
	install := []string{"poetry install --no-interaction"}
	if poetry := py.meta.Tool.Poetry; poetry != nil {
		for _, name := range []string{"test", "tests", "dev"} {
			if poetry.Group[name].Optional {
				install = append(install, "--with "+name)
			}
		}
	}
	install = append(install, option("--extras", forTests(py.meta.Project.Extras)))
	run := "poetry run python -m pytest"
	switch {
	case py.isDjango():
		run = "poetry run python manage.py test"
	case !py.locksPytest("poetry.lock") && !strings.Contains(py.read("pyproject.toml"), "pytest"):
		run = "poetry run python -m unittest"
	}
	return recipe{setup: []string{words(install...)}, checks: []string{run}}
}

// requirements lists the files that name what the code and its tests need.
func (py python) requirements() []string {
	const kinds = "{dev,test,tests,testing}"
	return py.matching("requirements.txt", "requirements{-,_,.,/}"+kinds+".txt", kinds+"{-,_,/}requirements.txt", "requirements/base.txt")
}

// pip makes an environment in the worktree, so that what is imported is the tree under test.
func (py python) pip() recipe {
	const install = ".venv/bin/pip install -q"
	r := recipe{setup: []string{"python3 -m venv .venv"}, checks: []string{".venv/bin/python -m pytest"}}
	var wanted []string
	for _, name := range py.requirements() {
		wanted = append(wanted, option("-r", name))
	}
	if group := forTests(py.meta.Groups); group != "" {
		r.setup = append(r.setup, install+" 'pip>=25.1'") // the first to know groups
		wanted = append(wanted, option("--group", group))
	}
	wanted = append(wanted, option("-e", py.editable()))
	if py.isDjango() {
		r.checks = []string{".venv/bin/python manage.py test"}
	} else {
		wanted = append(wanted, "pytest")
	}
	r.setup = append(r.setup, words(install, words(wanted...)))
	return r
}

// editable returns the project as pip is to install it, or "" if it is no package.
func (py python) editable() string {
	if py.meta.Project.Name == "" && py.meta.Build == nil && !py.has("setup.py") {
		return ""
	}
	if extra := forTests(py.meta.Project.Extras); extra != "" {
		return ".[" + extra + "]"
	}
	older := py.read("setup.py") + py.read("setup.cfg")
	if strings.Contains(older, "extras_require") { // pip skips the extras that do not exist
		return ".[test,tests,testing]"
	}
	return "."
}
