package teammate

// This file helps a model that acts through a schema. One so weak cannot choose
// well, so it is offered only the few actions that make sense now, and their
// arguments are held to what they could be.

import (
	"context"
	"encoding/json"
	"fmt"
	"path"
	"slices"
	"strings"

	"baton/teammate/internal/model"
)

// needless reports whether such a model does better without a tool.
func (j *job) needless(tool string) bool {
	switch tool {
	case "edit_file":
		return j.part.Can("write_file")
	case "run":
		return j.mode != authoring || j.part.Can("write_file")
	case "send":
		return j.mode != chatting
	}
	return slices.Contains([]string{"handoff", "remember", "search", "list_files", "cancel_task"}, tool)
}

// act asks such a model for one action.
func (j *job) act(ctx context.Context) (model.Reply, error) {
	choices := j.narrowed()
	if named := j.named(); len(choices) == 1 && choices[0].Name == "write_file" && len(named) == 1 {
		return j.dictate(ctx, named[0]) // there is nothing to choose
	}
	reply, err := j.client.Chat(ctx, j.history.messages(), choices)
	if err != nil || len(reply.Calls) == 0 {
		return reply, err
	}
	if reply.Content, reply.Calls = "", reply.Calls[:1]; reply.Calls[0].Name != "write_file" {
		return reply, nil
	}
	j.history.aside(reply.Message)
	file, err := j.dictate(ctx, parseArgs(reply.Calls[0].Args).text("path"))
	file.Tokens += reply.Tokens
	return file, err
}

// narrowed returns the choices for its next action.
func (j *job) narrowed() []model.Tool {
	tools := slices.DeleteFunc(j.offered(), func(t model.Tool) bool { return !j.sensible(t.Name) })
	files, _ := j.files("")
	for i, t := range tools {
		shape := string(t.Schema)
		if t.Name == "write_file" {
			shape = `{"type":"object","properties":{"path":{"type":"string"}},"required":["path"]}`
		}
		hold := func(at, with string) { shape = strings.Replace(shape, at, at+with+",", 1) }
		paths := map[string][]string{"read_file": files, "write_file": j.named()}[t.Name]
		if names, _ := json.Marshal(paths); len(paths) > 0 && len(paths) < 100 {
			hold(`"path":{`, `"enum":`+string(names))
		} else {
			hold(`"path":{`, `"pattern":"^[A-Za-z0-9_][A-Za-z0-9_./-]*$"`)
		}
		if t.Name == "approve" {
			hold(`"type":"array",`, fmt.Sprintf(`"minItems":%d,"maxItems":%[1]d`, len(j.a.Criteria())))
		} else {
			hold(`"type":"array",`, `"minItems":1,"maxItems":3`)
		}
		hold(`"items":{`, `"minLength":16,"maxLength":160`) // such a model may say nothing, or never stop
		hold(`"summary":{`, `"maxLength":400`)
		tools[i].Schema = json.RawMessage(shape)
	}
	return tools
}

func (j *job) sensible(tool string) bool {
	codes := j.mode == authoring && j.part.Writes == nil && j.part.Can("write_file")
	switch tool {
	case "submit":
		return (!codes || j.changed || j.idleWrites > 1) && (j.mode != planning || len(j.plan.Tasks) > 0)
	case "write_file":
		return j.idleWrites < 2 && (!j.changed || len(j.named()) != 1)
	case "read_file":
		files, _ := j.files("")
		return j.last != tool && len(j.named()) == 0 && len(files) > 0
	case "block":
		return j.failures > 2 || j.idleWrites > 1 || j.mode == planning
	}
	return true
}

// named lists the files that the task names, whether or not they exist.
func (j *job) named() (paths []string) {
	if j.a.Task == nil {
		return nil
	}
	words := strings.FieldsFunc(j.a.Title+" "+j.a.Body, func(r rune) bool { return strings.ContainsRune(" \n`'\",:;()", r) })
	for _, word := range append(words, j.a.Files...) {
		word = strings.TrimRight(word, ".")
		if slices.Contains(fileEndings, strings.TrimPrefix(path.Ext(word), ".")) && !strings.ContainsAny(word, "*?[{") && !slices.Contains(paths, word) {
			paths = append(paths, word)
		}
	}
	return paths
}
