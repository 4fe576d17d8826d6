package flow

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"baton/schema"
)

const steps = 10000

// host completes every task at once, and finds a task again by its key.
type host struct {
	specs           []schema.Spec
	keys, cancelled []string
	refusal         error
}

func (h *host) Add(_ context.Context, spec schema.Spec, key string) (string, error) {
	if !slices.Contains(h.keys, key) {
		h.keys = append(h.keys, key)
		h.specs = append(h.specs, spec)
	}
	return strconv.Itoa(slices.Index(h.keys, key) + 1), h.refusal
}

func (h *host) Wait(_ context.Context, ids []string) (results []Result, _ error) {
	for _, id := range ids {
		results = append(results, Result{ID: id, State: schema.Completed, Report: "- a point"})
	}
	return results, nil
}

func (h *host) Cancel(_ context.Context, id, _ string) error {
	h.cancelled = append(h.cancelled, id)
	return nil
}

func (h *host) run(t *testing.T, source string) (string, error) {
	script, err := compile("x", "x.star", source)
	if err != nil {
		return "", err
	}
	return script.Run(t.Context(), h, map[string]string{"goal": "Export"}, steps)
}

func TestAScriptAddsWaitsAndCancels(t *testing.T) {
	var h host
	output, err := h.run(t, `
a = task(args["goal"], check="make", files=None)
b = task("Document", after=[a], for_="coder-1")
cancel(b, "not needed")
print(wait(a).state, [r.id for r in wait([a, b])])`)
	if err != nil || output != `completed ["1", "2"]` {
		t.Fatalf("got %q and the error %v", output, err)
	}
	a, b := h.specs[0], h.specs[1]
	if a.Title != "Export" || !slices.Equal(a.Checks, []string{"make"}) || a.Files != nil || b.For != "coder-1" || !slices.Equal(b.After, []string{"1"}) {
		t.Errorf("added %+v", h.specs)
	}
	if !slices.Equal(h.cancelled, []string{"2"}) {
		t.Errorf("cancelled %v", h.cancelled)
	}
}

func TestASecondRunAddsOnlyWhatIsNew(t *testing.T) {
	var h host
	for _, c := range []struct {
		source string
		total  int
	}{
		{`task("A"); task("A")`, 2},
		{`task("B"); task("A"); task("A")`, 3},
		{`task("B", check="make")`, 4},
		{`task("C", key="k")`, 5},
		{`task("Reworded", body="More", key="k")`, 5},
	} {
		if _, err := h.run(t, c.source); err != nil || len(h.specs) != c.total {
			t.Fatalf("after %s there are %d tasks, want %d (error %v)", c.source, len(h.specs), c.total, err)
		}
	}
}

func TestAMistakeIsRefusedWithItsLine(t *testing.T) {
	for _, line := range []string{`task(]`, `open("file")`, `task("A", colour="red")`, `task("A", files={1.5: 1})`, `wait(1.5)`, `fail("no")`} {
		_, err := new(host).run(t, "pass\n"+line)
		if schema.Code(err) != schema.BadInput || !strings.Contains(err.Error(), "x.star:2") {
			t.Errorf("%s gave %v", line, err)
		}
	}
}

func TestLimitsAndRulesAreNotMistakes(t *testing.T) {
	if _, err := new(host).run(t, "while True: pass"); !errors.Is(err, ErrSteps) {
		t.Errorf("an endless loop gave %v", err)
	}
	h := host{refusal: schema.Refuse(schema.CodeRule, "ask the user", "a rule forbids it")}
	if _, err := h.run(t, `task("A")`); schema.Code(err) != schema.CodeRule {
		t.Errorf("a rule's refusal became %v", err)
	}
}

func TestEachBuiltInFlowRunsAndNeedsItsArguments(t *testing.T) {
	root := t.TempDir()
	args := map[string]string{"goal": "Export", "items": "a,b", "criteria": "it works"}
	names := Names(root)
	if len(names) == 0 {
		t.Fatal("there are no built-in flows")
	}
	for _, name := range names {
		script, err := Load(root, name)
		if err != nil {
			t.Fatal(err)
		}
		if err := script.Try(nil, steps); schema.Code(err) != schema.BadInput {
			t.Errorf("%s with no arguments gave %v", name, err)
		}
		var h host
		_, err = script.Run(t.Context(), &h, args, steps)
		if err := errors.Join(err, script.Try(args, steps)); err != nil || len(h.specs) == 0 {
			t.Errorf("%s added %d tasks, with the error %v", name, len(h.specs), err)
		}
	}
}

func TestARepositorysFlowReplacesABuiltInOne(t *testing.T) {
	const source = `task("Ours")`
	root := t.TempDir()
	dir := filepath.Join(root, Dir)
	if err := errors.Join(os.MkdirAll(dir, 0o755), os.WriteFile(filepath.Join(dir, "chain.star"), []byte(source), 0o644)); err != nil {
		t.Fatal(err)
	}
	if script, err := Load(root, "chain.star"); err != nil || script.Source != source {
		t.Errorf("got %+v and the error %v", script, err)
	}
	if _, err := Load(root, "missing"); schema.Code(err) != schema.BadInput {
		t.Errorf("a missing flow gave %v", err)
	}
}
