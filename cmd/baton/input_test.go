//go:build unix

package main

import (
	"testing"

	"baton/schema"
)

func TestLargeAndSpecialFilesAreRefused(t *testing.T) {
	for file, command := range map[string][]string{
		".baton/team.yaml":         {"run"},
		".baton/roles/a.md":        {"run"},
		".baton/rules/a.md":        {"run"},
		".baton/skills/a/SKILL.md": {"run"},
		"AGENTS.md":                {"run"},
		"prices.json":              {"lint"},
		".baton/flows/a.star":      {"flow", "a"},
		"prd.json":                 {"import", "prd.json"},
	} {
		t.Run(file, func(t *testing.T) {
			p := parallel(t, one)
			if file == "prices.json" {
				p.Write(".baton/team.yaml", "prices: prices.json\n")
			}
			p.Write(file, "")
			p.Sh("dd if=/dev/null of=" + file + " bs=1048576 seek=300")
			p.Holds(p.Exits(2, command...), file, "larger than the limit of")
			p.Sh("rm " + file + "; mkfifo " + file)
			p.Holds(p.Exits(2, command...), file, "not a regular file")
			p.Sh("ln -sf /dev/zero " + file)
			p.Holds(p.Exits(2, command...), file, "not a regular file")
		})
	}
}

func TestATaskFileThatIsAFIFOIsRefused(t *testing.T) {
	p := parallel(t, one)
	p.Sh("rm tasks.md; mkfifo tasks.md")
	p.Holds(p.Exits(2, "list"), "not a regular file")
}

func TestAnApprovalWithNoTerminalIsRecordedAsSuch(t *testing.T) {
	p := parallel(t, one)
	p.Baton("claim", "T1", "--as", "ada")
	p.Baton("submit", "T1", "--as", "ada", "--summary", "A report")
	p.Holds(p.Exits(2, "approve", "T1", "--evidence", "fine"), "--as NAME", "!human")
	p.Baton("approve", "T1", "--as", "human", "--evidence", "fine")
	p.Equal(p.Events("approve")[0].Meta[schema.MetaNoTerminal], schema.Yes)
	p.Holds(p.Baton("why", "T1"), "by a command with no terminal")
}
