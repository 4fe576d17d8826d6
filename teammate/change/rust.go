package change

// This file parts a Rust source from the module of tests that it ends in.

import (
	"context"
	"regexp"
	"slices"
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

func (s Sorter) splitRust(ctx context.Context, f *File) error {
	before, err := s.repo.Text(ctx, f.Old)
	if err != nil {
		return err
	}
	after, err := s.repo.Text(ctx, f.New)
	if err != nil {
		return err
	}
	oldCode, oldTests := cutTests(before)
	newCode, newTests := cutTests(after)
	buried := newTests == "" && testModule().MatchString(after)
	switch {
	case oldTests == "" && testModule().MatchString(before):
		return s.keepDeclared(ctx, f, before, after)
	case oldTests == newTests:
		return nil
	case strings.TrimSpace(oldCode) == strings.TrimSpace(newCode):
		f.Kind = Tests
		return nil
	case buried: // code follows its tests now, so the old ones are put after it, and those switched off
		f.oldTests, err = s.repo.Store(ctx, f.New.Mode, withoutModulesOf(oldTests, after)+"\n"+oldTests)
		return err
	}
	f.newTests, err = s.repo.Store(ctx, f.Old.Mode, oldCode+newTests)
	if err != nil || oldTests == "" {
		return err
	}
	f.oldTests, err = s.repo.Store(ctx, f.New.Mode, newCode+oldTests)
	return err
}

// withoutModulesOf switches off each module of tests in a source that has the name of the one in tests.
func withoutModulesOf(tests, source string) string {
	name := moduleName(testModule().FindString(tests))
	return testModule().ReplaceAllStringFunc(source, func(head string) string {
		if moduleName(head) != name {
			return head
		}
		return "#[cfg(any())]\n" + head
	})
}

func moduleName(head string) string {
	return strings.TrimRight(head[strings.LastIndex(head, "mod "):], " {;")
}

// keepDeclared puts back each module of tests that a source declared amid its code, and no longer does.
func (s Sorter) keepDeclared(ctx context.Context, f *File, before, after string) (err error) {
	kept := testModule().FindAllString(after, -1)
	lost := ""
	for _, head := range testModule().FindAllString(before, -1) {
		if strings.HasSuffix(head, ";") && !slices.Contains(kept, head) {
			after = withoutModulesOf(head, after)
			lost += "\n" + head + "\n"
		}
	}
	if lost != "" {
		f.oldTests, err = s.repo.Store(ctx, f.New.Mode, after+lost)
	}
	return err
}
