package workspace

import (
	"errors"
	"fmt"
	"os"
	"syscall"
)

// CheckDiskSpace returns an error if the disk that holds a directory has next to no room.
func CheckDiskSpace(dir string) error {
	const room = 1 << 20
	file, err := os.CreateTemp(dir, ".room-")
	if err == nil {
		_, err = file.Write(make([]byte, room))
		err = errors.Join(err, file.Close(), os.Remove(file.Name()))
	}
	if errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT) {
		return fmt.Errorf("the disk that holds %s is full", dir)
	}
	return nil
}
