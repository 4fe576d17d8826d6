package webhook

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strconv"
	"strings"
	"testing"
	"time"
)

const secret = "hush"

// A receiver is a handler for both sources, and the payloads that it has passed on.
type receiver struct {
	http.Handler
	payloads []string
}

func newReceiver() *receiver {
	r := &receiver{}
	deliver := func(_ context.Context, _, payload string) error {
		r.payloads = append(r.payloads, payload)
		return nil
	}
	r.Handler = Handler([]Route{
		{Source: "github", Secret: secret, Event: "issues.opened", Deliver: deliver},
		{Source: "slack", Secret: secret, Deliver: deliver},
	})
	return r
}

// post signs a body as both sources do, and returns the status.
func (r *receiver) post(path, key, body string, age time.Duration) int {
	hash := func(text string) string {
		mac := hmac.New(sha256.New, []byte(key))
		mac.Write([]byte(text))
		return hex.EncodeToString(mac.Sum(nil))
	}
	stamp := strconv.FormatInt(time.Now().Add(-age).Unix(), 10)
	req := httptest.NewRequest(http.MethodPost, path, strings.NewReader(body))
	req.Header.Set("X-GitHub-Event", "issues")
	req.Header.Set("X-Hub-Signature-256", "sha256="+hash(body))
	req.Header.Set("X-Slack-Request-Timestamp", stamp)
	req.Header.Set("X-Slack-Signature", "v0="+hash("v0:"+stamp+":"+body))
	response := httptest.NewRecorder()
	r.ServeHTTP(response, req)
	return response.Code
}

func form(payload string) string { return url.Values{"payload": {payload}}.Encode() }

const opened = `{"action":"opened","issue":{"title":"Fees & fines"}}`

func TestOnlyASignedAndWantedDeliveryIsPassedOn(t *testing.T) {
	for name, c := range map[string]struct {
		path, key, body   string
		age               time.Duration
		status, delivered int
	}{
		"wanted":       {"/github", secret, opened, 0, http.StatusOK, 1},
		"other action": {"/github", secret, `{"action":"closed"}`, 0, http.StatusOK, 0},
		"wrong secret": {"/github", "other", opened, 0, http.StatusUnauthorized, 0},
		"no route":     {"/gitlab", secret, opened, 0, http.StatusNotFound, 0},
		"too large":    {"/github", secret, strings.Repeat(" ", maxBody) + opened, 0, http.StatusRequestEntityTooLarge, 0},
		"stale":        {"/slack", secret, "{}", time.Hour, http.StatusUnauthorized, 0},
		"handshake":    {"/slack", secret, `{"type":"url_verification"}`, 0, http.StatusOK, 0},
	} {
		r := newReceiver()
		if got := r.post(c.path, c.key, c.body, c.age); got != c.status || len(r.payloads) != c.delivered {
			t.Errorf("%s: got %d and %d deliveries, want %d and %d", name, got, len(r.payloads), c.status, c.delivered)
		}
	}
}

func TestOnlyWantedDeliveriesUseUpTheRate(t *testing.T) {
	r := newReceiver()
	for range perMinute {
		r.post("/github", secret, form(`{"action":"closed"}`), 0)
		r.post("/github", "other", opened, 0)
		r.post("/github", secret, form(opened), 0)
	}
	if got := r.post("/github", secret, opened, 0); got != http.StatusTooManyRequests || len(r.payloads) != perMinute {
		t.Fatalf("got %d after %d deliveries", got, len(r.payloads))
	}
	if !strings.HasPrefix(r.payloads[0], "Fees & fines") {
		t.Errorf("the payload does not start with what was written: %s", r.payloads[0])
	}
}

func TestSlacksTokensAreLeftOut(t *testing.T) {
	for _, body := range []string{
		`{"token":"sesame","event_id":"E1","event":{"text":"Hello","bot_access_token":"sesame"}}`,
		"token=sesame&command=%2Fask&text=Hello&response_url=sesame",
		form(`{"token":"sesame","actions":[{"value":"Hello"}],"response_url":"sesame"}`),
	} {
		r := newReceiver()
		r.post("/slack", secret, body, 0)
		if got := strings.Join(r.payloads, ""); !strings.Contains(got, "Hello") || strings.Contains(got, "sesame") {
			t.Errorf("%s became %q", body, got)
		}
	}
}
