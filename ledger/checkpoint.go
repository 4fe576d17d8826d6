package ledger

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"baton/ledger/disk"
	"baton/ledger/internal/pack"
	"baton/schema"
)

const (
	checkpointEvery = 64 // events

	// The older ones serve stale saves, and "list --at". Of a large board, only as many are kept as fit.
	mostCheckpoints = 12
	checkpointRoom  = 1 << 20 // bytes
)

// A checkpoint is a cache: a board and the journal offset that it stands at.
// The folder's name changes whenever the meaning of a Board's fields does.
type checkpoint struct {
	End   int64
	Board *schema.Board
}

func (l *Ledger) checkpointDir() string { return filepath.Join(l.Dir, "cache", "boards-1") }

// checkpoint returns the latest usable board at or before the event seq, which
// may be the empty one, and its offset.
func (l *Ledger) checkpoint(seq int) (*schema.Board, int64) {
	entries, _ := os.ReadDir(l.checkpointDir())
	for _, entry := range slices.Backward(entries) {
		if at, err := strconv.Atoi(entry.Name()); err != nil || at > seq {
			continue
		}
		path := filepath.Join(l.checkpointDir(), entry.Name())
		data, _ := os.ReadFile(path)
		var c checkpoint
		if pack.Decode(data, &c) && l.endsWith(c.End, c.Board.Hash) {
			c.Board.Reindex()
			return c.Board, c.End
		}
		_ = os.Remove(path) // or the next write would think that none is due
	}
	return &schema.Board{}, 0
}

// saveCheckpoint writes one if it is due. The caller holds the lock.
func (l *Ledger) saveCheckpoint() {
	if l.behind < checkpointEvery {
		return
	}
	l.behind = 0
	dir := l.checkpointDir()
	entries, _ := os.ReadDir(dir)
	if len(entries) > 0 { // another process may have seen to it
		latest, _ := strconv.Atoi(entries[len(entries)-1].Name())
		if since := l.board.Seq - latest; since >= 0 && since < checkpointEvery {
			l.behind = since
			return
		}
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return
	}
	data := pack.Encode(&checkpoint{End: l.end, Board: l.board})
	kept := min(max(checkpointRoom/len(data), 2), mostCheckpoints)
	excess := max(0, len(entries)+1-kept)
	for _, old := range entries[:excess] {
		_ = os.Remove(filepath.Join(dir, old.Name()))
	}
	path := filepath.Join(dir, fmt.Sprintf("%012d", l.board.Seq))
	disk.Cache(path, data)
}
