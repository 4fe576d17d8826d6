package disk

import (
	"bytes"
	"errors"
	"io"
	"os"
	"time"
)

// ErrBusy means that another program has the file open for writing.
var ErrBusy = errors.New("another program is writing it")

// ReadQuiet reads at most limit bytes of a file at a moment when nobody is
// writing it, and gives up with [ErrBusy] after patience.
func ReadQuiet(path string, limit int64, patience time.Duration) ([]byte, error) {
	const (
		firstPause   = 100 * time.Microsecond
		longestPause = 20 * time.Millisecond
	)
	deadline := time.Now().Add(patience)
	pause := firstPause
	for {
		data, err := readIfQuiet(path, limit)
		if !errors.Is(err, ErrBusy) || time.Now().After(deadline) {
			return data, err
		}
		time.Sleep(pause)
		pause = min(2*pause, longestPause)
	}
}

// readIfQuiet reads a file, and returns [ErrBusy] if somebody may have been writing it.
func readIfQuiet(path string, limit int64) ([]byte, error) {
	if _, err := statRegular(osFS{}, path); err != nil {
		return nil, err
	}
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	release, err := lease(f)
	if errors.Is(err, ErrBusy) {
		return nil, err
	}
	leased := err == nil
	if leased {
		defer release()
	}
	before, err := f.Stat()
	if err != nil {
		return nil, err
	}
	data := bytes.NewBuffer(make([]byte, 0, min(before.Size(), limit)+bytes.MinRead))
	if _, err := data.ReadFrom(io.LimitReader(f, limit)); err != nil {
		return nil, err
	}
	if !leased && !settled(f, before) {
		return nil, ErrBusy
	}
	return data.Bytes(), nil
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
