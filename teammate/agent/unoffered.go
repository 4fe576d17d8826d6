package agent

import (
	"context"

	"github.com/coder/acp-go-sdk"
)

// unoffered answers the calls that baton does not offer: an agent uses its own
// files and terminal, inside the sandbox.
type unoffered struct{}

var errUnoffered = acp.NewMethodNotFound("not offered")

func (unoffered) CompleteElicitation(context.Context, acp.CompleteElicitationNotification) error {
	return errUnoffered
}

func (unoffered) CreateElicitation(context.Context, acp.CreateElicitationRequest) (acp.CreateElicitationResponse, error) {
	return acp.CreateElicitationResponse{}, errUnoffered
}

func (unoffered) ReadTextFile(context.Context, acp.ReadTextFileRequest) (acp.ReadTextFileResponse, error) {
	return acp.ReadTextFileResponse{}, errUnoffered
}

func (unoffered) WriteTextFile(context.Context, acp.WriteTextFileRequest) (acp.WriteTextFileResponse, error) {
	return acp.WriteTextFileResponse{}, errUnoffered
}

func (unoffered) CreateTerminal(context.Context, acp.CreateTerminalRequest) (acp.CreateTerminalResponse, error) {
	return acp.CreateTerminalResponse{}, errUnoffered
}

func (unoffered) KillTerminal(context.Context, acp.KillTerminalRequest) (acp.KillTerminalResponse, error) {
	return acp.KillTerminalResponse{}, errUnoffered
}

func (unoffered) TerminalOutput(context.Context, acp.TerminalOutputRequest) (acp.TerminalOutputResponse, error) {
	return acp.TerminalOutputResponse{}, errUnoffered
}

func (unoffered) ReleaseTerminal(context.Context, acp.ReleaseTerminalRequest) (acp.ReleaseTerminalResponse, error) {
	return acp.ReleaseTerminalResponse{}, errUnoffered
}

func (unoffered) WaitForTerminalExit(context.Context, acp.WaitForTerminalExitRequest) (acp.WaitForTerminalExitResponse, error) {
	return acp.WaitForTerminalExitResponse{}, errUnoffered
}
