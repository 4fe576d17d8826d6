package config

// This file reads the instructions that a repository has for agents.

import (
	"errors"
	"os"
	"path"
	"slices"
	"strings"

	"baton/ledger/disk"
	"baton/schema"
)

var guideNames = []string{"AGENTS.md", "CLAUDE.md", ".claude/CLAUDE.md"}

// Guide is one file of instructions.
type Guide struct {
	Path, Text string
}

// Guides returns the instructions in a directory of the user's checkout. A file
// that only repeats or includes another is left out.
func (t *Team) Guides(dir string) (guides []Guide) {
	for _, name := range guideNames {
		file := path.Join(dir, name)
		raw, err := disk.ReadFS(t.files(), file, disk.MaxSettings)
		if isRefused(err) {
			guides = append(guides, Guide{Path: file, Text: "These instructions are left out: " + err.Error()})
		}
		if err != nil {
			continue
		}
		text, _, notUnicode := disk.Decode(raw)
		if notUnicode != nil {
			text = strings.ToValidUTF8(string(raw), "\ufffd")
		}
		text = strings.TrimSpace(strings.ReplaceAll(text, "\r\n", "\n"))
		includes := strings.HasPrefix(text, "@") && path.Base(text[1:]) == guideNames[0] && !strings.Contains(text, "\n")
		repeats := slices.ContainsFunc(guides, func(g Guide) bool { return g.Text == text })
		if text != "" && !includes && !repeats {
			guides = append(guides, Guide{Path: file, Text: text})
		}
	}
	return guides
}

func isRefused(err error) bool {
	return errors.Is(err, disk.ErrTooLarge) || errors.Is(err, disk.ErrNotRegular) || errors.Is(err, errFetchedLink)
}

// guideFindings reports the instructions at the top of the checkout that are too large, or are not regular files.
func (t *Team) guideFindings() (findings []schema.Finding) {
	for _, file := range guideNames {
		if err := disk.CheckFS(os.DirFS(t.root), file, disk.MaxSettings); isRefused(err) {
			findings = append(findings, schema.Finding{File: file, Line: 1, What: err.Error(), Fix: disk.Remedy(err), Fatal: true})
		}
	}
	return findings
}
