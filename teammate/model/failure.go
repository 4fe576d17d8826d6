package model

// This file sorts failures. Providers share no codes, so it is the one place that reads their words.

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"baton/schema"
)

const maxErrorShown = 600

var errUnfinished = errors.New("the reply ended before it was done")

// failure is a backend's error, sorted by what to do about it.
type failure struct {
	error
	kind   error         // one of this package's errors
	words  words         // all that the server said
	status int           // of the server's answer, or 0
	final  bool          // asking this host again would not help
	after  time.Duration // how long the server asks to be left alone
	setup  bool          // it lies in the settings, whatever its kind
}

// words is a server's complaint, in lower case.
type words string

func (w words) mention(phrases ...string) bool {
	return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(string(w), phrase) })
}

// What servers say, by what they mean.
var (
	saysQuota = []string{
		"insufficient_quota", "credit balance is too low", "usage limit", "enforced_spend_limit_reached", "billing_error",
		"billing_hard_limit", "insufficient balance", "key limit exceeded", "perday", "per-day", "limit: 0,",
	}
	saysOverflow = []string{
		"context_length", "context length", "context window", "context size", "context_size", "context limit",
		"prompt is too long", "input is too long", "input token count", "maximum prompt length", "request too large",
	}
	saysBadKey  = []string{"api key not valid", "api_key_invalid", "api key expired", "valid api key", "incorrect api key"}
	saysRefused = []string{"content_filter", "content_policy", "content filtering", "invalid_prompt", "was flagged", "content exists risk"}
	saysGarbled = []string{"tool_use_failed", "error parsing tool", "failed to parse tool", "malformed_function_call"}
)

// asFailure takes an error that no backend has sorted for an outage.
func asFailure(err error) failure {
	if f, ok := errors.AsType[failure](err); ok {
		return f
	}
	return failure{error: err, kind: ErrOutage}
}

// declined is the failure of a reply that the model, or its provider's filter, would not give.
func declined(why string) failure {
	return failure{error: errors.New(schema.Line(why, maxErrorShown)), kind: ErrRefused, final: true}
}

// classify sorts a server's complaint. An error in mid-stream has no header, and the status 200.
func classify(status int, header http.Header, body []byte) failure {
	c := readComplaint(body)
	said := words(strings.ToLower(string(body)))
	if status == http.StatusOK {
		status = c.status(said)
	}
	f := failure{words: said, status: status, after: retryAfter(header, said), kind: kindOf(status, said)}
	f.error = fmt.Errorf("%d: %s", status, schema.Line(cmp.Or(c.text(), string(body), http.StatusText(status)), maxErrorShown))
	if status == http.StatusPaymentRequired && f.after > 0 { // other requests hold the credit for now
		f.kind = ErrRateLimit
	}
	redirected := status < http.StatusBadRequest
	f.setup = redirected
	mayPass := errors.Is(f.kind, ErrOutage) || errors.Is(f.kind, ErrGarbled)
	f.final = !mayPass || header.Get("X-Should-Retry") == "false"
	if errors.Is(f.kind, ErrBadRequest) && header.Get("X-Should-Retry") == "true" {
		return failure{error: f.error, kind: ErrOutage, status: status, after: f.after}
	}
	return f
}

func kindOf(status int, said words) error {
	switch {
	case said.mention(saysQuota...), status == http.StatusPaymentRequired:
		return ErrQuota
	case said.mention(saysOverflow...), status == http.StatusBadRequest && said.mention("context"):
		return ErrOverflow
	case said.mention(saysBadKey...):
		return ErrCredentials
	case said.mention(saysRefused...):
		return ErrRefused
	case said.mention(saysGarbled...), status == http.StatusInternalServerError && blamesOutput(said):
		return ErrGarbled
	}
	return kindOfStatus(status)
}

// blamesOutput reports whether a server that has failed blames what the model wrote.
func blamesOutput(said words) bool { return said.mention("pars", "tool", "repeat", "syntax") }

func kindOfStatus(status int) error {
	switch status {
	case http.StatusUnauthorized, http.StatusForbidden:
		return ErrCredentials
	case http.StatusNotFound, http.StatusMethodNotAllowed:
		return ErrNoModel
	case http.StatusRequestEntityTooLarge:
		return ErrOverflow
	case http.StatusTooManyRequests:
		return ErrRateLimit
	case http.StatusRequestTimeout, http.StatusConflict:
		return ErrOutage
	}
	if status >= http.StatusInternalServerError {
		return ErrOutage
	}
	return ErrBadRequest
}

// A complaint is the object that tells of an error.
type complaint struct {
	Message  string
	Code     any                  // a word, or a status
	Metadata struct{ Raw string } // what a gateway was told in its turn
}

// readComplaint finds the complaint in a body: by itself, under "error", or as Gemini sends it, in a list.
func readComplaint(body []byte) (c complaint) {
	body = bytes.Trim(body, "[] \r\n")
	var outer struct{ Error json.RawMessage }
	if json.Unmarshal(body, &outer) == nil && outer.Error != nil {
		body = outer.Error
	}
	if json.Unmarshal(body, &c.Message) != nil {
		_ = json.Unmarshal(body, &c) // of any other body, the whole is shown
	}
	return c
}

func (c complaint) text() string { return strings.TrimSpace(c.Message + " " + c.Metadata.Raw) }

// status returns what the server would have answered, had its reply not begun.
func (c complaint) status(said words) int {
	code, _ := strconv.Atoi(fmt.Sprint(c.Code))
	switch {
	case http.StatusText(code) != "" && code >= http.StatusBadRequest:
		return code
	case said.mention("rate_limit"):
		return http.StatusTooManyRequests
	case said.mention("authentication_error", "permission_error"):
		return http.StatusUnauthorized
	case said.mention("invalid_request_error"):
		return http.StatusBadRequest
	}
	return http.StatusInternalServerError
}

// retryAfter returns how long a server asks to be left alone, or 0.
func retryAfter(header http.Header, said words) time.Duration {
	value := header.Get("Retry-After")
	if when, err := http.ParseTime(value); err == nil {
		return time.Until(when)
	}
	inBody := regexp.MustCompile(`(?:"retrydelay": *"|(?:retry|try again) in )([\d.hms]*s)\b`).FindStringSubmatch(string(said))
	candidates := []string{header.Get("Retry-After-Ms") + "ms", value + "s"}
	if inBody != nil {
		candidates = append(candidates, inBody[1])
	}
	for _, text := range candidates {
		if wait, err := time.ParseDuration(text); err == nil {
			return wait
		}
	}
	return 0
}

// explain returns the error for a failure that stands. One that only the person can mend pauses the run, with the remedy.
func (c *Client) explain(h *host, f failure) error {
	fact := c.Redact(schema.Mask(h.URL) + ": " + f.Error())
	var remedy string
	switch {
	case errors.Is(f.kind, ErrQuota):
		remedy = "add credit or raise the limit with the provider, wait for the limit to reset, or choose another model"
	case errors.Is(f.kind, ErrCredentials) && h.KeyEnv == "":
		remedy = "name the variable that holds its key, with key_env in hosts"
	case errors.Is(f.kind, ErrCredentials):
		remedy = "put a key that may use " + c.Name + " in $" + h.KeyEnv + ", and start baton again"
	case errors.Is(f.kind, ErrNoModel), f.setup:
		remedy = "check the name " + c.Name + ", its settings, and " + h.named
	default:
		return fmt.Errorf("%w: %s", f.kind, fact)
	}
	return pausing{refusal: schema.Refuse(schema.CodePaused, remedy, "%v: %s", f.kind, fact), kind: f.kind}
}
