package disk

import (
	"errors"
	"os"
)

// Swap puts the file fresh at path, and the file that was there at fresh.
// Where the file system cannot do that in one step, it links the old file
// aside and renames, so that only a save by rename in that instant is lost.
func Swap(what, fresh, path string) error {
	err := exchangeStep(what, fresh, path)
	if !errors.Is(err, errors.ErrUnsupported) {
		return err
	}
	aside := fresh + ".aside"
	if err := linkOrCopy(path, aside); err != nil {
		return err
	}
	if err := os.Rename(fresh, path); err != nil {
		_ = os.Remove(aside)
		return err
	}
	return os.Rename(aside, fresh)
}

func exchangeStep(what, fresh, path string) error {
	if err := Step(what+".swap", path); err != nil {
		return err
	}
	return exchange(fresh, path)
}

func linkOrCopy(from, to string) error {
	if err := os.Link(from, to); err == nil {
		return nil
	}
	data, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	return os.WriteFile(to, data, 0o600)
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
	swapped := exchangeStep("probe", names[0], names[1]) == nil
	return swapped, nil
}
