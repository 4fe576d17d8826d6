package delta

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
)

const unlimited = 1 << 30

func TestADeltaIsAboutAsLongAsTheEdits(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var base []byte
	for i := range 300 {
		base = fmt.Appendf(base, "- [ ] T%d Rework the handling of one more case in the payments module\n", i)
	}
	for range 300 {
		text := slices.Clone(base)
		edits := random.IntN(10)
		for range edits {
			at := random.IntN(len(text) - 500)
			switch random.IntN(3) {
			case 0:
				text = slices.Insert(text, at, 0, '\n', 0xff)
			case 1:
				text = slices.Delete(text, at, at+random.IntN(500))
			default:
				text = slices.Concat(text[at:], text[:at])
			}
		}
		steps, ok := Make(base, text, 600+200*edits)
		got, err := Apply(base, steps, unlimited)
		if !ok || err != nil || !bytes.Equal(got, text) {
			t.Fatalf("%d edits: %v, %v, %q", edits, ok, err, steps)
		}
	}
}

func TestAnUnlikeTextHasNoDelta(t *testing.T) {
	if _, ok := Make(bytes.Repeat([]byte("a"), 999), bytes.Repeat([]byte("b"), 999), 100); ok {
		t.Fatal("it passes the limit")
	}
}

func TestDamageIsAnError(t *testing.T) {
	for _, steps := range []string{"copy 2 9\n", "copy 9 0\n", "copy -1 1\n", "copy 1\n", "add 5\nab\n", "add 0\n", "x\n", "copy 0 4\ncopy 0 4\n"} {
		if text, err := Apply([]byte("base"), []byte(steps), 7); err == nil {
			t.Errorf("%q gives %q", steps, text)
		}
	}
}
