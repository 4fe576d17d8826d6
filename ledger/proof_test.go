package ledger

import (
	"os"
	"strings"
	"testing"

	"baton/schema"
)

func TestProofIsTheUsersField(t *testing.T) {
	f := start(t, "- [ ] T1 a\n  - **Proof**: `Required`\n")
	id := f.add(schema.Spec{Title: "b", Proof: schema.ProofTestsFirst})
	f.has("  - proof: tests-first\n")
	if b := f.now(); b.Task("T1").Proof != schema.ProofRequired || b.Task(id).Proof != schema.ProofTestsFirst {
		t.Fatal(f.read())
	}
	f.save(f.replace(f.read(), "^  - proof: tests-first\n", ""))
	if got := f.now().Task(id).Proof; got != "" {
		t.Fatalf("a deleted proof is still %q", got)
	}
	err := f.Update(t.Context(), func(tx *Tx) error {
		_, err := tx.Add(schema.Event{Actor: schema.Human, Spec: &schema.Spec{Title: "c", Proof: "requird"}})
		return err
	})
	if schema.Code(err) != schema.BadInput || !strings.Contains(err.Error(), "did you mean required") {
		t.Fatal(err)
	}
}

func TestProofAndGradeWithOtherValuesAreProse(t *testing.T) {
	const prose = "  - proof: required\n    by the auditor\n  - grade: A+\n  - Grade:\n  - graph: of calls\n"
	f := start(t, "- [ ] T1 a\n"+prose)
	view, err := f.Read(t.Context())
	f.must(err)
	if findings := view.Lint(nil, nil); len(findings) > 0 {
		t.Fatal(findings)
	}
	f.bring("T1", schema.Completed)
	f.has(prose)
	if task := f.now().Task("T1"); task.Proof != "" || !strings.Contains(task.Body, "grade: A+") {
		t.Fatalf("%+v", task.Spec)
	}
}

func TestAGradeSurvivesClonesAndEdits(t *testing.T) {
	const graded = "- [x] T1 a\n  - grade: unbroken\n"
	f := open(t, "- [x] T1 a\n  - state: completed\n  - artifact: 3f2a9c1 `a`\n  - grade: unbroken\n- [ ] T2 b\n\n<!-- baton 9 0123abcd -->\n")
	for range 2 {
		f.must(os.RemoveAll(f.Dir))
		f = f.another()
		f.must(f.Sync(t.Context()))
		f.has(graded)
	}
	f.save(strings.Replace(f.read(), "unbroken", "proven", 1))
	f.has(graded, "!proven", "restored baton's fields")
	f.save(strings.Replace(f.read(), "T2 b\n", "T2 b\n  - grade: proven\n", 1))
	f.has("!proven")
	if b := f.now(); b.Task("T1").Grade != schema.Unbroken || b.Task("T2").Grade != "" {
		t.Fatal(f.read())
	}
	f.verify()
}
