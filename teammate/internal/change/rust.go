package change

// This file parts a Rust source from the module of tests that it ends in.

import (
	"regexp"
	"strings"
	"sync"
)

var testModule = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?m)^#\[cfg\((?:all\()?test\b.*\]\s+(?:#\[.*\]\s+)*(?:pub(?:\(\w+\))? )?mod \w+ ?[{;]`)
})

// cutTests returns a source's code, and the module of tests that it ends in, if it does.
func cutTests(text string) (code, tests string) {
	at := testModule().FindStringIndex(text)
	if at == nil {
		return text, ""
	}
	after := text[at[1]:]
	if text[at[1]-1] == '{' {
		_, after, _ = strings.Cut(after, "\n}")
	}
	if strings.TrimSpace(after) != "" {
		return text, ""
	}
	return text[:at[0]], text[at[0]:]
}

func (s Sorter) splitRust(f *File) error {
	before, err := s.repo.Text(f.Old)
	if err != nil {
		return err
	}
	after, err := s.repo.Text(f.New)
	if err != nil {
		return err
	}
	oldCode, oldTests := cutTests(before)
	newCode, newTests := cutTests(after)
	buried := newTests == "" && testModule().MatchString(after)
	switch {
	case oldTests == newTests || oldTests == "" && testModule().MatchString(before):
		return nil
	case strings.TrimSpace(oldCode) == strings.TrimSpace(newCode):
		f.Kind = Tests
		return nil
	case buried: // code follows its tests now, so the two cannot be told apart
		return nil
	}
	f.newTests, err = s.repo.Store(f.Old.Mode, oldCode+newTests)
	if err != nil || oldTests == "" {
		return err
	}
	f.oldTests, err = s.repo.Store(f.New.Mode, newCode+oldTests)
	return err
}
