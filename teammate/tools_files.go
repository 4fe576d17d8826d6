package teammate

// This file holds the tools that touch a worktree. None can leave it.

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"baton/schema"
	"baton/teammate/internal/worktree"
)

// root opens the job's worktree. A job with no task gets one when it first looks.
func (j *job) root(ctx context.Context) (*os.Root, error) {
	if j.a.Worktree == "" {
		b, err := j.Ledger.Board()
		if err != nil {
			return nil, err
		}
		_, tip, err := j.target(b.Into, false)
		if err != nil {
			return nil, err
		}
		if j.a.Worktree, err = j.checkout(ctx, tip, "", worktree.Job{}); err != nil {
			return nil, err
		}
	}
	return os.OpenRoot(j.a.Worktree)
}

// inside returns the real path of name from the top of the worktree. os.Root is
// what keeps a tool in; this is so that rules see the file that is really meant.
func (j *job) inside(name string) (string, error) {
	full := name
	if !filepath.IsAbs(name) {
		full = filepath.Join(j.a.Worktree, name)
	}
	for dir, rest := full, ""; ; dir, rest = filepath.Dir(dir), filepath.Join(filepath.Base(dir), rest) {
		if real, err := filepath.EvalSymlinks(dir); err == nil {
			full = filepath.Join(real, rest)
			break
		}
	}
	path, err := filepath.Rel(j.a.Worktree, full)
	if err != nil || !filepath.IsLocal(path) {
		return "", j.refuse(schema.Turn, j.id(), schema.Refuse("outside", "give a relative path, such as "+filepath.Base(name), "%s is outside your worktree", schema.Line(name, 200)))
	}
	return filepath.ToSlash(path), nil
}

func readIn(root *os.Root, path string) (string, error) {
	info, err := root.Stat(path)
	switch {
	case err != nil:
		return "", err
	case !info.Mode().IsRegular():
		return "", fmt.Errorf("%s is not a plain file; try list_files", path)
	case info.Size() > maxFile:
		return "", fmt.Errorf("%s is larger than 16 MiB", path)
	}
	data, err := root.ReadFile(path)
	if bytes.IndexByte(data, 0) >= 0 {
		return "", fmt.Errorf("%s is not text", path)
	}
	return string(data), err
}

// open returns the worktree, and a file's path and text.
func (j *job) open(ctx context.Context, name string, use func(root *os.Root, path, text string, missing bool) (string, error)) (string, error) {
	root, err := j.root(ctx)
	if err != nil {
		return "", err
	}
	defer root.Close()
	path, err := j.inside(name)
	if err != nil {
		return "", err
	}
	text, err := readIn(root, path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", err
	}
	return use(root, path, text, err != nil)
}

func (j *job) noFile(path string) error {
	files, _ := j.files("")
	return schema.Refuse(schema.BadInput, schema.Suggest(path, files[:min(len(files), 2000)]), "there is no file %s", path)
}

func (j *job) readFile(ctx context.Context, a args) (string, error) {
	return j.open(ctx, a.text("path"), func(_ *os.Root, path, text string, missing bool) (string, error) {
		if missing {
			return "", j.noFile(path)
		}
		lines := slices.Collect(strings.Lines(text))
		from := min(a.number("line")-1, len(lines))
		pages := paginate(strings.Join(lines[from:], ""), min(2*pageSize, max(j.history.budget/3, 1000)))
		if len(pages) == 1 {
			return cmp.Or(pages[0], "(empty)"), nil
		}
		next := from + max(1, strings.Count(pages[0], "\n")) + 1
		return fmt.Sprintf("%s\n[the file has %d lines; for more, call read_file with line %d]", pages[0], len(lines), next), nil
	})
}

// files lists the worktree's files that match a folder or a glob.
func (j *job) files(glob string) ([]string, error) {
	tree := j.home.Find(j.Name)
	if tree == nil || j.a.Worktree == "" {
		return nil, fs.ErrNotExist
	}
	paths, err := tree.List("ls-files", "-z", "--cached", "--others", "--exclude-standard")
	glob = strings.Trim(strings.TrimPrefix(glob, j.a.Worktree), "/")
	return slices.DeleteFunc(paths, func(path string) bool {
		return glob != "" && glob != "." && !schema.Match([]string{glob, "**/" + glob}, path) || schema.Match(j.offLimits(), path)
	}), err
}

