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
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"baton/teammate/internal/sandbox"
)

const serverStart = 2 * time.Minute

// Connect starts the servers that the role names, and adds their tools. The caller must call [Kit.Close].
func (k *Kit) Connect(ctx context.Context) error {
	if k.job.Task == nil {
		return nil
	}
	for _, name := range slices.Sorted(maps.Keys(k.job.Charter.Servers)) {
		names := func(tool string) bool { return tool == name || strings.HasPrefix(tool, name+".") }
		if !slices.ContainsFunc(k.job.Charter.Role.Tools, names) {
			continue
		}
		if err := k.connect(ctx, name); err != nil {
			return fmt.Errorf("the MCP server %s did not start; check its command in team.yaml: %w", name, err)
		}
	}
	return nil
}

// Close ends all that the kit has started.
func (k *Kit) Close() {
	for _, server := range k.servers {
		server.Stop()
	}
}

func (k *Kit) connect(ctx context.Context, name string) error {
	server, err := k.job.Shell().Pipe(k.job.Dir, k.job.Charter.Servers[name])
	if err != nil {
		return err
	}
	if err := k.addServer(ctx, name, server); err != nil {
		return fmt.Errorf("%w: %s", err, server.Stop())
	}
	k.servers = append(k.servers, server)
	return nil
}

func (k *Kit) addServer(ctx context.Context, name string, server *sandbox.Piped) error {
	ctx, cancel := context.WithTimeout(ctx, serverStart)
	defer cancel()
	client := mcp.NewClient(&mcp.Implementation{Name: "baton"}, nil)
	session, err := client.Connect(ctx, &mcp.IOTransport{Reader: server.Out, Writer: server.In}, nil)
	if err != nil {
		return err
	}
	role := k.job.Charter.Role
	for t, err := range session.Tools(ctx, nil) {
		if err != nil {
			return err
		}
		if !role.Can(name) && !role.Can(name+".*") && !role.Can(name+"."+t.Name) {
			continue
		}
		shape, err := json.Marshal(t.InputSchema)
		if err != nil {
			return err
		}
		run := func(ctx context.Context, args json.RawMessage) (Result, error) {
			return k.callServer(ctx, session, t.Name, args)
		}
		k.Tools = append(k.Tools, Tool{Name: name + "__" + t.Name, About: t.Description, shape: shape, run: run})
	}
	return nil
}

func (k *Kit) callServer(ctx context.Context, session *mcp.ClientSession, name string, args json.RawMessage) (Result, error) {
	ctx, cancel := context.WithTimeout(ctx, k.job.Charter.Limits.Command.Time)
	defer cancel()
	result, err := session.CallTool(ctx, &mcp.CallToolParams{Name: name, Arguments: ParseArgs(args)})
	if err != nil {
		return Result{}, err
	}
	var text strings.Builder
	for _, content := range result.Content {
		if part, ok := content.(*mcp.TextContent); ok {
			text.WriteString(part.Text + "\n")
		}
	}
	if result.IsError {
		return Result{}, errors.New(text.String())
	}
	return Result{Text: text.String()}, nil
}
