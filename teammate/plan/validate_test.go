package plan

import (
	"testing"

	"baton/schema"
)

func TestWhatAPlanMayHaveAsACheck(t *testing.T) {
	v := newValidator("Export orders", nil, nil, true)
	for check, want := range map[string]struct{ refused, gap bool }{
		"go test ./...":        {},
		"CI=1 make test":       {},
		"echo a | grep b":      {},
		"echo ok":              {gap: true},
		"exit 0":               {gap: true},
		"Verify that it works": {refused: true},
	} {
		spec := schema.Spec{Title: "Write CSV", Files: []string{"export.go"}, Checks: []string{check}}
		if err := v.validate(spec, nil); (schema.Code(err) == schema.BadInput) != want.refused {
			t.Errorf("%q gave the error %v", check, err)
		}
		if gaps := v.gaps([]*schema.Task{{Spec: spec}}); (len(gaps) > 0) != want.gap {
			t.Errorf("%q gave the gaps %q", check, gaps)
		}
	}
}

func TestTheGoalsOwnWordsAreNoEcho(t *testing.T) {
	const text = "read the files that it will change"
	if !newValidator("Export orders", []string{text}, nil, false).echoes(text) {
		t.Error("the prompt's words are not an echo")
	}
	if newValidator("Make the tool "+text, []string{text}, nil, false).echoes(text) {
		t.Error("the goal's words are an echo")
	}
}
