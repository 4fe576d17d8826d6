package export

// This file writes Agent Trace records.

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"time"

	"baton/ledger"
	"baton/schema"
)

const agentTraceVersion = "0.1.0"

type traceRecord struct {
	Version   string                  `json:"version"`
	ID        string                  `json:"id"`
	Timestamp time.Time               `json:"timestamp"`
	VCS       map[string]string       `json:"vcs"`
	Tool      map[string]string       `json:"tool"`
	Files     []traceFile             `json:"files"`
	Metadata  map[string]taskMetadata `json:"metadata"`
}

type traceFile struct {
	Path          string         `json:"path"`
	Conversations []conversation `json:"conversations"`
}

type conversation struct {
	Contributor contributor `json:"contributor"`
	Ranges      []lineRange `json:"ranges"`
}

type contributor struct {
	Type  string `json:"type"`
	Model string `json:"model_id,omitempty"`
}

type taskMetadata struct {
	Ledger    string   `json:"ledger"`
	Task      string   `json:"task"`
	Grade     string   `json:"grade,omitempty"`
	Authors   []string `json:"authors"`
	Approvers []string `json:"approvers"`
	Approval  string   `json:"approval"`
}

// AgentTrace writes a line of JSON for each landing in the history of HEAD, and returns how many.
func AgentTrace(ctx context.Context, w io.Writer, l *ledger.Ledger, version string) (int, error) {
	all, err := attributions(ctx, l)
	if err != nil {
		return 0, err
	}
	enc := json.NewEncoder(w)
	enc.SetEscapeHTML(false)
	for _, c := range all {
		if err := enc.Encode(c.traceRecord(version)); err != nil {
			return 0, fmt.Errorf("writing the record of %s: %w", c.landing.Event.Task, err)
		}
	}
	return len(all), nil
}

func (c attribution) traceRecord(version string) traceRecord {
	const longestModel = 120 // characters, of which some count twice towards the format's 250
	e := c.landing.Event
	r := traceRecord{
		Version:   agentTraceVersion,
		ID:        uuidOf(e.Hash + c.commit),
		Timestamp: e.Time.UTC(),
		VCS:       map[string]string{"type": "git", "revision": c.commit},
		Tool:      map[string]string{"name": "baton", "version": version},
		Files:     []traceFile{},
		Metadata: map[string]taskMetadata{"baton": {
			Ledger: c.landing.Record.Name, Task: e.Task, Grade: c.grade, Authors: c.members, Approvers: c.approvers, Approval: c.landing.Approval,
		}},
	}
	by := contributor{Type: cmp.Or(c.kind, byUnknown), Model: schema.Line(c.model, longestModel)}
	for _, f := range c.files {
		r.Files = append(r.Files, traceFile{Path: f.path, Conversations: []conversation{{Contributor: by, Ranges: f.ranges}}})
	}
	return r
}

// uuidOf returns a UUID of version 8 that is the same for the same text, so that exports can be joined.
func uuidOf(text string) string {
	h := schema.Sum([]byte(text))
	return h[:8] + "-" + h[8:12] + "-8" + h[13:16] + "-8" + h[17:20] + "-" + h[20:32]
}
