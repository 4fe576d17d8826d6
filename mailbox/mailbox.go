// Package mailbox carries messages between the members of a team.
//
// Each member has one append-only file. [Box.Send] returns only after a sync.
// A message stays unread until it is acknowledged, so after a crash it may be
// delivered twice, but it is never lost.
package mailbox

import (
	"bufio"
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
	format  = 1
	maxText = 256 << 10
)

// Box is one member's mailbox.
type Box struct {
	dir, member string
}

type record struct {
	Version int `json:"v"`
	schema.Message
}

// Open returns a member's mailbox under a state folder. It creates nothing.
func Open(state, member string) Box { return Box{filepath.Join(state, "mail"), member} }

// Path returns the file that changes when mail arrives.
func (b Box) Path() string { return b.file(".jsonl") }

func (b Box) file(ext string) string { return filepath.Join(b.dir, b.member+ext) }

func (b Box) lock(shared bool) (func(), error) {
	return disk.LockWithin(disk.Patience, filepath.Join(b.dir, "..", "locks", "mail-"+b.member), shared)
}

// Send appends a message, and returns it with its id and time.
func (b Box) Send(m schema.Message) (schema.Message, error) {
	if len(m.Text) > maxText {
		return m, schema.Refuse(schema.BadInput, "put it in a file, and send its name", "the message is longer than the limit of 256 KiB")
	} else if strings.TrimSpace(m.Text) == "" {
		return m, schema.Refuse(schema.BadInput, "say something", "the message is empty")
	}
	m.ID, m.Time, m.To = "m"+strings.ToLower(rand.Text()[:10]), time.Now().UTC().Truncate(time.Millisecond), b.member
	m.Text = schema.Mask(strings.ToValidUTF8(m.Text, "\ufffd"))
	line, err := json.Marshal(record{format, m})
	if err == nil {
		err = os.MkdirAll(b.dir, 0o755)
	}
	if err != nil {
		return m, err
	}
	unlock, err := b.lock(false)
	if err != nil {
		return m, err
	}
	defer unlock()
	end, err := b.end()
	if err == nil {
		err = disk.Append("mail", b.Path(), end, append(line, '\n'))
	}
	if err != nil {
		return m, fmt.Errorf("the message to %s was not sent: %w", b.member, err)
	}
	return m, nil
}

// end returns the offset just past the last whole line.
func (b Box) end() (int64, error) {
	f, err := os.Open(b.Path())
	if errors.Is(err, fs.ErrNotExist) {
		return 0, nil
	} else if err != nil {
		return 0, err
	}
	defer f.Close()
	end, err := f.Seek(0, io.SeekEnd)
	for buf := make([]byte, 4096); end > 0 && err == nil; {
		start := max(0, end-int64(len(buf)))
		_, err = f.ReadAt(buf[:end-start], start)
		if i := bytes.LastIndexByte(buf[:end-start], '\n'); i >= 0 {
			return start + int64(i) + 1, err
		}
		end = start
	}
	return 0, err
}

// read calls f with each message from offset on, and the offset of its end.
func (b Box) read(offset int64, f func(m schema.Message, end int64)) error {
	file, err := os.Open(b.Path())
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	defer file.Close()
	for r := bufio.NewReader(io.NewSectionReader(file, offset, 1<<62)); ; {
		line, err := r.ReadBytes('\n')
		if errors.Is(err, io.EOF) {
			return nil // what is left was never acknowledged to its sender
		} else if err != nil {
			return err
		}
		var rec record
		switch err := json.Unmarshal(line, &rec); {
		case rec.Version > format:
			return schema.Refuse(schema.BadInput, "upgrade baton", "%s is in format %d, and this baton reads up to %d", b.Path(), rec.Version, format)
		case err == nil:
			f(rec.Message, offset+int64(len(line)))
		case bytes.IndexByte(line, 0) < 0: // else it is what a power cut leaves
			return fmt.Errorf("%s is damaged at byte %d; mend or delete that line: %w", b.Path(), offset, err)
		}
		offset += int64(len(line))
	}
}

// cursor returns the offset up to which mail has been acknowledged.
func (b Box) cursor() int64 {
	data, _ := os.ReadFile(b.file(".read"))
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
	return disk.WriteFile("ack", b.file(".read"), fmt.Appendln(nil, through))
}
