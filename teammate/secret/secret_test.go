package secret

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"baton/ledger/git"
	"baton/schema"
	"baton/teammate/config"
)

// checkout commits some files, adds others, and registers the secrets of the result.
func checkout(t *testing.T, tracked, untracked map[string]string) *scanner {
	t.Helper()
	root := t.TempDir()
	write(t, root, tracked)
	commit := exec.Command("sh", "-ec", "git init -q; git add -A; git -c user.name=a -c user.email=a@example.com commit -qm start")
	commit.Dir = root
	commit.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir()}
	if out, err := commit.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	write(t, root, untracked)
	s := newScanner(root, git.Find(root), config.Read(root))
	schema.RegisterSecrets("test", s.current)
	return s
}

func write(t *testing.T, root string, files map[string]string) {
	t.Helper()
	for name, text := range files {
		path := filepath.Join(root, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
}

func TestEverySourceIsMasked(t *testing.T) {
	t.Setenv("DEPLOY_TOKEN", "from-variable")
	s := checkout(t, map[string]string{
		".gitignore":       ".env\n",
		".env.example":     "DB_PASS=from-example\n",
		"apps/web/main.js": "",
		".baton/team.yaml": "copy: [local]\n",
	}, map[string]string{
		".env":                  "DB_PASS=from-example\r\nAPI_KEY=from-the-top\r\n",
		".envrc":                "export SECRET=from-direnv\n",
		"apps/web/.env.local":   "TOKEN=from-below\n",
		"apps/new/.env":         "TOKEN=from-untracked-directory\n",
		"local/deep/db.yaml":    "password: from-a-copy\n",
		"local/node_modules/a":  "password: from-a-dependency\n",
		"uncopied/db/some.yaml": "password: from-elsewhere\n",
	})
	for value := range strings.FieldsSeq("from-variable from-the-top from-direnv from-below from-untracked-directory from-a-copy") {
		if got := schema.MaskKnown(value); got != schema.Masked {
			t.Errorf("%s is shown as %q", value, got)
		}
	}
	const harmless = "from-example from-a-dependency from-elsewhere"
	if got := schema.MaskKnown(harmless); got != harmless {
		t.Errorf("got %q, with %d secrets", got, len(s.secrets))
	}
}

func TestAnEditedFileIsReadAgain(t *testing.T) {
	s := checkout(t, map[string]string{"a": ""}, map[string]string{".env": "TOKEN=the-first\n"})
	s.current()
	write(t, s.root, map[string]string{".env": "TOKEN=the-second\n", ".env.new": "TOKEN=the-third\n"})
	s.statted = time.Time{}
	if got := schema.MaskKnown("the-first the-second the-third"); got != "[masked] [masked] [masked]" {
		t.Errorf("got %q", got)
	}
}
