package change

// This file keeps the secrets of copied files off the branch.

import (
	"io/fs"
	"os"
	"regexp"
	"strings"

	"baton/schema"
	"baton/teammate/internal/site"
	"baton/teammate/internal/worktree"
)

// What is searched for secrets: settings are small, few, and near the top of what is copied.
const (
	maxSettingsSize = 64 << 10
	maxSettings     = 200
	minSecret       = 8
)

// Leak refuses a change that adds a secret from a file that was copied for its author.
func (c Change) Leak(s *site.Site, t *schema.Task) error {
	secrets := copiedSecrets(s.Ledger.Root, s.Team.Copy)
	if len(secrets) == 0 {
		return nil
	}
	patch, err := c.AsText(s.Ledger.Repo)
	if err != nil {
		return err
	}
	for secret, source := range secrets {
		if !strings.Contains(patch, secret) || isPublic(s, t, secret) {
			continue
		}
		for line := range Lines(patch) {
			if line.Added && strings.Contains(line.Text, secret) {
				return schema.Refuse(schema.CodeStray, "take it out, and have the code read it as it runs",
					"`%s:%d` holds a secret from `%s`, which was copied from the person's checkout", line.Path, line.Number, source)
			}
		}
	}
	return nil
}

// isPublic reports whether the repository has a value already, as it has a default from an example.
func isPublic(s *site.Site, t *schema.Task, value string) bool {
	if t.Base == "" {
		return false
	}
	_, err := s.Ledger.Repo.Pipe(value+"\n", "grep", "--quiet", "--fixed-strings", "-f", "-", t.Base)
	return err == nil
}

// copiedSecrets maps each value that looks secret to the copied file that holds it.
func copiedSecrets(checkout string, globs []string) map[string]string {
	secrets := map[string]string{}
	source := os.DirFS(checkout)
	for _, top := range worktree.Matches(checkout, globs) {
		read := 0
		_ = fs.WalkDir(source, top, func(name string, e fs.DirEntry, _ error) error {
			switch {
			case e == nil || read == maxSettings:
				return fs.SkipAll
			case e.IsDir() && worktree.IsInstalled(name):
				return fs.SkipDir
			}
			if info, err := fs.Stat(source, name); err == nil && info.Mode().IsRegular() && info.Size() <= maxSettingsSize {
				data, _ := fs.ReadFile(source, name)
				for _, secret := range secretsIn(string(data)) {
					secrets[secret] = name
				}
				read++
			}
			return nil
		})
	}
	return secrets
}

// secretsIn lists the values in some settings that have a secret's name, or a secret's form.
func secretsIn(text string) (secrets []string) {
	named := regexp.MustCompile(`(?i)(?:secret|token|pass|pwd|key|credential|auth|salt|dsn)[\w.-]*["']?\s*[=:]\s*(?:"([^"]+)"|'([^']+)'|([^\s,]+))`)
	inURL := regexp.MustCompile(`://[^/\s:@]*:([^/\s@]+)@`)
	random := regexp.MustCompile(`(?:^|[=:"'\s])([A-Za-z0-9+_-]*(?:\d[A-Za-z]|[A-Za-z]\d)[A-Za-z0-9+/_-]{20,})=*["',]*\s*$`)
	for line := range strings.Lines(text) {
		for _, pattern := range []*regexp.Regexp{named, inURL, random} {
			for _, match := range pattern.FindAllStringSubmatch(line, -1) {
				value := strings.Join(match[1:], "")
				isPlace := strings.HasPrefix(value, "/") || strings.HasPrefix(value, "./") || strings.HasPrefix(value, "http")
				if len(value) >= minSecret && !isPlace {
					secrets = append(secrets, value)
				}
			}
		}
	}
	return secrets
}
