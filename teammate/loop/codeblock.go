package loop

// This file gets a file's text from a guided model. Such a model garbles
// code inside a JSON string, so it is asked for a code block instead.

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"baton/schema"
	"baton/teammate/model"
	"baton/teammate/prose"
	"baton/teammate/tool"
)

// askForFile asks for a file's new text. If the reply holds one, it is a call of write_file.
func (w *guided) askForFile(ctx context.Context, h *history, path string) (model.Reply, error) {
	old := w.oldText(path)
	if len(old) > bytesPerToken*w.client.MaxReply() {
		return model.Reply{}, schema.Refuse(schema.BadInput, "raise context, or use a model with tools",
			"%s is too long for this model to write out whole", path)
	}
	request := model.Message{Role: model.User, Content: w.request(path, old)}
	reply, err := w.client.ChatText(ctx, append(h.messages(), request))
	if err != nil {
		return reply, err
	}
	h.addAside(request)
	text, ok := fileIn(reply, path, old)
	if !ok && reply.Cut { // the reply never ended, and the model would repeat it if it saw all of it
		const shown = 100 // bytes
		w.failures++
		h.addAside(reply.Message)
		reply.Message = model.Message{Role: model.Assistant, Content: prose.Clip(reply.Content, shown)}
	}
	if !ok {
		return reply, nil
	}
	if text+"\n" == old { // it was not shown the blank line at the end
		text = old
	}
	args, err := json.Marshal(map[string]string{"path": path, "content": text})
	reply.Calls = []model.Call{{Name: tool.WriteFile, Args: args}}
	return reply, err
}

// oldText returns a file's text, or "" if it cannot be read. write_file then reports the error.
func (w *guided) oldText(path string) string {
	if !w.job.Config.Role.Can(tool.ReadFile) {
		return ""
	}
	text, _ := w.job.ReadText(path)
	return text
}

// request asks for a file. Without the old text and the task right before it,
// the model copies the file as it was, or writes the new part alone.
func (w *guided) request(path, old string) string {
	t := w.job.Task
	task := strings.TrimSuffix(t.Title, ".") + ". "
	if len(t.Issues) > 0 {
		task += "Its last review found: " + schema.Line(strings.Join(t.Issues, " "), 500) + "\n"
	}
	if w.warning != nil {
		const sentBack = "The task was: %sYour work was sent back: %s. Deal with that in %s, adding only a few lines. "
		task = fmt.Sprintf(sentBack, task, schema.Line(w.warning.Error(), 500), path)
	}
	if old == "" {
		return task + "Reply with the whole of " + path + ", in one code block, and nothing else."
	}
	if w.refused && !w.changed && w.warning == nil {
		task += "That file was refused, so it is wrong: write it in another way. "
	}
	return fmt.Sprintf("%s is now:\n```\n%s\n```\n%sReply with the whole changed file, in one code block, and nothing else.",
		path, strings.TrimRight(old, "\n"), task)
}

// fileIn returns the file in a reply, if it holds a whole one.
func fileIn(reply model.Reply, path, old string) (text string, ok bool) {
	whole := strings.TrimSpace(reply.Content) + "\n"
	lines := slices.Collect(strings.Lines(whole))
	var fences []int
	for i, line := range lines {
		if strings.HasPrefix(line, "```") {
			fences = append(fences, i)
		}
	}
	if len(fences) == 0 {
		return whole, isBareFile(reply, len(lines), old)
	}
	if nests := strings.HasSuffix(path, ".md") || strings.Contains(old, "\n```"); nests {
		if reply.Cut || len(fences)%2 == 1 {
			return "", false
		}
		if unfenced := fences[0] > 0 && strings.HasPrefix(whole, "#"); unfenced {
			return whole, true
		}
		fences = []int{fences[0], fences[len(fences)-1]}
	}
	var blocks []string
	for i := 0; i+1 < len(fences); i += 2 {
		blocks = append(blocks, strings.Join(lines[fences[i]+1:fences[i+1]], ""))
	}
	return chooseBlock(blocks, path, old)
}

// isBareFile reports whether a reply with no code block is a file, and not an action or one line of talk.
func isBareFile(reply model.Reply, lines int, old string) bool {
	start := strings.IndexAny(reply.Content, "{<")
	endsWithCall := start >= 0 && len(model.ParseCalls(reply.Content[start:])) > 0
	if reply.Cut || endsWithCall {
		return false
	}
	return lines > 1 || old == "" && strings.TrimSpace(reply.Content) != ""
}

// chooseBlock returns the first block that revises the old text, or else the first that is no action.
func chooseBlock(blocks []string, path, old string) (string, bool) {
	isCall := func(block string) bool {
		return len(model.ParseCalls(block)) > 0 && json.Valid([]byte(block)) && !strings.HasSuffix(path, ".json")
	}
	blocks = slices.DeleteFunc(blocks, isCall)
	if len(blocks) == 0 {
		return "", false
	}
	for _, block := range blocks {
		if block != old && revises(block, old) {
			return block, true
		}
	}
	return blocks[0], true
}

// revises reports whether a block keeps half of the old lines. One that does
// not is something else, such as a test or an example.
func revises(block, old string) bool {
	all, kept := 0, 0
	for line := range strings.Lines(old) {
		line = strings.TrimSpace(line)
		if line == "" {
			continue
		}
		all++
		if strings.Contains(block, line+"\n") {
			kept++
		}
	}
	return kept >= all/2
}
