package loop

import (
	"strings"
	"testing"

	"baton/teammate/model"
)

func TestTheFileInAReply(t *testing.T) {
	const none, call = "no file", `{"name": "a.py", "arguments": {}}`
	for _, c := range []struct{ path, old, reply, want string }{
		{"a.py", "", "Here:\n~~~python\nx\n~~~\nUse it so:\n~~~\ny\n~~~", "x\n"},
		{"a.py", "x\n", "Old:\n~~~\nx\n~~~\nNew:\n~~~\ny\n~~~", "y\n"},
		{"a.py", "x\n", "~~~\nx\n~~~", "x\n"},
		{"test_a.py", "x\ny\n", "~~~\ncode\n~~~\n~~~\nx\ny\nz\n~~~", "x\ny\nz\n"},
		{"a.py", "x\ny\n", "~~~py\nx\ny\n~~~\nTests:\n~~~py\ntest\n~~~\nBetter:\n~~~py\nx\nz\n~~~", "x\nz\n"},
		{"a.py", "x\ny\n", "~~~\nx\ny\n~~~\n~~~py\nif z:\n  x\n  y\n~~~", "if z:\n  x\n  y\n"},
		{"a.py", "x\n", "~~~py\nx\n~~~\n~~~json\n" + call + "\n~~~", "x\n"},
		{"a.py", "", "~~~json\n" + call + "\n~~~\n~~~py\nx\n~~~", "x\n"},
		{"a.py", "", "~~~\n" + call + "\n~~~", none},
		{"a.json", "", "~~~json\n" + call + "\n~~~", call + "\n"},
		{"a.py", "", "~~~\n~~~", ""},
		{"a.py", "x\n", "x\ny", "x\ny\n"},
		{"a.txt", "", "hello", "hello\n"},
		{"a.md", "", "~~~markdown\n# A\n~~~\nmake\n~~~\nMore\n~~~", "# A\n~~~\nmake\n~~~\nMore\n"},
		{"a.md", "", "~~~`\n~~~sh\nmake\n~~~\n~~~`", "~~~sh\nmake\n~~~\n"},
		{"a.md", "", "# A\n~~~\nmake\n~~~\nMore", "# A\n~~~\nmake\n~~~\nMore\n"},
		{"a.md", "", "~~~\n# A\n~~~\nmake\n~~~\nMore", none},
		{"a.py", "", "~~~\nnever closed", none},
		{"a.py", "x\n", "It is right already.", none},
		{"a.py", "", `{"name": "submit", "arguments": {}}`, none},
		{"a.py", "", "", none},
	} {
		fenced := strings.NewReplacer("~~~", "```").Replace
		got, ok := fileIn(model.Reply{Message: model.Message{Content: fenced(c.reply)}}, c.path, c.old)
		if !ok {
			got = none
		}
		if got != fenced(c.want) {
			t.Errorf("%q gave %q, want %q", c.reply, got, c.want)
		}
	}
}
