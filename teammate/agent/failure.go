package agent

// This file decides whether the agent or its provider caused a failure.

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/coder/acp-go-sdk"

	"baton/schema"
	"baton/teammate/config"
	"baton/teammate/model"
)

const (
	exitWait  = 100 * time.Millisecond // after a failure, to see whether the connection ends
	lastLines = 5                      // of an agent's output, in which it would say why it stopped
	maxQuoted = 400                    // bytes of an agent's output that an error quotes
)

// The kinds of error that the adapters of Claude Code and Codex name in an error's data.
var (
	limitKinds  = []string{"rate_limit", "billing_error", "account_on_hold", "usageLimitExceeded"}
	loginKinds  = []string{"authentication_failed", "oauth_org_not_allowed", "verification_required", "cloud_credential_error"}
	outageKinds = []string{"overloaded", "server_error"}
)

// Most agents report these only in text. The patterns are whole phrases, since a task may be about rate limits.
var (
	limitPattern = phrases(
		`(hit|reached|exceeded|exhausted) your [\w -]{0,30}(limit|quota|capacity)`,
		`(usage|session|weekly|daily|monthly|spend|-hour) limit (has been |was |is )?(reached|exceeded)`,
		`usage_limit_reached|insufficient_quota|resource_exhausted|rate_limit_(error|exceeded)|RateLimitError`,
		`(quota|rate limit) (has been |was |is )?(exceeded|exhausted|reached)`,
		`credit balance is too low|insufficient (balance|credits)|out of (extra usage|credits)`,
		`(429|error):? too many requests`,
	)
	loginPattern = phrases(`^(error: )?not logged in|please run /login|(invalid|incorrect) (x-)?api[ _-]key|api key not valid`)
)

func phrases(all ...string) func() *regexp.Regexp {
	return schema.Pattern("(?i)" + strings.Join(all, "|"))
}

func usageLimit(said string) error {
	return schema.InfrastructureFault("run again when the limit has been lifted or raised, or use another agent",
		"the agent has reached a usage limit: %s", schema.Line(said, maxQuoted))
}

func noLogin(said string) error {
	return schema.InfrastructureFault("run it once by hand to log in, or export its key",
		"the agent is not logged in: %s", schema.Line(said, maxQuoted))
}

// ClassifyExit returns a refusal that pauses the run, if the last lines of a failed agent's
// output report a usage limit or a missing login. Otherwise it returns nil.
func ClassifyExit(output string) error {
	lines := strings.FieldsFunc(output, func(r rune) bool { return r == '\n' })
	for _, line := range slices.Backward(lines[max(0, len(lines)-lastLines):]) {
		switch {
		case limitPattern().MatchString(line) && !strings.Contains(strings.ToLower(line), "disk quota"):
			return usageLimit(line)
		case loginPattern().MatchString(line):
			return noLogin(line)
		}
	}
	return nil
}

func wantsLogin(err error) bool {
	r, ok := errors.AsType[*acp.RequestError](err)
	return ok && r.Code == acp.NewAuthRequired(nil).Code
}

// providerFault returns the usage limit, missing login or outage that an agent's error reports, or nil.
func providerFault(r *acp.RequestError) error {
	var data struct {
		ErrorKind, Message, Details string
		CodexErrorInfo              any
	}
	_ = json.Unmarshal(r.Data, &data) // data of another shape names no kind
	kind := cmp.Or(data.ErrorKind, fmt.Sprint(data.CodexErrorInfo))
	said := cmp.Or(data.Message, data.Details, r.Message)
	switch {
	case r.Code == http.StatusTooManyRequests || slices.Contains(limitKinds, kind):
		return usageLimit(said)
	case slices.Contains(outageKinds, kind):
		return fmt.Errorf("%w: %s", model.ErrOutage, schema.Line(said, maxQuoted))
	}
	if err := ClassifyExit(schema.Line(said, len(said))); err != nil {
		return err
	}
	if wantsLogin(r) || slices.Contains(loginKinds, kind) {
		return noLogin(said)
	}
	return nil
}

// explain says why a call to the agent failed, if it did.
func (s *Session) explain(err error) error {
	if err == nil || schema.HasRemedy(err) {
		return err
	}
	if limit := s.overLimit(); limit != nil {
		return limit
	}
	if r, ok := errors.AsType[*acp.RequestError](err); ok {
		if fault := providerFault(r); fault != nil {
			return fault
		}
	}
	select {
	case <-s.conn.Done():
		return fmt.Errorf("the agent died, flooded its output or does not speak ACP: %w", err)
	case <-time.After(exitWait):
		return fmt.Errorf("the agent failed: %w", err)
	}
}

// LimitError says that an agent was stopped at one of the team's limits.
type LimitError struct {
	Limit config.Limit
	Fact  string
}

func (e LimitError) Error() string { return e.Fact + " (" + string(e.Limit) + ")" }
