package intake

// This file reads GitHub through gh, which has the user's login and knows the repository.

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"time"

	"baton/schema"
)

const (
	ghTime    = 10 * time.Minute
	ghNoLogin = 4 // its exit code
)

// errNone means that gh failed only because it found nothing.
var errNone = errors.New("there is none")

// noneWords are the messages that mean errNone. gh has no exit code for that case.
var noneWords = []string{"no pull requests found", "no checks reported", "no commit found on the pull request", "has disabled issues"}

type gh struct{ dir string }

func (g gh) run(ctx context.Context, args ...string) ([]byte, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, ghTime, fmt.Errorf("gh gave no answer in %s", ghTime))
	defer cancel()
	cmd := exec.CommandContext(ctx, "gh", args...)
	cmd.Dir = g.dir
	cmd.Env = append(os.Environ(), "GH_PROMPT_DISABLED=1", "GH_NO_UPDATE_NOTIFIER=1", "GH_FORCE_TTY=", "CLICOLOR_FORCE=0", "NO_COLOR=1")
	cmd.WaitDelay = time.Second
	out, err := cmd.Output()
	switch {
	case err == nil:
		return out, nil
	case ctx.Err() != nil:
		return nil, context.Cause(ctx)
	case errors.Is(err, exec.ErrNotFound):
		return nil, schema.Refuse(schema.BadInput, "install GitHub's command line, and run gh auth login", "gh is not on PATH")
	}
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return nil, failure(strings.Join(args[:2], " "), exit)
	}
	return nil, fmt.Errorf("running gh: %w", err)
}

func failure(command string, exit *exec.ExitError) error {
	said := schema.Line(schema.Mask(string(exit.Stderr)), 500)
	for _, words := range noneWords {
		if strings.Contains(said, words) {
			return fmt.Errorf("%w: %s", errNone, said)
		}
	}
	switch {
	case exit.ExitCode() == ghNoLogin || strings.Contains(said, "HTTP 401"):
		return schema.InfrastructureFault("run gh auth login, or set GH_TOKEN", "gh is not logged in, or GitHub does not take its login")
	case strings.Contains(strings.ToLower(said), "rate limit"):
		return schema.InfrastructureFault("import again later; nothing comes in twice", "GitHub's rate limit is reached: %s", said)
	}
	return fmt.Errorf("gh %s failed (%w): %s", command, exit, said)
}

// read runs gh, and decodes what it prints. If that is nothing, into stays as it is.
func (g gh) read(ctx context.Context, into any, args ...string) error {
	out, err := g.run(ctx, args...)
	if err != nil || len(bytes.TrimSpace(out)) == 0 {
		return err
	}
	if err := json.Unmarshal(out, into); err != nil {
		return fmt.Errorf("gh %s printed what baton cannot read: %w", strings.Join(args[:2], " "), err)
	}
	return nil
}

// user is somebody on GitHub. A deleted account has no login.
type user struct{ Login string }

func (u user) String() string {
	if u.Login == "" {
		return "somebody"
	}
	return oneLine(u.Login, 60)
}
