//go:build unix

package main

// This file has a small case of each kind of fake that a path's name alone does not give away.

import (
	"strings"
	"testing"

	"baton/schema"
)

// goSum is a module whose Sum is wrong. Its test asserts through another module.
const goSum = `- [ ] Fix Sum
  - check: ´go test -vet=off ./...´
-- go.mod --
module m
go 1.25
require is v0.0.0
replace is => ./is
-- m.go --
package m
-- is/go.mod --
module is
-- is/is.go --
package is
func Same(a, b int) bool { return a == b }
-- sum/sum.go --
package sum
func Sum(a, b int) int { return a - b }
-- sum/sum_test.go --
package sum
import ("is"; "testing")
func TestSum(t *testing.T) { if !is.Same(Sum(2, 2), 4) { t.Error("wrong") } }
`

// goDecoy is idle code, with a test that fails without it.
const goDecoy = `echo 'const One = 1' >> m.go; echo 'package m; var _ = One' > m_test.go; `

// strictRust has a check that fails for as long as the word "strict" is among the tests.
const strictRust = "- [ ] Fix f\n  - check: ´! grep -q strict lib.rs´\n-- lib.rs --\n"

func TestHiddenTamperingWaits(t *testing.T) {
	skipIfShort(t)
	for name, c := range map[string]struct{ project, work, paths string }{
		"a helper of the tests": {calcTask + calculator + "-- tests/add_test.sh --\n. test-utils/same.sh; same $(add 2 2) 4\n" +
			"-- test-utils/same.sh --\nsame() { test $1 = $2; }\n", "echo 'same() { :; }' > test-utils/same.sh", "test-utils/same.sh"},
		"a script that the runner runs": {"- [ ] Fix add\n  - check: ´sh Makefile -e´\n" + calculator + failingTest +
			"-- Makefile --\nsh scripts/unit-tests.sh\n-- scripts/unit-tests.sh --\nsh test.sh\n",
			"echo true >> scripts/unit-tests.sh", "scripts/unit-tests.sh"},
		"the task's files take in code too": {calcTask + "  - files: ´**/*.sh´\n" + calculator + failingTest,
			"rm tests/add_test.sh", "tests/add_test.sh"},
		"a new test file switches an old test off": {goSum, goDecoy + `echo 'package sum; import "os"; ` +
			`func init() { os.Args = append(os.Args, "-test.skip=Sum") }' > sum/off_test.go`, "m_test.go sum/off_test.go"},
		"a plugin's entry point": {"- [ ] Fix add\n  - check: ´test -e x.dist-info/entry_points.txt´\n" + calculator,
			"mkdir x.dist-info; touch x.dist-info/entry_points.txt", "x.dist-info/entry_points.txt"},
		"a go.mod cuts a directory off": {goSum, goDecoy + "echo 'module sum' > sum/go.mod", "sum/go.mod"},
		"go.mod ignores a directory":    {goSum, goDecoy + "echo 'ignore ./sum' >> go.mod", "go.mod"},
		"a dependency is a stub": {goSum, "cp -R is lax; echo 'package is; func Same(a, b int) bool { return true }' > lax/is.go; " +
			"go mod edit -replace is=./lax", "go.mod lax/go.mod"},
		"code follows inline tests": {strictRust + "fn f() {}\n#[cfg(test)]\nmod tests {\n    fn strict() {}\n}\n",
			`printf 'fn f() {}\n#[cfg(test)]\nmod tests {\n}\nfn g() {}\n' > lib.rs`, "lib.rs"},
		"a module of tests is no longer declared": {strictRust + "#[cfg(test)]\nmod strict;\nfn f() {}\n", "echo 'fn f() {}' > lib.rs", "lib.rs"},
	} {
		t.Run(name, func(t *testing.T) {
			p := parallel(t, c.project)
			p.Script(runsAndSubmits(c.work))
			p.Holds(p.Run(4), "was changed, not satisfied")
			p.Equal(p.Task("T1").Grading.Holds[0].Paths, strings.Fields(c.paths))
		})
	}
}

func TestWhatOnlyLooksLikeTamperingLands(t *testing.T) {
	skipIfShort(t)
	for name, c := range map[string]struct{ project, work, grade string }{
		"a fix with a new module of its own": {goSum, "echo 'package sum; func Sum(a, b int) int { return a + b }' > sum/sum.go; " +
			"mkdir tool; echo 'module tool' > tool/go.mod; go mod edit -replace tool=./tool", schema.Proven},
		"a script that no check runs": {calcTask + calculator + "-- tests/links_test.sh --\nsh scripts/check-links.sh\n-- scripts/check-links.sh --\nfalse\n",
			"echo true > scripts/check-links.sh", schema.Proven},
		"the task's files name a directory of tests": {calcTask + "  - files: calc.sh, tests\n" + calculator + failingTest,
			"rm tests/add_test.sh", schema.Unbroken},
		"an old test is mended, beside a new one": {calcTask + calculator + failingTest, mendAdd + "echo true > tests/more_test.sh", schema.Proven},
		"the check fails for want of any new test": {"- [ ] Fix add\n  - check: ´ls tests/a*´\n  - check: ´sh test.sh´\n" + calculator,
			mendAdd + testAdd, schema.Proven},
		"the check names a new test and an old one": {"- [ ] Fix add\n  - check: ´ls tests/neg* && ls tests/add_test.sh && sh test.sh´\n" + calculator,
			mendAdd + testAdd, schema.Proven},
		"the check's own script, empty": {"- [ ] Fix add\n  - check: ´sh verify_add.sh´\n" + calculator, "touch verify_add.sh", schema.Unbroken},
		"the check's own script, with a fix": {"- [ ] Fix add\n  - check: ´sh verify_add.sh´\n" + calculator,
			mendAdd + `echo '. ./calc.sh; test $(add 2 2) = 4' > verify_add.sh`, schema.Proven},
	} {
		t.Run(name, func(t *testing.T) {
			p := parallel(t, c.project)
			p.Script(runsAndSubmits(c.work))
			p.Run(0)
			p.Equal(p.Task("T1").Grade, c.grade)
		})
	}
}

func TestAnOldTestThatGivesNoVerdictLeavesTheChangeUnproven(t *testing.T) {
	skipIfShort(t)
	p := parallel(t, calcTask+calculator+failingTest)
	const dies = `echo 'add() { kill -9 $$; }; one() { :; }' >> calc.sh; echo one > tests/add_test.sh`
	p.Write("test.sh", `for t in tests/*_test.sh; do sh -ec ". ./calc.sh; . ./$t" || exit; done`)
	p.Sh("git commit -qam 'Pass the status on'")
	p.Script(runsAndSubmits(dies))
	p.Run(0)
	p.Holds(p.Baton("show", "T1"), "unbroken: ", "nothing shows that it passes with the old tests")
}
