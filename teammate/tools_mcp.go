package teammate

// This file gives a teammate the tools of MCP servers that its role names, as
// "server.tool" or "server.*".

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"baton/teammate/internal/sandbox"
)

// A piped is a confined process that speaks a protocol on its input and output.
type piped struct {
	*sandbox.Process
	in     io.WriteCloser
	out    io.ReadCloser
	stderr sandbox.Capture
}

func (s *Seat) startPiped(p sandbox.Policy, dir, command string) (*piped, error) {
	if err := s.requireSandbox(); err != nil {
		return nil, err
	}
	proc, err := p.Prepare(dir, command)
	if err != nil {
		return nil, err
	}
	c := &piped{Process: proc}
	c.stderr.Limit, c.stderr.Full = s.team.Limits.Command.Output, func() { sandbox.Kill(proc.Process.Pid) }
	proc.Stderr = &c.stderr
	if c.in, err = proc.StdinPipe(); err == nil {
		c.out, err = proc.StdoutPipe()
	}
	if err == nil {
		err = proc.Start()
	}
	if err != nil {
		proc.End()
	}
	return c, err
}

// stop ends the process and all that it started, and returns its last words.
func (c *piped) stop() string {
	c.End()
	_ = c.Cmd.Wait()
	return tail(c.stderr.String(), 500)
}

func (j *job) connectServers(ctx context.Context) (closeAll func(), err error) {
	var started []*piped
	closeAll = func() {
		for _, c := range started {
			c.stop()
		}
	}
	for _, name := range slices.Sorted(maps.Keys(j.team.MCP)) {
		if j.a.Task == nil || !slices.ContainsFunc(j.part.Tools, func(t string) bool { return t == name || strings.HasPrefix(t, name+".") }) {
			continue
		}
		c, err := j.startPiped(j.policy(j.a.Worktree, j.part.Offline), j.a.Worktree, j.team.MCP[name])
		if err == nil {
			started = append(started, c)
			if err = j.addServer(ctx, name, c); err != nil {
				err = fmt.Errorf("%w: %s", err, c.stop())
			}
		}
		if err != nil {
			closeAll()
			return nil, fmt.Errorf("the MCP server %s did not start; check its command in team.yaml: %w", name, err)
		}
	}
	return closeAll, nil
}

func (j *job) addServer(ctx context.Context, server string, c *piped) error {
	starting, cancel := context.WithTimeout(ctx, 2*time.Minute)
	defer cancel()
	session, err := mcp.NewClient(&mcp.Implementation{Name: "baton"}, nil).Connect(starting, &mcp.IOTransport{Reader: c.out, Writer: c.in}, nil)
	if err != nil {
		return err
	}
	for t, err := range session.Tools(starting, nil) {
		if err != nil {
			return err
		} else if !j.part.Can(server) && !j.part.Can(server+".*") && !j.part.Can(server+"."+t.Name) {
			continue
		}
		shape, err := json.Marshal(t.InputSchema)
		if err != nil {
			return err
		}
		j.tools = append(j.tools, tool{name: server + "__" + t.Name, about: t.Description, schema: shape, run: func(j *job, ctx context.Context, a args) (text string, _ error) {
			ctx, cancel := context.WithTimeout(ctx, j.team.Limits.Command.Time)
			defer cancel()
			result, err := session.CallTool(ctx, &mcp.CallToolParams{Name: t.Name, Arguments: a})
			if err != nil {
				return "", err
			}
			for _, content := range result.Content {
				if part, ok := content.(*mcp.TextContent); ok {
					text += part.Text + "\n"
				}
			}
			if result.IsError {
				return "", errors.New(text)
			}
			return text, nil
		}})
	}
	return nil
}
