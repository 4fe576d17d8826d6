package prose

import (
	"math/rand/v2"
	"strings"
	"testing"
	"unicode/utf8"
)

func TestClipAndTailKeepWholeCharacters(t *testing.T) {
	const text = "aé世界🙂z"
	for n := range len(text) {
		start, _, marked := strings.Cut(Clip(text, n), "\n")
		if !marked || len(start) > n || !strings.HasPrefix(text, start) || !utf8.ValidString(start) {
			t.Errorf("Clip to %d bytes gives %q", n, Clip(text, n))
		}
		end, marked := strings.CutPrefix(Tail(text, n), "…")
		if !marked || len(end) > n || !strings.HasSuffix(text, end) || !utf8.ValidString(end) {
			t.Errorf("Tail of %d bytes gives %q", n, Tail(text, n))
		}
	}
	if Clip(text, len(text)) != text || Tail(text, len(text)) != text {
		t.Error("a text that fits was changed")
	}
}

func TestPagesAddUpToTheText(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 500 {
		var text strings.Builder
		for range random.IntN(60) {
			text.WriteString([]string{"a", "word ", "\n", "é", "世界", "🙂"}[random.IntN(6)])
		}
		size := 8 + random.IntN(30)
		pages := Paginate(text.String(), size)
		if len(pages) == 0 || strings.Join(pages, "") != text.String() {
			t.Fatalf("%q in pages of %d is %q", text.String(), size, pages)
		}
		for _, page := range pages {
			if len(page) > size || !utf8.ValidString(page) {
				t.Fatalf("%q is not a page of %d bytes", page, size)
			}
		}
	}
}

func TestAPageEndsAtALineEnd(t *testing.T) {
	if got := Paginate("first\nsecond\n", 10); len(got) != 2 || got[0] != "first\n" {
		t.Errorf("got %q", got)
	}
}

func TestADocumentOmitsEmptySections(t *testing.T) {
	var d Document
	d.Section("Empty", " \n"+Bullets(nil))
	d.Section("List", Bullets([]string{"a", "b"}))
	if got := d.String(); got != "\n## List\n- a\n- b\n" {
		t.Errorf("got %q", got)
	}
}
