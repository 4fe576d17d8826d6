package disk

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

func exchange(a, b string) error {
	return os.NewSyscallError("exchange "+b, unix.RenamexNp(a, b, unix.RENAME_SWAP))
}

func lease(*os.File) (func(), error) { return nil, errors.ErrUnsupported }
