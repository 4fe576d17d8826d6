// Package web fetches pages as text, and searches, for roles that may. It
// checks each address at the moment of connecting, so neither a redirect nor a
// name can lead to this machine or its network.
package web

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/k3a/html2text"
)

const (
	maxBytes   = 2 << 20 // of a page
	maxResults = 8       // of a search
	timeout    = 30 * time.Second
)

// get returns the start of a page, up to maxBytes, and its Content-Type.
func get(ctx context.Context, client *http.Client, address string) (body []byte, contentType string, err error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, "", err
	}
	req.Header.Set("User-Agent", "baton")
	res, err := client.Do(req)
	if err != nil {
		return nil, "", err
	}
	defer res.Body.Close()
	if res.StatusCode != http.StatusOK {
		return nil, "", fmt.Errorf("%s answered %s", req.URL.Host, res.Status)
	}
	body, err = io.ReadAll(io.LimitReader(res.Body, maxBytes))
	return body, res.Header.Get("Content-Type"), err
}

// Fetch returns a page as text.
func Fetch(ctx context.Context, address string, allow []string) (string, error) {
	transport := &http.Transport{
		DisableKeepAlives: true,
		DialContext: func(ctx context.Context, network, target string) (net.Conn, error) {
			return dialGuarded(ctx, network, target, allow)
		},
	}
	body, contentType, err := get(ctx, &http.Client{Transport: transport}, address)
	if err != nil {
		return "", err
	}
	text, err := asText(body, contentType)
	if err != nil {
		return "", err
	}
	if len(body) == maxBytes {
		text += "\n[the page goes on past the limit of 2 MiB]"
	}
	return text, nil
}

// asText takes the markup out of HTML, keeps other text as it is, and refuses the rest.
func asText(body []byte, contentType string) (string, error) {
	text := strings.ToValidUTF8(string(body), "\ufffd")
	sniffed := http.DetectContentType(body)
	if strings.Contains(cmp.Or(contentType, sniffed), "html") {
		options := []html2text.Option{html2text.WithUnixLineBreaks(), html2text.WithLinksInnerText(), html2text.WithListSupport()}
		return html2text.HTML2TextWithOptions(text, options...), nil
	}
	if !strings.HasPrefix(sniffed, "text/") {
		return "", fmt.Errorf("it is %s, not text", sniffed)
	}
	return text, nil
}

// Search asks a SearXNG server, which the user chose, and lists what it found.
func Search(ctx context.Context, server, query string) (string, error) {
	results, err := askSearXNG(ctx, server, query)
	if err != nil {
		return "", fmt.Errorf("the search failed (SearXNG needs json among its formats): %w", err)
	}
	var text strings.Builder
	fmt.Fprintf(&text, "%d results\n", len(results))
	for _, r := range results[:min(len(results), maxResults)] {
		fmt.Fprintf(&text, "\n%s\n%s\n%s\n", r.Title, r.URL, r.Content)
	}
	return text.String(), nil
}

type result struct{ Title, URL, Content string }

func askSearXNG(ctx context.Context, server, query string) ([]result, error) {
	address := strings.TrimRight(server, "/") + "/search?format=json&q=" + url.QueryEscape(query)
	body, _, err := get(ctx, http.DefaultClient, address)
	if err != nil {
		return nil, err
	}
	var page struct{ Results []result }
	if err := json.Unmarshal(body, &page); err != nil {
		return nil, fmt.Errorf("decoding the results: %w", err)
	}
	return page.Results, nil
}
