package main

import (
	"baton/cmd/baton/internal/export"
	"baton/cmd/baton/internal/story"
)

func exportAuthorship(c *call) error {
	l := c.service.Ledger
	format := c.String("format")
	switch {
	case format != "agent-trace" && format != "git-ai":
		return usage("give --format agent-trace or --format git-ai", "%q is not a format", format)
	case l.Repo == nil:
		return usage("run it in a git repository", "there are no commits to export")
	case format == "git-ai":
		return c.exportNotes()
	}
	n, err := export.AgentTrace(c.ctx, c.out, l, currentVersion())
	if err == nil && n == 0 {
		warn(nothingToExport)
	}
	return err
}

const nothingToExport = "no local record has landed work in the history of HEAD; in a clone, run: " + story.FetchRecords

func (c *call) exportNotes() error {
	noted, err := export.GitAI(c.ctx, c.service.Ledger)
	if err != nil {
		return err
	}
	if noted.Written+noted.Kept == 0 {
		warn(nothingToExport)
	}
	return c.print(noted, func() {
		c.printf("wrote %d notes in %s, and left %d as they were; to share them: git push origin %[2]s", noted.Written, noted.Ref, noted.Kept)
	})
}
