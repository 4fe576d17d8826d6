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
	deadline := time.Now().Add(patience)
	for pause := 100 * time.Microsecond; ; pause = min(2*pause, 20*time.Millisecond) {
		data, err := readQuiet(path, limit)
		if !errors.Is(err, ErrBusy) || time.Now().After(deadline) {
			return data, err
		}
		time.Sleep(pause)
	}
}

func readQuiet(path string, limit int64) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	release, err := lease(f)
	if errors.Is(err, ErrBusy) {
		return nil, err
	}
	sure := err == nil
	if sure {
		defer release()
	}
	before, err := f.Stat()
	if err != nil {
		return nil, err
	}
	data := bytes.NewBuffer(make([]byte, 0, min(before.Size(), limit)+bytes.MinRead))
	if _, err := data.ReadFrom(io.LimitReader(f, limit)); err != nil || sure {
		return data.Bytes(), err
	}
	// With no lease to tell, a file counts as quiet once it has settled.
	const settle = 20 * time.Millisecond
	time.Sleep(min(settle, settle-time.Since(before.ModTime())))
	if after, err := f.Stat(); err != nil || after.Size() != before.Size() || !after.ModTime().Equal(before.ModTime()) {
		return nil, ErrBusy
	}
	return data.Bytes(), nil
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
