package taskfile

import (
	"cmp"
	"slices"
	"strings"

	"baton/schema"
)

// Revise returns what old becomes if the item is taken as its new form, and
// the difference in words. Formatting is no difference, and nor is its Place.
func (it *Item) Revise(old schema.Spec) (schema.Spec, []string) {
	next := old
	next.Place = it.Place
	var r revision
	if !it.sameWords(old) {
		r.one("title", &next.Title, it.Title, normalize)
		r.one("text", &next.Body, it.Body, normalize)
	}
	r.many(keyAfter, &next.After, it.After, strings.ToUpper)
	r.one(keyRole, &next.Role, it.Role, exact)
	r.one(keyFor, &next.For, it.For, exact)
	r.one(keyPriority, &next.Priority, it.Priority, strings.ToUpper)
	r.many(keyFiles, &next.Files, it.Files, exact)
	r.many(keyAccept, &next.Accept, it.Accept, normalize)
	r.many(keyCheck, &next.Checks, it.Checks, exact)
	r.many(atLanding, &next.Slow, it.Slow, exact)
	r.one(keyExec, &next.Exec, it.Exec, exact)
	r.many(keyReview, &next.Review, it.Review, exact)
	r.one(keyProof, &next.Proof, it.Proof, exact)
	r.many(keyNote, &next.Notes, it.Notes, normalize)
	return next, r.changes
}

// sameWords reports whether the item's title and body read as old's do. It takes
// them together, since a formatter may wrap a title into the body, or join the two.
func (it *Item) sameWords(old schema.Spec) bool {
	now := it.Title + "\n" + it.Body
	if sameText(old.Title+"\n"+old.Body, now) {
		return true
	}
	// A body that came from a flag or a model was written as one paragraph.
	written := strings.Join(paragraph(old.Body), "\n")
	return sameText(old.Title+"\n"+written, now)
}

func exact(s string) string { return s }

// revision changes the fields that differ, and says how.
type revision struct{ changes []string }

// one revises a field that has one value.
func (r *revision) one(key string, value *string, now string, keyOf func(string) string) {
	const none = "(none)"
	if *value == now || keyOf(*value) == keyOf(now) {
		return
	}
	r.changes = append(r.changes, fieldText(key, cmp.Or(*value, none)+" → "+cmp.Or(now, none)))
	*value = now
}

// many revises a field that has a list of values.
func (r *revision) many(key string, values *[]string, now []string, keyOf func(string) string) {
	same := func(a, b string) bool { return a == b || keyOf(a) == keyOf(b) }
	if slices.EqualFunc(*values, now, same) {
		return
	}
	gone := Without(*values, now, keyOf)
	added := Without(now, *values, keyOf)
	for _, value := range gone {
		r.changes = append(r.changes, "- "+fieldText(key, value))
	}
	for _, value := range added {
		r.changes = append(r.changes, "+ "+fieldText(key, value))
	}
	if len(gone) == 0 && len(added) == 0 {
		r.changes = append(r.changes, fieldText(key, "reordered"))
	}
	*values = now
}

// Without returns xs less one match for each of ys. Two texts match if they have the same key.
// With no key given, they match whatever their formatting.
func Without(xs, ys []string, key func(string) string) (rest []string) {
	if slices.Equal(xs, ys) {
		return nil
	}
	if key == nil {
		key = normalize
	}
	unmatched := map[string]int{}
	for _, y := range ys {
		unmatched[key(y)]++
	}
	for _, x := range xs {
		if k := key(x); unmatched[k] > 0 {
			unmatched[k]--
		} else {
			rest = append(rest, x)
		}
	}
	return rest
}
