//go:build linux && !race

package flow

import (
	"io"
	"log"
	"os"
	"os/exec"
	"strings"
	"testing"
)

// The race detector itself needs more address space than this test allows.
func TestALimitOnAddressSpacePrintsNoWarning(t *testing.T) {
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	var stderr strings.Builder
	cmd := exec.Command("sh", "-c", `ulimit -v 4000000 && exec "$0" -test.list='^$'`, self)
	cmd.Stderr = &stderr
	if err := cmd.Run(); err != nil || strings.Contains(stderr.String(), "Starlark") {
		t.Errorf("%v: %s", err, stderr.String())
	}
	if log.Writer() == io.Discard {
		t.Error("the logger is still silenced")
	}
}
