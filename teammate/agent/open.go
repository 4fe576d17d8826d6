package agent

// This file opens a session: logged in, with baton's tools, and in the mode that asks.

import (
	"cmp"
	"context"
	"path"
	"slices"

	"github.com/coder/acp-go-sdk"

	"baton/schema"
)

// ServerName is the name of baton's MCP server in an agent's session. It is not "baton",
// because a server of that name in the project's own settings would replace it.
const ServerName = "baton-seat"

func (s *Session) handshake(ctx context.Context) error {
	hello, err := s.conn.Initialize(ctx, acp.InitializeRequest{ProtocolVersion: acp.ProtocolVersionNumber})
	if err != nil {
		return err
	}
	preset := s.Preset
	if preset.names == nil && hello.AgentInfo != nil { // the user's own script may start a known agent
		preset = presetOf(path.Base(hello.AgentInfo.Name))
	}
	session, err := s.newSession(ctx, preset.login)
	if err != nil {
		return err
	}
	s.mu.Lock()
	s.id = session.SessionId
	s.advice = preset.advice
	s.mu.Unlock()
	return s.requirePermissions(ctx, session, preset.mode)
}

// newSession logs in with a key only if it must, so that a login which the user has made stays in use.
func (s *Session) newSession(ctx context.Context, l login) (acp.NewSessionResponse, error) {
	server := acp.McpServerStdio{Name: ServerName, Command: s.Server[0], Args: s.Server[1:], Env: []acp.EnvVariable{}}
	request := acp.NewSessionRequest{Cwd: s.Dir, McpServers: []acp.McpServer{{Stdio: &server}}}
	session, err := s.conn.NewSession(ctx, request)
	if !wantsLogin(err) || !anySet(l.keys) {
		return session, err
	}
	if _, err := s.conn.Authenticate(ctx, acp.AuthenticateRequest{MethodId: acp.AuthMethodId(l.method)}); err != nil {
		return session, err
	}
	return s.conn.NewSession(ctx, request)
}

// requirePermissions selects the mode in which the agent asks before it acts. No other mode lets baton
// enforce the role and the rules. An unknown agent gets the default mode, if it offers that.
func (s *Session) requirePermissions(ctx context.Context, session acp.NewSessionResponse, known string) error {
	if session.Modes == nil {
		return s.chooseMode(ctx, session, known)
	}
	mode := acp.SessionModeId(cmp.Or(known, defaultMode))
	offered := slices.ContainsFunc(session.Modes.AvailableModes, func(m acp.SessionMode) bool { return m.Id == mode })
	switch {
	case offered:
		_, err := s.conn.SetSessionMode(ctx, acp.SetSessionModeRequest{SessionId: session.SessionId, ModeId: mode})
		return err
	case known != "":
		return schema.InfrastructureFault("use a version of it that has", "the agent has no mode %q, in which it asks before it acts", mode)
	}
	return nil
}

// chooseMode sets the mode of an agent that has it among its options, as newer versions of the protocol do.
func (s *Session) chooseMode(ctx context.Context, session acp.NewSessionResponse, mode string) error {
	for _, option := range session.ConfigOptions {
		choice := option.Select
		isMode := choice != nil && choice.Category != nil && *choice.Category == acp.SessionConfigOptionCategoryMode
		if !isMode || mode == "" {
			continue
		}
		value := acp.SetSessionConfigOptionValueId{SessionId: session.SessionId, ConfigId: choice.Id, Value: acp.SessionConfigValueId(mode)}
		_, err := s.conn.SetSessionConfigOption(ctx, acp.SetSessionConfigOptionRequest{ValueId: &value})
		return err
	}
	return nil
}

// Advice returns what the agent's model has to know, to work inside the sandbox, or "".
func (s *Session) Advice() string { return s.advice }
