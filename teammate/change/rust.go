package change

// This file separates the code of a Rust file from the test module at its end.

import (
	"context"
	"slices"
	"strings"

	"baton/schema"
)

var testModule = schema.Pattern(`(?m)^#\[cfg\((?:all\()?test\b.*\]\s+(?:#\[.*\]\s+)*(?:pub(?:\(\w+\))? )?mod \w+ ?[{;]`)

// cutTests returns a file's code, and the test module at its end, if there is one.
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

func (s Classifier) splitRust(ctx context.Context, f *File) error {
	before, after, err := s.versions(ctx, f)
	if err != nil {
		return err
	}
	oldCode, oldTests := cutTests(before)
	newCode, newTests := cutTests(after)
	codeAfterTests := newTests == "" && testModule().MatchString(after)
	switch {
	case oldTests == "" && testModule().MatchString(before):
		return s.keepDeclared(ctx, f, before, after)
	case oldTests == newTests:
		return nil
	case strings.TrimSpace(oldCode) == strings.TrimSpace(newCode):
		f.Kind = Tests
		return nil
	case codeAfterTests: // disable the new test module, and append the old one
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

// withoutModulesOf disables each test module in source that has the same name as the module in tests.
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

// keepDeclared restores each test module that a file declared in the middle of its code, and no longer declares.
func (s Classifier) keepDeclared(ctx context.Context, f *File, before, after string) (err error) {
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
