package schema

import (
	"maps"
	"slices"
)

// A request is an event that [Decide] has not seen yet. Each kind has a constructor: those that
// move a task are in request_verb.go, those that change one in request_change.go, and those that
// only record in request_record.go.
//
// A request that baton can make has the actor [Baton], and one that only comes from the task file
// has the actor [Human]. Any other has no actor until [Event.By] gives it one.

// By returns e as a request of member, with causes before those that e has.
// A handoff keeps its role, which is the new owner's.
func (e Event) By(member Member, causes ...string) Event {
	e.Actor = member.Name
	if e.Kind != Handoff {
		e.Role = member.Role
	}
	e.Causes = slices.Concat(causes, e.Causes)
	return e
}

// ByHand returns e as a request that the user made by editing the task file.
// A move is not marked as a hand edit, since the task itself is unchanged.
func (e Event) ByHand(causes ...string) Event {
	e.Hand = e.Kind != Move
	return e.By(Member{Name: Human}, causes...)
}

// CausedBy returns e with causes after those that it has.
func (e Event) CausedBy(causes ...string) Event {
	e.Causes = slices.Concat(e.Causes, causes)
	return e
}

// WithArtifacts returns e with artifacts after those that it has. One with no hash is left out.
func (e Event) WithArtifacts(artifacts ...Artifact) Event {
	for _, a := range artifacts {
		if a.Hash != "" {
			e.Artifacts = append(slices.Clip(e.Artifacts), a)
		}
	}
	return e
}

// WithKey returns e with an idempotency key: a second request with that key is refused.
func (e Event) WithKey(key string) Event {
	e.Key = key
	return e
}

// WithoutTerminal marks a request that the user's command made with no terminal.
func (e Event) WithoutTerminal() Event { return e.withMeta(MetaNoTerminal, Yes) }

// withMeta returns e with a key set in a copy of its Meta.
func (e Event) withMeta(key, value string) Event {
	meta := map[string]string{}
	maps.Copy(meta, e.Meta)
	meta[key] = value
	e.Meta = meta
	return e
}

// withOptional is withMeta, except that an empty value is left out.
func (e Event) withOptional(key, value string) Event {
	if value == "" {
		return e
	}
	return e.withMeta(key, value)
}

// withFlag sets a key to [Yes] if set is true.
func (e Event) withFlag(key string, set bool) Event {
	if !set {
		return e
	}
	return e.withMeta(key, Yes)
}

// submissionOf returns the artifact by which a reviewer names a submission.
func submissionOf(submitted []Artifact) []Artifact {
	return []Artifact{{Kind: Submission, Hash: Digest(submitted)}}
}
