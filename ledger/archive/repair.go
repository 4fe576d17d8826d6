package archive

// This file restores a damaged object from git.

import (
	"context"
	"os"

	"baton/ledger/internal/object"
)

// sealedObject returns the file that holds an object in the sealed record, and what its name ends in.
func (a *Archive) sealedObject(ctx context.Context, hash string) (data []byte, suffix string, found bool) {
	record := a.Ref()
	if record == "" || a.Fetched() { // a fetched record is a copy of its seal already
		return nil, "", false
	}
	for _, suffix := range []string{"", object.DeltaSuffix} {
		text, err := a.repo.Blob(ctx, record+":"+objectInRecord(hash+suffix))
		if err == nil {
			return []byte(text), suffix, true
		}
	}
	return nil, "", false
}

// Object returns the object whose hash starts with prefix. A damaged object is first restored, if git has a copy.
func (a *Archive) Object(ctx context.Context, prefix string) ([]byte, error) {
	data, err := a.objects.Get(prefix)
	if !object.IsDamage(err) {
		return data, err
	}
	if hash := a.objects.Resolve(prefix); hash != "" && (a.repair(ctx, hash) || a.restoreKept(ctx, hash)) {
		return a.objects.Get(hash)
	}
	return nil, err
}

// HasObject reports whether this clone's record holds an object.
func (a *Archive) HasObject(ctx context.Context, hash string) bool {
	_, _, found := a.sealedObject(ctx, hash)
	return found
}

// repair restores an object from the record, with its base if it is a delta. It reports whether it changed anything.
func (a *Archive) repair(ctx context.Context, hash string) bool {
	repaired := a.restoreObject(ctx, hash)
	if base := a.objects.DamagedBase(hash); base != "" && a.restoreObject(ctx, base) {
		return true
	}
	return repaired
}

func (a *Archive) restoreObject(ctx context.Context, hash string) bool {
	data, suffix, found := a.sealedObject(ctx, hash)
	if !found {
		return false
	}
	if present, err := os.ReadFile(a.objects.Path(hash) + suffix); err == nil && string(present) == string(data) {
		return false
	}
	return a.objects.Replace(hash, suffix, data) == nil
}

// objectFile returns the name and the content of the file that holds an object, unless the object is damaged.
func (a *Archive) objectFile(ctx context.Context, hash string) (name string, data []byte, err error) {
	text, err := a.Object(ctx, hash)
	if err != nil {
		return "", nil, err
	}
	return a.objects.File(hash, text)
}
