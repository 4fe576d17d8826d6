package tool

// This file gives a teammate the tools of MCP servers that its role names, as
// "server.tool" or "server.*".

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"baton/schema"
)

const serverStart = 2 * time.Minute

// Connect starts the servers that the role names, and adds their tools. The caller must call [Toolset.Close].
func (k *Toolset) Connect(ctx context.Context) error {
	if k.job.Task == nil {
		return nil
	}
	for _, name := range slices.Sorted(maps.Keys(k.job.Config.Servers)) {
		names := func(tool string) bool { return tool == name || strings.HasPrefix(tool, name+".") }
		if !slices.ContainsFunc(k.job.Config.Role.Tools, names) {
			continue
		}
		if err := k.connect(ctx, name); err != nil {
			return schema.InfrastructureFault("check it under mcp in team.yaml", "the MCP server %s did not start: %v", name, err)
		}
	}
	return nil
}

func (k *Toolset) connect(ctx context.Context, name string) error {
	server := k.job.Config.Servers[name]
	if server.Address() != "" {
		transport, key, err := k.overHTTP(server)
		if err != nil {
			return err
		}
		return k.addServer(ctx, &mcpServer{name: name, key: key}, transport)
	}
	process, err := k.job.Shell().Pipe(k.job.Dir, server.Run)
	if err != nil {
		return err
	}
	stop := sync.OnceValue(process.Stop)
	k.servers = append(k.servers, func() { stop() })
	if err := k.addServer(ctx, &mcpServer{name: name}, &mcp.IOTransport{Reader: process.Out, Writer: process.In}); err != nil {
		return fmt.Errorf("%w: %s", err, stop())
	}
	return nil
}

// mcpServer is another program's MCP server.
type mcpServer struct {
	name, key string
	session   *mcp.ClientSession
}

func (k *Toolset) addServer(ctx context.Context, r *mcpServer, transport mcp.Transport) (err error) {
	ctx, cancel := context.WithTimeout(ctx, serverStart)
	defer cancel()
	r.session, err = mcp.NewClient(&mcp.Implementation{Name: "baton"}, nil).Connect(ctx, transport, nil)
	if err != nil {
		return errors.New(r.masked(err.Error()))
	}
	k.servers = append(k.servers, func() { _ = r.session.Close() }) // the job is over, so a failure changes nothing
	role := k.job.Config.Role
	for t, err := range r.session.Tools(ctx, nil) {
		if err != nil {
			return errors.New(r.masked(err.Error()))
		}
		if !role.Can(r.name) && !role.Can(r.name+".*") && !role.Can(r.name+"."+t.Name) {
			continue
		}
		rawSchema, err := cleanSchema(t.InputSchema)
		if err != nil {
			return err
		}
		run := func(ctx context.Context, args json.RawMessage) (Result, error) {
			ctx, cancel := context.WithTimeout(ctx, k.job.Config.Limits.Command.Time)
			defer cancel()
			return r.call(ctx, t.Name, args)
		}
		k.Tools = append(k.Tools, Tool{Name: cleanName(r.name, t.Name, Names(k.Tools)), About: t.Description, rawSchema: rawSchema, run: run})
	}
	return nil
}

func (r *mcpServer) call(ctx context.Context, tool string, args json.RawMessage) (Result, error) {
	result, err := r.session.CallTool(ctx, &mcp.CallToolParams{Name: tool, Arguments: merged(node(ParseArgs(args)), nil)})
	if err != nil {
		return Result{}, errors.New(r.masked(err.Error()))
	}
	text := r.masked(resultText(result))
	if result.IsError {
		return Result{}, errors.New(text)
	}
	return Result{Text: text}, nil
}

func (r *mcpServer) masked(text string) string {
	if r.key == "" {
		return text
	}
	return strings.ReplaceAll(text, r.key, schema.Masked)
}

// resultText returns all of a result that can be put as text, and says what cannot.
func resultText(result *mcp.CallToolResult) string {
	if len(result.Content) == 0 && result.StructuredContent != nil {
		data, _ := json.Marshal(result.StructuredContent) // it was decoded from JSON
		return string(data)
	}
	var text strings.Builder
	for _, content := range result.Content {
		text.WriteString(partText(content) + "\n")
	}
	return text.String()
}

func partText(content mcp.Content) string {
	switch part := content.(type) {
	case *mcp.TextContent:
		return part.Text
	case *mcp.ResourceLink:
		return part.URI
	case *mcp.EmbeddedResource:
		if part.Resource != nil && part.Resource.Text != "" {
			return part.Resource.Text
		}
	}
	return "[a part that is not text was left out]"
}
