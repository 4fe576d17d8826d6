package mailbox

import (
	"os"
	"slices"
	"strings"
	"testing"

	"baton/schema"
)

func texts(t *testing.T, b Box) (all []string) {
	t.Helper()
	unread, err := b.Unread()
	if err != nil {
		t.Fatal(err)
	}
	for _, m := range unread {
		all = append(all, m.Text)
	}
	return all
}

func send(t *testing.T, b Box, text string) schema.Message {
	t.Helper()
	m, err := b.Send(schema.Message{From: "ada", Text: text})
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func TestMailIsUnreadUntilAcknowledged(t *testing.T) {
	b := Open(t.TempDir(), "ben")
	first := send(t, b, "one")
	send(t, b, "two\nlines")
	for _, want := range [][]string{{"one", "two\nlines"}, {"two\nlines"}, {"two\nlines"}} {
		if got := texts(t, b); !slices.Equal(got, want) {
			t.Fatalf("got %q, want %q", got, want)
		}
		if err := b.Ack(first.ID); err != nil {
			t.Fatal(err)
		}
	}
}

func TestLastRecordCutAtEveryByte(t *testing.T) {
	b := Open(t.TempDir(), "ben")
	send(t, b, "one")
	first, _ := os.ReadFile(b.Path())
	send(t, b, "torn")
	whole, _ := os.ReadFile(b.Path())
	for n := len(first); n < len(whole); n++ {
		if err := os.WriteFile(b.Path(), whole[:n], 0o644); err != nil {
			t.Fatal(err)
		}
		send(t, b, "next")
		if got := texts(t, b); !slices.Equal(got, []string{"one", "next"}) {
			t.Fatalf("cut at %d: got %q", n, got)
		}
	}
}

func TestRefusals(t *testing.T) {
	b := Open(t.TempDir(), "ben")
	if _, err := b.Send(schema.Message{Text: strings.Repeat("x", maxText+1)}); err == nil || !strings.Contains(err.Error(), "256 KiB") {
		t.Errorf("a long message: %v", err)
	}
	send(t, b, "one")
	if err := os.WriteFile(b.Path(), []byte(`{"v":2}`+"\n"), 0o644); err != nil {
		t.Fatal(err)
	}
	if _, err := b.Unread(); err == nil || !strings.Contains(err.Error(), "upgrade baton") {
		t.Errorf("a newer format: %v", err)
	}
}
