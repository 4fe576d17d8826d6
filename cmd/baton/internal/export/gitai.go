package export

// This file writes git-ai's authorship logs, which are git notes.

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"baton/ledger"
	"baton/schema"
)

// NotesRef is where the format has its notes.
const NotesRef = "refs/notes/ai"

const (
	gitAIVersion = "authorship/3.0.0"
	toolName     = "baton"
	keyDigits    = 14
)

type noteMetadata struct {
	Version  string             `json:"schema_version"`
	Commit   string             `json:"base_commit_sha"`
	Prompts  struct{}           `json:"prompts"`
	Sessions map[string]session `json:"sessions"`
}

type session struct {
	Agent      map[string]string `json:"agent_id"`
	Attributes map[string]string `json:"custom_attributes"`
}

// Noted is how many commits an export gave a note, and how many had one already, which it left alone.
type Noted struct {
	Ref     string `json:"ref"`
	Written int    `json:"written"`
	Kept    int    `json:"kept"`
}

// GitAI attaches a note to each commit in the history of HEAD that has lines by a model or an agent alone.
func GitAI(ctx context.Context, l *ledger.Ledger) (Noted, error) {
	noted := Noted{Ref: NotesRef}
	all, err := attributions(ctx, l)
	if err != nil {
		return noted, err
	}
	byCommit := map[string][]attribution{}
	for _, c := range all {
		if c.kind == byAI && len(c.files) > 0 {
			byCommit[c.commit] = append(byCommit[c.commit], c)
		}
	}
	existing, err := l.Repo.Noted(ctx, NotesRef)
	if err != nil {
		return noted, fmt.Errorf("listing the notes in %s: %w", NotesRef, err)
	}
	var notes strings.Builder
	for _, commit := range slices.Sorted(maps.Keys(byCommit)) {
		if existing[commit] {
			noted.Kept++
			continue
		}
		text, err := note(commit, byCommit[commit])
		if err != nil {
			return noted, fmt.Errorf("encoding the note for %.7s: %w", commit, err)
		}
		fmt.Fprintf(&notes, "N inline %s\ndata %d\n%s\n", commit, len(text), text)
		noted.Written++
	}
	if noted.Written == 0 {
		return noted, nil
	}
	if err := l.Repo.ImportCommit(ctx, NotesRef, "Notes added by baton export", notes.String()); err != nil {
		return noted, fmt.Errorf("writing the notes to %s: %w", NotesRef, err)
	}
	return noted, nil
}

func note(commit string, credits []attribution) (string, error) {
	meta := noteMetadata{Version: gitAIVersion, Commit: commit, Sessions: map[string]session{}}
	entries := map[string]string{} // by path
	for _, c := range credits {
		e := c.landing.Event
		id := "s_" + schema.Sum([]byte(toolName + ":" + e.Hash))[:keyDigits]
		meta.Sessions[id] = session{
			Agent:      map[string]string{"tool": toolName, "id": e.Hash, "model": c.model},
			Attributes: map[string]string{"task": e.Task, "grade": c.grade, "approved_by": strings.Join(c.approvers, ", ")},
		}
		key := id + "::t_" + schema.Sum([]byte(rand.Text()))[:keyDigits]
		for _, f := range c.files {
			entries[f.path] += "  " + key + " " + rangeList(f.ranges) + "\n"
		}
	}
	var text strings.Builder
	for _, path := range slices.Sorted(maps.Keys(entries)) {
		if !strings.ContainsAny(path, "\r\n") { // it would be read as several lines
			text.WriteString(pathLine(path) + "\n" + entries[path])
		}
	}
	data, err := json.MarshalIndent(meta, "", "  ")
	return text.String() + "---\n" + string(data) + "\n", err
}

func pathLine(path string) string {
	if strings.ContainsAny(path, " \t") || path == "---" || strings.HasPrefix(path, `"`) {
		return `"` + path + `"`
	}
	return path
}

func rangeList(ranges []lineRange) string {
	var parts []string
	for _, r := range ranges {
		if r.Start == r.End {
			parts = append(parts, fmt.Sprint(r.Start))
		} else {
			parts = append(parts, fmt.Sprintf("%d-%d", r.Start, r.End))
		}
	}
	return strings.Join(parts, ",")
}
