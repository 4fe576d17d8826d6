//go:build unix

package harness

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"baton/teammate/sandbox"
)

var tiers = flag.String("tiers", "", "the tests that need more than Go and git, such as ollama,opencode")

// Tier skips a test unless -tiers names its tier. A test that was asked for fails if a program is missing.
func Tier(t testing.TB, name string, programs ...string) {
	t.Helper()
	if !slices.Contains(strings.Split(*tiers, ","), name) {
		t.Skipf("needs -tiers %s", name)
	}
	for _, program := range programs {
		if _, err := exec.LookPath(program); err != nil {
			t.Fatal(err)
		}
	}
}

// goCache is shared between the tests, since an empty cache takes seconds to fill.
var goCache = sync.OnceValue(func() string { return goEnv("GOCACHE") })

// Root returns the directory of baton's source.
var Root = sync.OnceValue(func() string { return filepath.Dir(goEnv("GOMOD")) })

func goEnv(name string) string {
	out, err := exec.Command("go", "env", name).Output()
	if err != nil {
		panic(fmt.Errorf("go env %s: %w", name, err))
	}
	return strings.TrimSpace(string(out))
}

// SandboxError returns why this machine cannot confine commands, or nil.
var SandboxError = sync.OnceValue(func() error {
	_, err := sandbox.Detect()
	return err
})

// Environment returns the variables for a test's commands: no model server, and none of the user's own settings.
func Environment(home string) []string {
	confinement := ""
	if SandboxError() != nil { // the commands of these tests are our own
		confinement = "off"
	}
	return []string{
		"BATON_SANDBOX=" + confinement,
		"PATH=" + os.Getenv("PATH"), "HOME=" + home, "GOCACHE=" + goCache(), "OLLAMA_HOST=127.0.0.1:1", "TZ=UTC", "LANG=C.UTF-8",
		"GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_COUNT=3", "GIT_CONFIG_KEY_0=user.name", "GIT_CONFIG_VALUE_0=tester",
		"GIT_CONFIG_KEY_1=user.email", "GIT_CONFIG_VALUE_1=tester@example.com", "GIT_CONFIG_KEY_2=init.defaultBranch", "GIT_CONFIG_VALUE_2=main",
	}
}

// Patience is how long one command may take.
var Patience = flag.Duration("patience", 4*time.Minute, "how long one command may take")
