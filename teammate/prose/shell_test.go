package prose

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

func TestAQuotedWordReachesTheShellUnchanged(t *testing.T) {
	words := []string{
		"", "plain", "two words", "it's", "it's a b", `"`, `\`, "#12", "# x", "a#b", "~", "~root", "$HOME", "$(echo x)", "`echo x`",
		"*", "a?", "[a]", "{a,b}", "a;b", "a|b", "a&b", "(a)", "!a", "a\nb", "a\tb", "a\rb", "世界\u3000x", "-n", "a=b",
	}
	command := `printf '%s\0'`
	for _, word := range words {
		command += " " + ShellQuote(word)
		if got := ShellSplit(ShellQuote(word)); !slices.Equal(got, []string{word}) {
			t.Errorf("%q is split as %q", word, got)
		}
	}
	out, err := exec.Command("sh", "-c", command).Output()
	if err != nil {
		t.Fatal(err)
	}
	if got := strings.Split(strings.TrimSuffix(string(out), "\x00"), "\x00"); !slices.Equal(got, words) {
		t.Errorf("the shell read %q", got)
	}
}

func TestShellProgram(t *testing.T) {
	for command, want := range map[string]string{
		"make test":         "make",
		" make\ntest":       "make",
		`"my tool" -v`:      "my tool",
		"make # don't skip": "make",
		"":                  "",
		"./test.sh":         "",
		"CI=1 make":         "",
		"$CC main.c":        "",
		"(cd a; make)":      "",
		"make&&make":        "",
	} {
		if got := ShellProgram(command); got != want {
			t.Errorf("%q starts %q, want %q", command, got, want)
		}
	}
}

func TestShellWordsLooksInsideQuotesAndOptions(t *testing.T) {
	got := ShellWords(`sh -c './test.sh&&lint --config=ci.toml'`)
	if want := []string{"sh", "-c", "./test.sh", "lint", "--config", "ci.toml"}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}
