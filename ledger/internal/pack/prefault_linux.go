package pack

import "golang.org/x/sys/unix"

// prefault has the kernel map fresh memory in one call, and not in a fault for each page.
func prefault(memory []byte) {
	const worthwhile = 1 << 20 // Go starts so large a piece at a page
	if len(memory) >= worthwhile {
		_ = unix.Madvise(memory, unix.MADV_HUGEPAGE) // without these, the pages come one by one
		_ = unix.Madvise(memory, unix.MADV_POPULATE_WRITE)
	}
}
