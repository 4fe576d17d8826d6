//go:build unix

package main

// The tests named TestReleased compare today's baton with the released commit,
// which they take out of git. Run them with: just guards

import (
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
)

var buildReleased = sync.OnceValues(func() ([]byte, error) {
	script := exec.Command("../../.ci/released")
	script.Stderr = os.Stderr
	return script.Output()
})

// releasedSource returns the folder of the released commit's source.
func releasedSource(t *testing.T) string {
	t.Helper()
	tier(t, "released", "bash", "tar")
	out, err := buildReleased()
	if err != nil {
		t.Fatalf("build the released commit: %v", err)
	}
	return strings.TrimSpace(string(out))
}

// An edition is the path of a baton binary.
type edition string

func editions(t *testing.T) (released, today edition) {
	t.Helper()
	source := releasedSource(t)
	path, err := exec.LookPath("baton")
	if err != nil {
		t.Fatal(err)
	}
	return edition(filepath.Join(source, "bin", "baton")), edition(path)
}

// install makes this the baton that the project's shell commands find.
func (e edition) install(p *project) {
	p.env = append(p.env, "PATH="+filepath.Dir(string(e))+":"+os.Getenv("PATH"))
}

// A surface is what one edition shows to its users. It may gain facts, but no demands.
type surface struct {
	facts   map[string]bool
	demands map[string][]string // what a user must supply, such as a tool's required arguments
}

func newSurface() *surface {
	return &surface{facts: map[string]bool{}, demands: map[string][]string{}}
}

func (s *surface) note(format string, args ...any) { s.facts[fmt.Sprintf(format, args...)] = true }

// keptBy fails the test for each fact that today has lost, and each demand that it has added.
func (s *surface) keptBy(t *testing.T, today *surface) {
	t.Helper()
	if len(s.facts) == 0 {
		t.Fatal("nothing was found in the release")
	}
	for _, fact := range slices.Sorted(maps.Keys(s.facts)) {
		if !today.facts[fact] {
			t.Errorf("no longer true: %s", fact)
		}
	}
	for subject, released := range s.demands {
		for _, demand := range today.demands[subject] {
			if !slices.Contains(released, demand) {
				t.Errorf("%s now requires %s", subject, demand)
			}
		}
	}
	t.Logf("compared %d released facts", len(s.facts))
}

// shows fails the test unless each part is in some fact, so that a survey cannot go blind unnoticed.
func (s *surface) shows(t *testing.T, parts ...string) {
	t.Helper()
	all := strings.Join(slices.Collect(maps.Keys(s.facts)), "\n") + "\n"
	for _, part := range parts {
		if !strings.Contains(all, part) {
			t.Errorf("the survey of the release never saw %q", part)
		}
	}
}

// compareEditions takes the same survey of both binaries, each in a project of its own, and returns the released one's.
func compareEditions(t *testing.T, files string, survey func(*project, edition, *surface)) *surface {
	t.Helper()
	released, today := editions(t)
	t.Parallel()
	take := func(e edition) *surface {
		p := newProject(t, files)
		e.install(p)
		s := newSurface()
		survey(p, e, s)
		return s
	}
	promised := take(released)
	promised.keptBy(t, take(today))
	return promised
}
