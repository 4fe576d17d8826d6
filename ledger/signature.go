package ledger

// This file says who has signed a record.

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"baton/ledger/git"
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

// What git's %G? says of a commit.
const (
	signatureGood = "G"
	signatureBad  = "B"
	signatureNone = "N"
)

type signedCommit struct{ id, status, signer, key string }

// signatures has git check the signatures of the commits that git log's args select.
func signatures(ctx context.Context, repo *git.Repo, args ...string) ([]signedCommit, error) {
	log := []string{"log", "-z", "--no-show-signature", "--format=%H%n%G?%n%GS%n%GK"}
	if signers, _ := repo.Run(ctx, "config", "gpg.ssh.allowedSignersFile"); signers == "" { // git would take an SSH signature for none
		log = append([]string{"-c", "gpg.ssh.allowedSignersFile=" + os.DevNull}, log...)
	}
	entries, err := repo.List(ctx, slices.Concat(log, args, []string{"--"})...)
	var all []signedCommit
	for _, entry := range entries {
		if fields := strings.SplitN(entry, "\n", 4); len(fields) == 4 {
			all = append(all, signedCommit{id: fields[0], status: fields[1], signer: fields[2], key: fields[3]})
		}
	}
	return all, err
}

// recordRef returns the ref under which the journal is sealed, or "".
func (l *Ledger) recordRef() string {
	if l.foreign {
		return l.fetchedAs
	}
	return l.ownRecord()
}

// checkSignature says who signed the latest seal, if anybody did.
func (a *Audit) checkSignature(ctx context.Context) {
	ref := a.l.recordRef()
	if ref == "" {
		return
	}
	a.sealed = a.l.lastSeal(ctx, ref)
	if a.sealed.commit == "" {
		return
	}
	found, err := signatures(ctx, a.l.Repo, "-1", a.sealed.commit)
	if err != nil {
		a.Doubts = append(a.Doubts, fmt.Sprintf("the signature of %s could not be checked: %v", ref, err))
	}
	for _, c := range found {
		switch c.status {
		case signatureNone:
		case signatureBad:
			a.Fault(0, "the signature of %s does not fit it, so the record was rewritten without the key", ref)
		default:
			a.Signed = append(a.Signed, Signature{Record: ref, Events: a.sealed.seq, Signer: c.signer, Key: c.key, Trusted: c.status == signatureGood})
		}
	}
}

// RequireSigned adds a fault unless every seal since signing began is signed, with a key that git here trusts.
func (a *Audit) RequireSigned(ctx context.Context) {
	const unsigned = "the record of %s is not signed; set commit.gpgsign, and the next run signs it"
	if a.sealed.commit == "" {
		a.Fault(0, unsigned, a.l.Name)
		return
	}
	seals, err := signatures(ctx, a.l.Repo, "--first-parent", "--reverse", a.sealed.commit)
	if err != nil {
		a.Fault(0, "the signatures of the record could not be checked: %v", err)
		return
	}
	first := slices.IndexFunc(seals, func(c signedCommit) bool { return c.status != signatureNone })
	if first < 0 {
		a.Fault(0, unsigned, a.l.Name)
		return
	}
	if i := slices.IndexFunc(seals[first:], func(c signedCommit) bool { return c.status != signatureGood }); i >= 0 {
		a.Fault(0, "the seal %.7s of %s %s", seals[first+i].id, a.l.recordRef(), seals[first+i].flaw())
	}
	if first > 0 {
		a.checkSignedLate(ctx, a.l.sealAt(ctx, seals[first-1].id).seq)
	}
	for e := range a.l.events(a.sealed.seq, a.l.size(), []string{landNeedle}) {
		a.Fault(e.Seq, "it lands %s, and no signed seal covers it; baton run seals it, if it is your own", e.Task)
	}
}

func (c signedCommit) flaw() string {
	switch c.status {
	case signatureNone:
		return "is not signed, though earlier ones are: it was written without the key"
	case signatureBad:
		return "does not fit its signature"
	}
	return fmt.Sprintf("is signed with the key %s, which git here does not trust; if you do, list it in gpg.ssh.allowedSignersFile, or have gpg trust it",
		cmp.Or(c.key, "of somebody"))
}

// checkSignedLate weighs the events up to last, which were first sealed with no signature. That is how a
// record begins that is older than the signing, and also one that was forged whole and then signed unawares.
func (a *Audit) checkSignedLate(ctx context.Context, last int) {
	for e := range a.l.events(0, a.l.size(), []string{landNeedle}) {
		commit := schema.Find(e.Artifacts, schema.Commit).Hash
		if e.Seq > last || commit == "" {
			continue
		}
		raw, _ := a.l.Repo.Run(ctx, "cat-file", "commit", "--end-of-options", commit) // checkCommits tells of one that is missing
		header, message, _ := strings.Cut(raw, "\n\n")
		if strings.Contains(header, "\ngpgsig") && strings.Contains(message, git.ApprovalTrailer) {
			a.Fault(e.Seq, "its commit %.7s is signed and its seal is not, so the record was rewritten without the key", commit)
			return
		}
	}
	a.Doubts = append(a.Doubts, fmt.Sprintf("events 1 to %d were sealed before signing began, and signed only afterwards", last))
}
