package story

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"baton/ledger"
	"baton/schema"
)

// verbs says what each kind of event is called.
var verbs = map[schema.Kind]string{
	schema.Claim: "claimed", schema.Handoff: "handed off", schema.Release: "released", schema.Submit: "submitted", schema.Approve: "approved",
	schema.Land: "landed", schema.Reject: "rejected", schema.Block: "blocked", schema.Answer: "answered", schema.Cancel: "cancelled",
	schema.Reopen: "reopened", schema.Add: "added", schema.Imported: "imported", schema.Edit: "edited", schema.Move: "moved",
	schema.Reorder: "reordered", schema.Archive: "archived", schema.Restore: "restored", schema.Keep: "kept the work on",
	schema.Landing: "is landing", schema.Notice: "put a notice on", schema.Save: "saved the file", schema.Start: "started the team",
	schema.Stop: "ended the run", schema.Turn: "took a turn", schema.Check: "checked", schema.RuleHit: "hit a rule", schema.Refused: "was refused",
	schema.Mail: "wrote to", schema.Read: "read mail", schema.Limit: "reached a limit", schema.Log: "noted",
}

// Kinds lists the kinds of event.
func Kinds() (kinds []string) {
	for _, kind := range slices.Sorted(maps.Keys(verbs)) {
		kinds = append(kinds, string(kind))
	}
	return kinds
}

// Notable reports whether somebody who is watching a run would want to hear of e.
func Notable(e schema.Event) bool {
	switch e.Kind {
	case schema.Turn, schema.Read, schema.Save, schema.Move, schema.Keep, schema.Archive, schema.Start:
		return false
	case schema.Landing:
		return e.Branch != ""
	case schema.Check:
		return e.Meta["result"] != "passed"
	case schema.Notice:
		return e.Text != ""
	}
	return true
}

// Complete returns e as the journal has it, with empty lists for none.
func Complete(e schema.Event) schema.Event {
	e.Artifacts, e.Causes = append([]schema.Artifact{}, e.Artifacts...), append([]string{}, e.Causes...)
	return e
}

// Needle returns what the JSON of each event about a task holds.
func Needle(id string) string {
	quoted, _ := json.Marshal(id)
	return `"task":` + strings.NewReplacer(`\u003c`, "<", `\u003e`, ">", `\u0026`, "&").Replace(string(quoted))
}

func who(e schema.Event) string {
	if e.User != "" {
		return e.Actor + " (" + e.User + ")"
	}
	return e.Actor
}

// Line says in one line what an event is.
func Line(e schema.Event) string {
	what, detail := headline(e), strings.Join(details(e), "; ")
	if detail != "" {
		what += ": " + detail
	}
	return schema.Line(what, 240)
}

func headline(e schema.Event) string {
	text := who(e) + " " + cmp.Or(verbs[e.Kind], string(e.Kind))
	commit := schema.Find(e.Artifacts, schema.Commit)
	switch e.Kind {
	case schema.Mail:
		return text + " " + e.Member
	case schema.Turn, schema.RuleHit, schema.Refused, schema.Read, schema.Limit, schema.Log:
		return strings.TrimSuffix(text+" on "+e.Task, " on ")
	case schema.Check:
		return text + " " + cmp.Or(e.Task, "the base commit")
	}
	text = strings.TrimSpace(text + " " + e.Task)
	switch {
	case e.Kind == schema.Claim && e.To == schema.Review:
		text += " for review"
	case e.Kind == schema.Handoff:
		text += " to " + e.Member
	case e.Kind == schema.Imported:
		text += " as " + string(e.To)
	case e.Kind == schema.Landing && e.Branch != "":
		text = fmt.Sprintf("baton left %s on the branch %s, awaiting merge", e.Task, e.Branch)
	case e.Kind == schema.Land && commit.Hash == "":
		text = "baton completed " + e.Task + ", with nothing to land"
	case e.Kind == schema.Land:
		text += fmt.Sprintf(" on %s as %.7s", e.Branch, commit.Hash)
	case commit.Hash != "":
		text += fmt.Sprintf(" (%.7s)", commit.Hash)
	}
	if e.Hand {
		text += ", in the file"
	}
	return text
}

func details(e schema.Event) []string {
	switch e.Kind {
	case schema.Add, schema.Imported:
		if e.Spec != nil {
			return []string{e.Spec.Title}
		}
	case schema.Check:
		return []string{e.Text + " → " + e.Meta["result"]}
	case schema.Approve, schema.Reject, schema.Reorder, schema.Read:
		return e.Items
	}
	if e.Text == "" {
		return nil
	}
	return []string{e.Text}
}

// Objects returns a task's latest brief, or all of its transcript.
func Objects(l *ledger.Ledger, id, kind string) (string, error) {
	text := ""
	for e, err := range l.Events(0, Needle(id)) {
		if hash := schema.Find(e.Artifacts, kind).Hash; err == nil && hash != "" && e.Task == id {
			var data []byte
			if data, err = l.Object(hash); kind == schema.Brief {
				text = ""
			}
			text += string(data)
		}
		if err != nil {
			return "", err
		}
	}
	if text == "" {
		return "", schema.Refuse(schema.BadInput, "see baton log "+id, "%s has no %s", id, kind)
	}
	return text, nil
}
