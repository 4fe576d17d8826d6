package audit

// This file checks who has signed a record.

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"baton/ledger/archive"
	"baton/ledger/git"
	"baton/ledger/journal"
	"baton/schema"
)

// Signature is that of a record's latest seal.
type Signature struct {
	Record  string `json:"record"` // its ref
	Events  int    `json:"events"` // how many it covers
	Signer  string `json:"signer,omitempty"`
	Key     string `json:"key,omitempty"`
	Trusted bool   `json:"trusted"` // it is good, and git here trusts its key
}

// checkSignature says who signed the latest seal, if anybody did.
func (a *Audit) checkSignature(ctx context.Context) {
	ref := a.l.Archive.Ref()
	if a.sealed.Commit == "" {
		return
	}
	found, err := a.l.Repo.Signatures(ctx, git.Range{Revisions: []string{a.sealed.Commit}, Max: 1})
	if err != nil {
		a.Doubts = append(a.Doubts, fmt.Sprintf("the signature of %s could not be checked: %v", ref, err))
	}
	for _, c := range found {
		switch c.Status {
		case archive.SignatureNone:
		case archive.SignatureBad:
			a.Fault(0, "the signature of %s does not fit it, so the record was rewritten without the key", ref)
		default:
			a.Signed = append(a.Signed, Signature{Record: ref, Events: a.sealed.Seq, Signer: c.Signer, Key: c.Key, Trusted: c.Status == archive.SignatureGood})
		}
	}
}

// RequireSigned adds a fault unless every seal since signing began is signed, with a key that git here trusts.
func (a *Audit) RequireSigned(ctx context.Context) {
	const unsigned = "the record of %s is not signed; set commit.gpgsign, and the next run signs it"
	if a.sealed.Commit == "" {
		a.Fault(0, unsigned, a.l.Name)
		return
	}
	seals, err := a.l.Repo.Signatures(ctx, git.Range{Revisions: []string{a.sealed.Commit}, FirstParent: true, Reverse: true})
	if err != nil {
		a.Fault(0, "the signatures of the record could not be checked: %v", err)
		return
	}
	first := slices.IndexFunc(seals, func(c git.Signature) bool { return c.Status != archive.SignatureNone })
	if first < 0 {
		a.Fault(0, unsigned, a.l.Name)
		return
	}
	if i := slices.IndexFunc(seals[first:], func(c git.Signature) bool { return c.Status != archive.SignatureGood }); i >= 0 {
		a.Fault(0, "the seal %.7s of %s %s", seals[first+i].Commit, a.l.Archive.Ref(), flaw(seals[first+i]))
	}
	if first > 0 {
		a.checkSignedLate(ctx, a.l.Archive.SealAt(ctx, seals[first-1].Commit).Seq)
	}
	for e := range a.l.Journal.Scan(a.sealed.Seq, a.l.Journal.Size(), journal.KindNeedle(schema.Land)) {
		a.Fault(e.Seq, "it lands %s, and no signed seal covers it; baton run seals it, if it is your own", e.Task)
	}
}

func flaw(c git.Signature) string {
	switch c.Status {
	case archive.SignatureNone:
		return "is not signed, though earlier ones are: it was written without the key"
	case archive.SignatureBad:
		return "does not fit its signature"
	}
	return fmt.Sprintf("is signed with the key %s, which git here does not trust; if you do, list it in gpg.ssh.allowedSignersFile, or have gpg trust it",
		cmp.Or(c.Key, "of somebody"))
}

// checkSignedLate judges the events up to last, which were first sealed with no signature. A record begins
// that way if it is older than the signing, but also if it was forged and the user then signed it without noticing.
func (a *Audit) checkSignedLate(ctx context.Context, last int) {
	for e := range a.l.Journal.Scan(0, a.l.Journal.Size(), journal.KindNeedle(schema.Land)) {
		commit := schema.Find(e.Artifacts, schema.Commit).Hash
		if e.Seq > last || commit == "" {
			continue
		}
		raw, _ := a.l.Repo.RawCommit(ctx, commit) // checkCommits reports a missing commit
		header, message, _ := strings.Cut(raw, "\n\n")
		if strings.Contains(header, "\ngpgsig") && strings.Contains(message, git.ApprovalTrailer) {
			a.Fault(e.Seq, "its commit %.7s is signed and its seal is not, so the record was rewritten without the key", commit)
			return
		}
	}
	a.Doubts = append(a.Doubts, fmt.Sprintf("events 1 to %d were sealed before signing began, and signed only afterwards", last))
}
