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

func (unoffered) CreateElicitation(context.Context, acp.CreateElicitationRequest) (r acp.CreateElicitationResponse, _ error) {
	return r, errUnoffered
}

func (unoffered) ReadTextFile(context.Context, acp.ReadTextFileRequest) (r acp.ReadTextFileResponse, _ error) {
	return r, errUnoffered
}

func (unoffered) WriteTextFile(context.Context, acp.WriteTextFileRequest) (r acp.WriteTextFileResponse, _ error) {
	return r, errUnoffered
}

func (unoffered) CreateTerminal(context.Context, acp.CreateTerminalRequest) (r acp.CreateTerminalResponse, _ error) {
	return r, errUnoffered
}

func (unoffered) KillTerminal(context.Context, acp.KillTerminalRequest) (r acp.KillTerminalResponse, _ error) {
	return r, errUnoffered
}

func (unoffered) TerminalOutput(context.Context, acp.TerminalOutputRequest) (r acp.TerminalOutputResponse, _ error) {
	return r, errUnoffered
}

func (unoffered) ReleaseTerminal(context.Context, acp.ReleaseTerminalRequest) (r acp.ReleaseTerminalResponse, _ error) {
	return r, errUnoffered
}

func (unoffered) WaitForTerminalExit(context.Context, acp.WaitForTerminalExitRequest) (r acp.WaitForTerminalExitResponse, _ error) {
	return r, errUnoffered
}
