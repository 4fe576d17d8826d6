package tool

// This file holds the tools that touch the worktree.

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"regexp"
	"slices"
	"strings"

	"baton/schema"
	"baton/teammate/internal/prose"
	"baton/teammate/internal/seat"
	"baton/teammate/internal/worktree"
)

// A file is one of the worktree's, as a tool found it.
type file struct {
	path, text string
	missing    bool
}

func (k *Kit) load(ctx context.Context, name string) (file, error) {
	root, err := k.job.Root(ctx)
	if err != nil {
		return file{}, err
	}
	defer root.Close()
	path, err := k.job.Inside(ctx, name)
	if err != nil {
		return file{}, err
	}
	text, err := worktree.ReadText(root, path)
	if errors.Is(err, fs.ErrNotExist) {
		return file{path: path, missing: true}, nil
	}
	return file{path: path, text: text}, err
}

type readInput struct {
	Path string `json:"path" about:"from the top of the repository"`
	Line int    `json:"line,omitempty" about:"where to start"`
}

func (k *Kit) readFile(ctx context.Context, in readInput) (Result, error) {
	f, err := k.load(ctx, in.Path)
	if err != nil {
		return Result{}, err
	}
	if f.missing {
		files, _ := k.job.Files(ctx, "")
		return Result{}, schema.Refuse(schema.BadInput, schema.Suggest(f.path, files[:min(len(files), 2000)]), "there is no file %s", f.path)
	}
	lines := slices.Collect(strings.Lines(f.text))
	from := min(max(in.Line-1, 0), len(lines))
	pages := prose.Paginate(strings.Join(lines[from:], ""), min(2*prose.PageSize, max(k.Room/3, 1000)))
	if len(pages) == 1 {
		return Result{Text: cmp.Or(pages[0], "(empty)")}, nil
	}
	next := from + max(1, strings.Count(pages[0], "\n")) + 1
	return Result{Text: fmt.Sprintf("%s\n[the file has %d lines; for more, call read_file with line %d]", pages[0], len(lines), next)}, nil
}

type listInput struct {
	Path string `json:"path,omitempty" about:"a folder or a glob"`
}

func (k *Kit) listFiles(ctx context.Context, in listInput) (Result, error) {
	root, err := k.job.Root(ctx)
	if err != nil {
		return Result{}, err
	}
	defer root.Close()
	files, err := k.job.Files(ctx, in.Path)
	return Result{Text: cmp.Or(prose.Clip(strings.Join(files, "\n"), prose.PageSize), "No file matches.")}, err
}

type searchInput struct {
	Pattern string `json:"pattern" about:"text or a regexp"`
	Path    string `json:"path,omitempty" about:"a folder"`
}

func (k *Kit) search(ctx context.Context, in searchInput) (Result, error) {
	root, err := k.job.Root(ctx)
	if err != nil {
		return Result{}, err
	}
	defer root.Close()
	files, err := k.job.Files(ctx, in.Path)
	if err != nil {
		return Result{}, err
	}
	re, _ := regexp.Compile(in.Pattern) // what is no regexp is still text
	var found strings.Builder
	for _, path := range files {
		text, _ := worktree.ReadText(root, path)
		for i, line := range strings.Split(text, "\n") {
			if strings.Contains(line, in.Pattern) || re != nil && re.MatchString(line) {
				fmt.Fprintf(&found, "%s:%d: %s\n", path, i+1, schema.Line(line, 200))
			}
			if found.Len() > prose.PageSize || ctx.Err() != nil {
				return Result{Text: found.String() + "[there are more; narrow the search]"}, nil
			}
		}
	}
	return Result{Text: cmp.Or(found.String(), "Nothing matches.")}, nil
}

// save gives a file a new text, if the role and the rules allow it.
func (k *Kit) save(ctx context.Context, f file, text string) (Result, error) {
	if err := k.job.Desk.MayWrite(ctx, seat.Edit{Path: f.path, Old: f.text, New: text}); err != nil {
		return Result{}, err
	}
	if text != "" && text == f.text {
		told := "That changes nothing: " + f.path + " was like that before. Change it as the task asks, or call submit if it is done."
		return Result{Text: told, Effect: Idle}, nil
	}
	root, err := k.job.Root(ctx)
	if err != nil {
		return Result{}, err
	}
	defer root.Close()
	return Result{Text: "Wrote " + f.path + ".", Effect: Wrote}, worktree.WriteFile(root, f.path, []byte(text))
}

type writeInput struct {
	Path    string `json:"path" about:"from the top of the repository"`
	Content string `json:"content" about:"the whole file"`
}

func (k *Kit) writeFile(ctx context.Context, in writeInput) (Result, error) {
	f, err := k.load(ctx, in.Path)
	if err != nil {
		return Result{}, err
	}
	return k.save(ctx, f, in.Content)
}

type editInput struct {
	Path string `json:"path" about:"from the top of the repository"`
	Old  string `json:"old" about:"exact text that occurs once"`
	New  string `json:"new" about:"what replaces it"`
}

func (k *Kit) editFile(ctx context.Context, in editInput) (Result, error) {
	f, err := k.load(ctx, in.Path)
	if err != nil {
		return Result{}, err
	}
	if strings.Contains(f.text, "\r\n") && !strings.Contains(in.Old, "\r") {
		in.Old = strings.ReplaceAll(in.Old, "\n", "\r\n")
		in.New = strings.ReplaceAll(in.New, "\n", "\r\n")
	}
	switch n := strings.Count(f.text, in.Old); {
	case f.missing:
		return Result{}, fmt.Errorf("there is no file %s; create it with write_file", f.path)
	case n == 0 || in.Old == "":
		return Result{}, fmt.Errorf("old is not in %s; copy it exactly, or replace the whole file with write_file. The file is:\n%s",
			f.path, prose.Clip(f.text, 2000))
	case n > 1:
		return Result{}, fmt.Errorf("old is in %s %d times; include more of the lines around it", f.path, n)
	}
	return k.save(ctx, f, strings.Replace(f.text, in.Old, in.New, 1))
}

type runInput struct {
	Command string `json:"command" about:"for sh"`
}

func (k *Kit) runCommand(ctx context.Context, in runInput) (Result, error) {
	if err := k.job.Desk.MayRun(ctx, in.Command); err != nil {
		return Result{}, err
	}
	result, err := k.job.Shell().Run(ctx, k.job.Dir, in.Command, "")
	output := result.Output
	if half := min(prose.PageSize, k.Room/3) / 2; len(output) > 2*half && half > 0 {
		output = prose.Clip(output, half) + "\n" + prose.Tail(output, half)
	}
	return Result{Text: fmt.Sprintf("%s\n[%s]", strings.TrimSpace(output), cmp.Or(result.Fault, "exit status 0"))}, err
}
