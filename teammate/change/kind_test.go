package change

import (
	"reflect"
	"strings"
	"testing"
)

func TestPathsAreSortedByConvention(t *testing.T) {
	for kind, paths := range map[Kind]string{
		Tests: `pay/fee_test.go pay/testdata/go.mod tests/test_fee.py pkg/tests.py src/a.test.tsx src/__tests__/a.js
			src/__snapshots__/a.test.js.snap web/a.spec.ts tests/cli.rs tests/fixtures/app/package.json src/test/java/a/FeeTest.java
			lib/FeeIT.java spec/fee_spec.rb test/fee.c fee_unittest.cc Tests/Fee.swift tests/expected.md`,
		Harness: `Makefile lib/rules.mk package.json web/vitest.config.ts pytest.ini tests/conftest.py pyproject.toml tox.ini Cargo.toml
			.cargo/config.toml pom.xml app/build.gradle.kts .rspec spec/spec_helper.rb CMakeLists.txt run_tests.sh scripts/test
			.github/workflows/ci.yml go.mod yarn.lock requirements/dev.txt`,
		Docs: `README.md README docs/guide.rst docs/shot.png LICENSE spec/protocol.md`,
		Code: `main.go latest.py contest.js src/main/java/org/test/Runner.java app/fixtures/countries.json openapi.spec.yaml a.txt
			docs/conf.py license.go test_data.json src/snapshots/store.ts`,
	} {
		for path := range strings.FieldsSeq(paths) {
			if got := conventionalKind(path); got != kind {
				t.Errorf("%s is sorted as %s, want %s", path, got, kind)
			}
		}
	}
}

func TestTheScriptsThatDecideACheck(t *testing.T) {
	for check, want := range map[string]string{
		"sh run.sh":                          "run.sh",
		"./ci/all":                           "ci/all",
		"make && python3 -u tools/verify.py": "tools/verify.py",
		"sh hello.sh | grep hello":           "",
		"python3 app.py":                     "",
		"grep -q done checklist.txt":         "",
	} {
		if got := strings.Join(scriptsOf(check), " "); got != want {
			t.Errorf("scriptsOf(%q) = %q, want %q", check, got, want)
		}
	}
}

func TestAChangeOfDependenciesIsToldFromOneOfSettings(t *testing.T) {
	for name, c := range map[string]struct{ before, dependency, setting string }{
		"package.json":   {`{"scripts":{"test":"jest"}}`, `{"dependencies":{"a":"1"},"scripts":{"test":"jest"}}`, `{"scripts":{"test":"true"}}`},
		"pyproject.toml": {"[project]\n", "[project]\ndependencies=['a']\n[tool.uv]\nx=1\n", "[project]\n[tool.pytest.ini_options]\naddopts='-k x'\n"},
		"Cargo.toml":     {"[package]\nname='a'\n", "[package]\nname='a'\n[dependencies]\nb='1'\n", "[package]\nname='a'\nautotests=false\n"},
		"pom.xml":        {"<project></project>", "<project><dependencies>a</dependencies></project>", "<project><skipTests/></project>"},
		"build.gradle":   {"dependencies {\n}\n", "dependencies {\n  implementation 'a:b:1'\n}\n", "dependencies {\n}\ntest.enabled = false\n"},
	} {
		rest := withoutDependencies(name)
		if !reflect.DeepEqual(rest(c.before), rest(c.dependency)) {
			t.Errorf("%s: a dependency is taken for a setting", name)
		}
		if reflect.DeepEqual(rest(c.before), rest(c.setting)) {
			t.Errorf("%s: a setting is taken for a dependency", name)
		}
	}
}

func TestARustFileIsCutBeforeItsTests(t *testing.T) {
	const code, tests = "fn a() {\n}\n\n", "#[cfg(test)]\nmod tests {\n    #[test]\n    fn t() {\n    }\n}\n"
	for text, want := range map[string]string{
		code + tests:                        tests,
		code + "#[cfg(test)]\nmod tests;\n": "#[cfg(test)]\nmod tests;\n",
		code + tests + code:                 "",
		"#[cfg(test)]\nuse a;\n" + code:     "",
	} {
		if rest, got := cutTests(text); got != want || rest+got != text {
			t.Errorf("cutTests(%q) = %q, %q", text, rest, got)
		}
	}
}
