package archive

// This file converts what earlier versions stored.

// oldPins returns the refs that pin one commit each, as the first format did, and that the chains of pins now replace.
// A commit that this journal does not name belongs to another record, and keeps its ref.
func oldPins(refs map[string]string, named map[string]bool) (old []string) {
	for ref, commit := range refs {
		if _, ours := named[commit]; ours && ref == PinRefs+commit {
			old = append(old, ref)
		}
	}
	return old
}
