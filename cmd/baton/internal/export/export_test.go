package export

import (
	"testing"

	"baton/schema"
)

func TestEveryModelThatTookATurnIsNamed(t *testing.T) {
	var a authorship
	for _, model := range []string{"first", "second", "first"} {
		a.add(schema.Event{Kind: schema.Claim, Actor: "coder-1", To: schema.InProgress}, false)
		a.add(schema.Event{Kind: schema.Turn, Actor: "coder-1", Meta: map[string]string{schema.MetaModel: model}}, false)
	}
	a.add(schema.Event{Kind: schema.Turn, Actor: "reviewer-1", Meta: map[string]string{schema.MetaModel: "third"}}, false)
	if a.model != "first + second" || a.kind != byAI {
		t.Errorf("got %q, as %s", a.model, a.kind)
	}
}
