package ledger

import (
	"fmt"
	"runtime"
	"strings"
	"testing"
)

// allocated returns the bytes that it takes to read, lint and rehearse a file.
func allocated(t *testing.T, unit string, n int) float64 {
	text := []byte("- [ ] T1 G\n")
	for i := 2; i <= n; i++ {
		text = append(text, strings.NewReplacer("{n}", fmt.Sprint(i), "{before}", fmt.Sprint(i-1)).Replace(unit)...)
	}
	f := open(t, string(text))
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	view, err := f.Read(t.Context())
	f.must(err)
	view.Lint(nil, nil)
	view.Simulate()
	runtime.ReadMemStats(&after)
	return float64(after.TotalAlloc - before.TotalAlloc)
}

// Allocation stands in for time here, since it does not depend on the machine. Quadratic work would take 16 times as much.
func TestFourTimesTheFileTakesAboutFourTimesTheWork(t *testing.T) {
	if testing.Short() {
		t.Skip("it is slow")
	}
	for _, unit := range []string{
		"  - [ ] T{n} c\n",
		"  line {n}\n",
		"  - bullet {n}\n",
		"- [ ] T{n} c\n  - after: X{n}\n",
		"- [ ] T{n} c\n  - after: T{before}\n",
	} {
		if ratio := allocated(t, unit, 2000) / allocated(t, unit, 500); ratio > 6 {
			t.Errorf("%q: %.1f times the bytes", unit, ratio)
		}
	}
}
