package disk_test

import (
	"errors"
	"io/fs"
	"testing"
	"testing/fstest"

	"baton/ledger/disk"
)

func TestReadWithinALimit(t *testing.T) {
	files := fstest.MapFS{
		"full":   {Data: make([]byte, disk.MaxSettings)},
		"over":   {Data: make([]byte, disk.MaxSettings+1)},
		"fifo":   {Mode: fs.ModeNamedPipe},
		"device": {Mode: fs.ModeDevice},
	}
	for name, want := range map[string]error{
		"full": nil, "over": disk.ErrTooLarge, "fifo": disk.ErrNotRegular, "device": disk.ErrNotRegular, "missing": fs.ErrNotExist,
	} {
		data, err := disk.ReadFS(files, name, disk.MaxSettings)
		if !errors.Is(err, want) || (len(data) == int(disk.MaxSettings)) != (want == nil) {
			t.Errorf("%s: got %d bytes and %v, want %v", name, len(data), err, want)
		}
	}
}
