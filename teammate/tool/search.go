package tool

// This file holds the tools that find files and lines.

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"strings"

	"baton/schema"
	"baton/teammate/prose"
)

type listInput struct {
	Path string `json:"path,omitempty" about:"a directory or a glob"`
}

func (k *Toolset) listFiles(ctx context.Context, in listInput) (Result, error) {
	paths, err := k.job.Files(ctx, in.Path)
	if err != nil {
		return Result{}, err
	}
	return Result{Text: cmp.Or(Outline(paths, min(k.page(), prose.PageSize)), "No file matches.")}, nil
}

type searchInput struct {
	Pattern string `json:"pattern" about:"text or a regexp"`
	Path    string `json:"path,omitempty" about:"a directory or a glob"`
}

func (k *Toolset) search(ctx context.Context, in searchInput) (Result, error) {
	paths, err := k.job.Files(ctx, in.Path)
	if err != nil {
		return Result{}, err
	}
	find := finder(in.Pattern)
	var found strings.Builder
	for _, path := range paths {
		text, _ := k.job.ReadText(path) // a file that is unreadable or not text has no lines
		for i, line := range linesOf(schema.MaskKnown(text)) {
			if found.Len() > min(k.page(), prose.PageSize) || ctx.Err() != nil {
				return Result{Text: found.String() + "[the search stopped here, in " + path + "; narrow it to see more]"}, nil //nolint:nilerr // the loop checks ctx
			}
			if at := find(line); at >= 0 {
				fmt.Fprintf(&found, "%s:%d: %s\n", path, i+1, around(line, at))
			}
		}
	}
	return Result{Text: cmp.Or(found.String(), fmt.Sprintf("Nothing matches, in %d file(s).", len(paths)))}, nil
}

// finder returns a function that says where in a line a pattern is, as text or as a regexp, or -1.
func finder(pattern string) func(line string) int {
	re, err := regexp.Compile(pattern)
	isRegexp := err == nil && regexp.QuoteMeta(pattern) != pattern
	return func(line string) int {
		at := strings.Index(line, pattern)
		if at >= 0 || !isRegexp {
			return at
		}
		if match := re.FindStringIndex(line); match != nil {
			return match[0]
		}
		return -1
	}
}

// around returns a line, or for a long line the part around byte at.
func around(line string, at int) string {
	const before, after = 80, 160
	if len(line) <= before+after {
		return line
	}
	from := boundary(line, at-before)
	return fmt.Sprintf("%s [from column %d of %d]", line[from:boundary(line, at+after)], from+1, len(line))
}
