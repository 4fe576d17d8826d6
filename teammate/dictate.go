package teammate

// This file takes a file from a model that acts through a schema. One so weak
// garbles code inside a JSON string, so it is asked for a code block instead.

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"baton/schema"
	"baton/teammate/internal/model"
)

// dictate asks for a file's new text. If the reply holds one, it is a call of write_file.
func (j *job) dictate(ctx context.Context, path string) (model.Reply, error) {
	old := ""
	if root, err := j.root(ctx); err == nil { // write_file tells what is wrong with the worktree or the path
		defer root.Close()
		if j.part.Can("read_file") {
			old, _ = readIn(root, path)
		}
	}
	if len(old) > 3*j.client.MaxReply() {
		return model.Reply{}, schema.Refuse(schema.BadInput, "raise context, or use a model with tools", "%s is too long for this model to write out whole", path)
	}
	// Without the old text and the task right before it, it copies the file as it was, or writes the new part alone.
	task := strings.TrimSuffix(j.a.Title, ".") + ". "
	if len(j.a.Issues) > 0 {
		task += "Its last review found: " + schema.Line(strings.Join(j.a.Issues, " "), 500) + "\n"
	}
	if j.refused && !j.changed && old != "" {
		task += "That file was refused, so it is wrong: write it in another way. "
	}
	request := model.Message{Role: "user", Content: task + "Reply with the whole of " + path + ", in one code block, and nothing else."}
	if old != "" {
		request.Content = fmt.Sprintf("%s is now:\n```\n%s\n```\n%sReply with the whole changed file, in one code block, and nothing else.", path, strings.TrimRight(old, "\n"), task)
	}
	reply, err := j.client.Dictate(ctx, append(j.history.messages(), request))
	if err != nil {
		return reply, err
	}
	j.history.aside(request)
	if text, ok := fileIn(reply, path, old); ok {
		args, _ := json.Marshal(map[string]string{"path": path, "content": text})
		reply.Calls = []model.Call{{Name: "write_file", Args: args}}
	}
	return reply, nil
}

// fileIn returns the file in a reply: the first code block that is no action,
// or if that only quotes the old text, the first that revises it.
func fileIn(reply model.Reply, path, old string) (text string, ok bool) {
	lines := slices.Collect(strings.Lines(strings.TrimSpace(reply.Content) + "\n"))
	var fences []int
	for i, line := range lines {
		if strings.HasPrefix(line, "```") {
			fences = append(fences, i)
		}
	}
	switch n := len(fences); {
	case n == 0: // a bare file, unless it is an action, or one line of talk
		calls, _ := model.Recover(reply.Content)
		return strings.Join(lines, ""), !reply.Cut && len(calls) == 0 && (len(lines) > 1 || old == "" && lines[0] != "\n")
	case strings.HasSuffix(path, ".md") || strings.Contains(old, "\n```"): // it may hold fences of its own
		if reply.Cut || n%2 == 1 {
			return "", false
		} else if fences[0] > 0 && strings.HasPrefix(lines[0], "#") { // and has none around it
			return strings.Join(lines, ""), true
		}
		fences = []int{fences[0], fences[n-1]}
	}
	for i := 0; i+1 < len(fences) && (!ok || text == old); i += 2 {
		block := strings.Join(lines[fences[i]+1:fences[i+1]], "")
		if !action(block, path) && (!ok || revises(block, old)) {
			text, ok = block, true
		}
	}
	return text, ok
}

// action reports whether a block is JSON that is about a file, and not its text.
func action(block, path string) bool {
	calls, before := model.Recover(block)
	return len(calls) > 0 && before == "" && json.Valid([]byte(block)) && !strings.HasSuffix(path, ".json")
}

// revises reports whether a block keeps half of the old lines. One that does
// not is something else, such as a test or an example.
func revises(block, old string) bool {
	all, kept := 0, 0
	for line := range strings.Lines(old) {
		if line = strings.TrimSpace(line); line == "" {
			continue
		}
		if all++; strings.Contains(block, line+"\n") {
			kept++
		}
	}
	return kept >= all/2
}
