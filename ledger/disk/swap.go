package disk

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"os"
	"time"
)

// ErrBusy means that another program has the file open for writing.
var ErrBusy = errors.New("another program is writing it")

// ReadQuiet reads at most limit bytes of a file at a moment when nobody is
// writing it, and gives up with [ErrBusy] after patience.
func ReadQuiet(path string, limit int64, patience time.Duration) (data []byte, err error) {
	err = whenQuiet(path, patience, func(r io.Reader, size int64) error {
		buf := bytes.NewBuffer(make([]byte, 0, min(size, limit)+bytes.MinRead))
		_, err := buf.ReadFrom(io.LimitReader(r, limit))
		data = buf.Bytes()
		return err
	})
	return data, err
}

// SumQuiet is [ReadQuiet] for those who need only the SHA-256, in hex.
func SumQuiet(path string, limit int64, patience time.Duration) (sum string, err error) {
	err = whenQuiet(path, patience, func(r io.Reader, _ int64) error {
		h := sha256.New()
		_, err := io.Copy(h, io.LimitReader(r, limit))
		sum = hex.EncodeToString(h.Sum(nil))
		return err
	})
	return sum, err
}

func whenQuiet(path string, patience time.Duration, read func(r io.Reader, size int64) error) error {
	deadline := time.Now().Add(patience)
	for pause := 100 * time.Microsecond; ; pause = min(2*pause, 20*time.Millisecond) {
		if err := ifQuiet(path, read); !errors.Is(err, ErrBusy) || time.Now().After(deadline) {
			return err
		}
		time.Sleep(pause)
	}
}

func ifQuiet(path string, read func(r io.Reader, size int64) error) error {
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	defer f.Close()
	release, err := lease(f)
	if errors.Is(err, ErrBusy) {
		return err
	}
	sure := err == nil
	if sure {
		defer release()
	}
	before, err := f.Stat()
	if err != nil {
		return err
	}
	if err := read(f, before.Size()); err != nil || sure {
		return err
	}
	// With no lease to tell, a file counts as quiet once it has settled.
	const settle = 20 * time.Millisecond
	time.Sleep(min(settle, settle-time.Since(before.ModTime())))
	if after, err := f.Stat(); err != nil || after.Size() != before.Size() || !after.ModTime().Equal(before.ModTime()) {
		return ErrBusy
	}
	return nil
}

// Swap puts the file fresh at path, and the file that was there at fresh.
// Where the file system cannot do that in one step, it links the old file
// aside and renames, so that only a save by rename in that instant is lost.
func Swap(what, fresh, path string) error {
	err := Step(what+".swap", path)
	if err == nil {
		err = exchange(fresh, path)
	}
	if !errors.Is(err, errors.ErrUnsupported) {
		return err
	}
	aside := fresh + ".aside"
	if os.Link(path, aside) != nil {
		old, err := os.ReadFile(path)
		if err == nil {
			err = os.WriteFile(aside, old, 0o600)
		}
		if err != nil {
			return err
		}
	}
	if err := os.Rename(fresh, path); err != nil {
		_ = os.Remove(aside)
		return err
	}
	return os.Rename(aside, fresh)
}

// CanSwap reports whether files in dir can be exchanged in one step.
func CanSwap(dir string) (bool, error) {
	var names [2]string
	for i := range names {
		name, err := Temp("probe", dir, nil, 0o600)
		if err != nil {
			return false, err
		}
		defer os.Remove(name)
		names[i] = name
	}
	return Step("probe.swap", dir) == nil && exchange(names[0], names[1]) == nil, nil
}
