package webhook

// This file knows how GitHub and Slack sign and shape what they send.

import (
	"bytes"
	"cmp"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"baton/schema"
)

const (
	sourceSlack = "slack" // any other source is GitHub
	maxSkew     = 5 * time.Minute
	maxIDLength = 80
)

// signed reports whether a request carries the signature that the route's secret gives.
func signed(route Route, header http.Header, body []byte) bool {
	if route.Source == sourceSlack {
		return signedBySlack(route.Secret, header, body)
	}
	want := "sha256=" + sign(route.Secret, "", body)
	return hmac.Equal([]byte(header.Get("X-Hub-Signature-256")), []byte(want))
}

func signedBySlack(secret string, header http.Header, body []byte) bool {
	stamp := header.Get("X-Slack-Request-Timestamp")
	seconds, err := strconv.ParseInt(stamp, 10, 64)
	if err != nil || time.Since(time.Unix(seconds, 0)).Abs() > maxSkew {
		return false
	}
	want := "v0=" + sign(secret, "v0:"+stamp+":", body)
	return hmac.Equal([]byte(header.Get("X-Slack-Signature")), []byte(want))
}

// sign returns the HMAC of a preamble and a body, in hex.
func sign(secret, preamble string, body []byte) string {
	mac := hmac.New(sha256.New, []byte(secret))
	mac.Write([]byte(preamble))
	mac.Write(body)
	return hex.EncodeToString(mac.Sum(nil))
}

// delivery is a signed request, from either source.
type delivery struct {
	id           string
	kind, action string // such as issues, and opened
	payload      string

	handshake bool // the source only tests the address, and wants its challenge back
	challenge string
}

// envelope is what baton reads of either source's JSON.
type envelope struct {
	Type, Challenge, Action string
	EventID                 string `json:"event_id"`
	Event, Issue, Comment   post
	PullRequest             post `json:"pull_request"`
}

// post is something that somebody wrote.
type post struct {
	Type, Title, Body, Text string
	URL                     string `json:"html_url"`
}

func readDelivery(source string, header http.Header, body []byte) delivery {
	data := asJSON(body)
	var e envelope
	_ = json.Unmarshal(data, &e) // a payload of another shape is still passed on
	id := header.Get("X-GitHub-Delivery")
	kind := header.Get("X-GitHub-Event")
	if source == sourceSlack {
		id = e.EventID
		kind = e.Event.Type
	}
	return delivery{
		id:        schema.Line(cmp.Or(id, schema.Sum(body)), maxIDLength),
		kind:      kind,
		action:    e.Action,
		payload:   strings.TrimSpace(e.words() + withoutKeys(data)), // what people wrote goes first, since a long payload is cut
		handshake: e.Type == "url_verification" || kind == "ping",
		challenge: e.Challenge,
	}
}

// asJSON returns a body as JSON. GitHub by default, and Slack for a button, send the JSON in a form's
// field payload. A slash command is a plain form.
func asJSON(body []byte) []byte {
	form, err := url.ParseQuery(string(body))
	if json.Valid(body) || err != nil {
		return body
	}
	if form.Has("payload") {
		return []byte(form.Get("payload"))
	}
	fields := map[string]string{}
	for name := range form {
		fields[name] = form.Get(name)
	}
	data, _ := json.Marshal(fields) // strings always encode
	return data
}

// withoutKeys returns a payload without the fields that would let a reader of the task act as the app.
// A payload that is not JSON cannot be searched for those fields, and is left out.
func withoutKeys(data []byte) string {
	var payload any
	dec := json.NewDecoder(bytes.NewReader(data))
	dec.UseNumber()
	if dec.Decode(&payload) != nil {
		return ""
	}
	dropKeys(payload)
	var text strings.Builder
	enc := json.NewEncoder(&text)
	enc.SetEscapeHTML(false)
	_ = enc.Encode(payload) // it was decoded from JSON
	return text.String()
}

func dropKeys(value any) {
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			dropKeys(item)
		}
	case map[string]any:
		for name, field := range value {
			if strings.HasSuffix(name, "token") || name == "response_url" || name == "trigger_id" {
				delete(value, name)
			}
			dropKeys(field)
		}
	}
}

// words returns what people wrote.
func (e envelope) words() string {
	var text strings.Builder
	for _, p := range []post{e.Event, e.Issue, e.PullRequest, e.Comment} {
		text.WriteString(strings.TrimSpace(p.Title + "\n" + p.URL + "\n" + p.Body + p.Text))
		text.WriteString("\n")
	}
	return text.String()
}
