// Package mailbox carries messages between the members of a team.
//
// Each member has one append-only file. [Box.Send] returns only after a sync.
// A message stays unread until it is acknowledged, so after a crash it may be
// delivered twice, but it is never lost.
package mailbox

import (
	"bytes"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"baton/ledger/disk"
	"baton/schema"
)

const (
	format  = 1         // the version of the records that this program writes, and the newest that it reads
	maxText = 256 << 10 // bytes in a message
)

// The endings of a member's two files.
const (
	logExt    = ".jsonl" // the messages
	cursorExt = ".read"  // the offset up to which they have been acknowledged
)

// Box is one member's mailbox.
type Box struct {
	dir, member string
}

// A record is one line of a mailbox.
type record struct {
	Version int `json:"v"`
	schema.Message
}

// Open returns a member's mailbox under a state directory. It creates nothing.
func Open(state, member string) Box { return Box{dir: filepath.Join(state, "mail"), member: member} }

// Path returns the file that changes when mail arrives.
func (b Box) Path() string { return b.file(logExt) }

func (b Box) file(ext string) string { return filepath.Join(b.dir, b.member+ext) }

func (b Box) lock(shared bool) (func(), error) {
	path := filepath.Join(b.dir, "..", "locks", "mail-"+b.member)
	return disk.LockWithin(disk.Patience, path, shared)
}

// Send appends a message, and returns it with its id and time.
func (b Box) Send(m schema.Message) (schema.Message, error) {
	if len(m.Text) > maxText {
		return m, schema.Refuse(schema.BadInput, "put it in a file, and send its name", "the message is longer than the limit of 256 KiB")
	}
	if strings.TrimSpace(m.Text) == "" {
		return m, schema.Refuse(schema.BadInput, "say something", "the message is empty")
	}
	m.ID = "m" + strings.ToLower(rand.Text()[:10])
	m.Time = time.Now().UTC().Truncate(time.Millisecond)
	m.To = b.member
	m.Text = schema.Mask(strings.ToValidUTF8(m.Text, "\ufffd"))
	line, err := json.Marshal(record{Version: format, Message: m})
	if err != nil {
		return m, err
	}
	if err := os.MkdirAll(b.dir, 0o755); err != nil {
		return m, fmt.Errorf("the message to %s was not sent: %w", b.member, err)
	}
	unlock, err := b.lock(false)
	if err != nil {
		return m, err
	}
	defer unlock()
	if err := b.appendLine(line); err != nil {
		return m, fmt.Errorf("the message to %s was not sent: %w", b.member, err)
	}
	return m, nil
}

// appendLine adds a line after the last whole one. The caller holds the lock.
func (b Box) appendLine(line []byte) error {
	end, err := b.end()
	if err != nil {
		return err
	}
	return disk.Append("mail", b.Path(), end, append(line, '\n'))
}

// end returns the offset just past the last whole line.
func (b Box) end() (int64, error) {
	const chunkSize = 4096
	f, err := os.Open(b.Path())
	if errors.Is(err, fs.ErrNotExist) {
		return 0, nil
	}
	if err != nil {
		return 0, err
	}
	defer f.Close()
	end, err := f.Seek(0, io.SeekEnd)
	if err != nil {
		return 0, err
	}
	buf := make([]byte, chunkSize)
	for end > 0 {
		start := max(0, end-chunkSize)
		chunk := buf[:end-start]
		if _, err := f.ReadAt(chunk, start); err != nil {
			return 0, err
		}
		if i := bytes.LastIndexByte(chunk, '\n'); i >= 0 {
			return start + int64(i) + 1, nil
		}
		end = start
	}
	return 0, nil
}

// read calls f with each message from offset on, and the offset of its end.
func (b Box) read(offset int64, f func(m schema.Message, end int64)) error {
	const toTheEnd = 1 << 62
	for line, err := range disk.Lines(b.Path(), offset, toTheEnd) { // a part of a line was never acknowledged to its sender
		if err != nil {
			return err
		}
		end := offset + int64(len(line))
		var rec record
		err = json.Unmarshal(line, &rec)
		switch {
		case rec.Version > format:
			const fact = "%s is in format %d, and this baton reads up to %d"
			return schema.Refuse(schema.BadInput, "upgrade baton", fact, b.Path(), rec.Version, format)
		case err == nil:
			f(rec.Message, end)
		case bytes.IndexByte(line, 0) >= 0: // what a power cut leaves, and no message
		default:
			return fmt.Errorf("%s is damaged at byte %d; fix or delete that line: %w", b.Path(), offset, err)
		}
		offset = end
	}
	return nil
}

// cursor returns the offset up to which mail has been acknowledged.
// If that cannot be read, all mail counts as unread, so that none is lost.
func (b Box) cursor() int64 {
	data, _ := os.ReadFile(b.file(cursorExt))
	offset, _ := strconv.ParseInt(strings.TrimSpace(string(data)), 10, 64)
	if info, err := os.Stat(b.Path()); err != nil || info.Size() < offset {
		return 0
	}
	return offset
}

func (b Box) list(unread bool) (messages []schema.Message, err error) {
	if !disk.Exists(b.Path()) {
		return nil, nil
	}
	unlock, err := b.lock(true)
	if err != nil {
		return nil, err
	}
	defer unlock()
	var from int64
	if unread {
		from = b.cursor()
	}
	err = b.read(from, func(m schema.Message, _ int64) { messages = append(messages, m) })
	return messages, err
}

// Unread returns the messages that have not been acknowledged, oldest first.
func (b Box) Unread() ([]schema.Message, error) { return b.list(true) }

// All returns every message, oldest first.
func (b Box) All() ([]schema.Message, error) { return b.list(false) }

// Ack marks the message with that id, and all before it, as read.
func (b Box) Ack(id string) error {
	unlock, err := b.lock(false)
	if err != nil {
		return err
	}
	defer unlock()
	var through int64
	err = b.read(b.cursor(), func(m schema.Message, end int64) {
		if m.ID == id {
			through = end
		}
	})
	if err != nil || through == 0 {
		return err
	}
	return disk.WriteFile("ack", b.file(cursorExt), fmt.Appendln(nil, through))
}
