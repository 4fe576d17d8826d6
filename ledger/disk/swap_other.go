//go:build !linux && !darwin

package disk

import (
	"errors"
	"os"
)

func exchange(_, _ string) error { return errors.ErrUnsupported }

func lease(*os.File) (func(), error) { return nil, errors.ErrUnsupported }
