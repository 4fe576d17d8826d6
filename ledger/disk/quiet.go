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

// whenQuiet tries ifQuiet, at growing intervals, until the file is not busy or patience ends.
func whenQuiet(path string, patience time.Duration, read func(r io.Reader, size int64) error) error {
	const (
		firstPause   = 100 * time.Microsecond
		longestPause = 20 * time.Millisecond
	)
	deadline := time.Now().Add(patience)
	pause := firstPause
	for {
		err := ifQuiet(path, read)
		if !errors.Is(err, ErrBusy) || time.Now().After(deadline) {
			return err
		}
		time.Sleep(pause)
		pause = min(2*pause, longestPause)
	}
}

// ifQuiet reads a file, and returns [ErrBusy] if somebody may have been writing it.
func ifQuiet(path string, read func(r io.Reader, size int64) error) error {
	if _, err := statRegular(osFS{}, path); err != nil {
		return err
	}
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	defer f.Close()
	release, err := lease(f)
	if errors.Is(err, ErrBusy) {
		return err
	}
	leased := err == nil
	if leased {
		defer release()
	}
	before, err := f.Stat()
	if err != nil {
		return err
	}
	if err := read(f, before.Size()); err != nil {
		return err
	}
	if !leased && !settled(f, before) {
		return ErrBusy
	}
	return nil
}

// settled is used where there is no lease: it waits until f's last change is a moment
// old, and reports whether f is still as it was before.
func settled(f *os.File, before os.FileInfo) bool {
	const moment = 20 * time.Millisecond
	age := max(0, time.Since(before.ModTime()))
	time.Sleep(moment - age)
	after, err := f.Stat()
	return err == nil && after.Size() == before.Size() && after.ModTime().Equal(before.ModTime())
}