func (j *job) listFiles(ctx context.Context, a args) (string, error) {
	root, err := j.root(ctx)
	if err != nil {
		return "", err
	}
	defer root.Close()
	files, err := j.files(a.text("path"))
	return cmp.Or(clip(strings.Join(files, "\n"), pageSize), "No file matches."), err
}

func (j *job) search(ctx context.Context, a args) (string, error) {
	root, err := j.root(ctx)
	if err != nil {
		return "", err
	}
	defer root.Close()
	pattern := a.text("pattern")
	re, err := regexp.Compile(pattern)
	files, listErr := j.files(a.text("path"))
	var found strings.Builder
	for _, path := range files {
		text, _ := readIn(root, path)
		for i, line := range strings.Split(text, "\n") {
			if strings.Contains(line, pattern) || err == nil && re.MatchString(line) {
				fmt.Fprintf(&found, "%s:%d: %s\n", path, i+1, schema.Line(line, 200))
			}
			if found.Len() > pageSize || ctx.Err() != nil {
				return found.String() + "[there are more; narrow the search]", nil
			}
		}
	}
	return cmp.Or(found.String(), "Nothing matches."), listErr
}

// permit applies the role and the rules to a change of one file.
func (j *job) permit(path, old, text string) error {
	if err := j.writable(j.lib, j.id(), "tool", path); err != nil || len(j.lib.Rules) == 0 {
		return err
	}
	return j.forbidden(j.lib, j.id(), "tool", udiff.Unified("a/"+path, "b/"+path, old, text))
}

func (j *job) change(root *os.Root, path, old, text string) (string, error) {
	if err := j.permit(path, old, text); err != nil {
		return "", err
	}
	if text != "" && (old == text || old == text+"\n" && j.client.Actions == "schema") {
		j.idleWrites++
		return "That changes nothing: " + path + " was like that before. Change it as the task asks, or call submit if it is done.", nil
	}
	j.changed = true
	return "Wrote " + path + ".", writeIn(root, path, []byte(text))
}

func (j *job) writeFile(ctx context.Context, a args) (string, error) {
	return j.open(ctx, a.text("path"), func(root *os.Root, path, old string, _ bool) (string, error) {
		return j.change(root, path, old, a.text("content"))
	})
}

func (j *job) editFile(ctx context.Context, a args) (string, error) {
	return j.open(ctx, a.text("path"), func(root *os.Root, path, text string, missing bool) (string, error) {
		old, replacement := a.text("old"), a.text("new")
		if strings.Contains(text, "\r\n") && !strings.Contains(old, "\r") {
			old, replacement = strings.ReplaceAll(old, "\n", "\r\n"), strings.ReplaceAll(replacement, "\n", "\r\n")
		}
		switch n := strings.Count(text, old); {
		case missing:
			return "", fmt.Errorf("there is no file %s; create it with write_file", path)
		case n == 0 || old == "":
			return "", fmt.Errorf("old is not in %s; copy it exactly, or replace the whole file with write_file. The file is:\n%s", path, clip(text, 2000))
		case n > 1:
			return "", fmt.Errorf("old is in %s %d times; include more of the lines around it", path, n)
		}
		return j.change(root, path, text, strings.Replace(text, old, replacement, 1))
	})
}

func (j *job) runCommand(ctx context.Context, a args) (string, error) {
	command := a.text("command")
	if err := j.denied(j.lib, j.id(), command); err != nil {
		return "", err
	}
	result, err := j.shell(ctx, j.policy(j.a.Worktree, j.part.Offline), j.a.Worktree, command, "")
	output := result.Output
	if half := min(pageSize, j.history.budget/3) / 2; len(output) > 2*half && half > 0 {
		output = clip(output, half) + "\n" + tail(output, half)
	}
	return fmt.Sprintf("%s\n[%s]", strings.TrimSpace(output), cmp.Or(result.Fault, "exit status 0")), err
}
