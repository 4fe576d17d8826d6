package archive

// This file says who has signed a record.

import (
	"context"
	"os"
	"slices"
	"strings"
)

// What git's %G? says of a commit.
const (
	SignatureGood = "G"
	SignatureBad  = "B"
	SignatureNone = "N"
)

// SignedCommit is what git says of one commit's signature.
type SignedCommit struct{ ID, Status, Signer, Key string }

// Signatures has git check the signatures of the commits that git log's args select.
func (a *Archive) Signatures(ctx context.Context, args ...string) ([]SignedCommit, error) {
	log := []string{"log", "-z", "--no-show-signature", "--format=%H%n%G?%n%GS%n%GK"}
	if signers, _ := a.repo.Run(ctx, "config", "gpg.ssh.allowedSignersFile"); signers == "" { // git would take an SSH signature for none
		log = append([]string{"-c", "gpg.ssh.allowedSignersFile=" + os.DevNull}, log...)
	}
	entries, err := a.repo.List(ctx, slices.Concat(log, args, []string{"--"})...)
	var all []SignedCommit
	for _, entry := range entries {
		if fields := strings.SplitN(entry, "\n", 4); len(fields) == 4 {
			all = append(all, SignedCommit{ID: fields[0], Status: fields[1], Signer: fields[2], Key: fields[3]})
		}
	}
	return all, err
}
