package web

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"net/url"
	"strings"
	"time"
	"unicode/utf8"

	"golang.org/x/net/html/charset"

	"github.com/orbit/orbit/internal/text"
	"github.com/orbit/orbit/tools"
	"github.com/orbit/orbit/tools/internal/search"
)

const (
	pageSize      = 30_000
	errorPageSize = 2000
	maxRedirects  = 10
)

//go:embed fetch.md
var fetchDescription string

type fetchArgs struct {
	URL    string `json:"url"`
	Offset int    `json:"offset,omitempty"`
}

type fetcher struct {
	client  *http.Client
	timeout time.Duration
}

func newFetcher(transport http.RoundTripper) fetcher {
	return fetcher{timeout: requestTimeout, client: &http.Client{Transport: transport, CheckRedirect: func(next *http.Request, via []*http.Request) error {
		if len(via) > maxRedirects {
			return errors.New("too many redirects")
		}
		return checkScheme(next.URL)
	}}}
}

func (f fetcher) tool() tools.Tool {
	return tools.Define(tools.Tool{Name: "web_fetch", Description: fetchDescription, Capability: tools.CapabilityWeb}, f.fetch)
}

func checkScheme(address *url.URL) error {
	if address.Scheme != "http" && address.Scheme != "https" || address.Hostname() == "" {
		return errors.New("only addresses that start with http:// or https:// are fetched")
	}
	return nil
}

func (f fetcher) fetch(ctx context.Context, args fetchArgs) (tools.Result, error) {
	ctx, cancel := context.WithTimeout(ctx, f.timeout)
	defer cancel()
	result, err := f.get(ctx, strings.TrimSpace(args.URL), args.Offset)
	if err != nil {
		return result, fmt.Errorf("%s: %w", text.Line(args.URL, 200), cause(err))
	}
	return result, nil
}

func (f fetcher) get(ctx context.Context, address string, offset int) (tools.Result, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err == nil {
		err = checkScheme(request.URL)
	}
	if err != nil {
		return tools.Result{}, err
	}
	request.Header.Set("User-Agent", userAgent)
	request.Header.Set("Accept", "text/markdown, text/html;q=0.9, */*;q=0.8")
	response, err := f.client.Do(request)
	if err != nil {
		return tools.Result{}, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(io.LimitReader(response.Body, maxBody+1))
	if err != nil {
		return tools.Result{}, err
	}

	final := response.Request.URL
	content, err := render(ctx, body, response.Header.Get("Content-Type"), final)
	if response.StatusCode >= http.StatusBadRequest {
		return tools.Result{}, fmt.Errorf("HTTP %s\n%s", response.Status, text.Head(content, errorPageSize))
	}
	if err != nil {
		return tools.Result{}, err
	}
	if len(body) > maxBody {
		content += fmt.Sprintf("\n[Only the first %d MiB were downloaded.]", maxBody>>20)
	}
	if content, err = page(content, offset); err != nil {
		return tools.Result{}, err
	}
	if final.String() != request.URL.String() {
		final.RawQuery = "" // often a signature that changes with each call
		content = fmt.Sprintf("[Redirected to %s]\n%s", text.Line(final.Redacted(), 500), content)
	}
	return tools.Result{Text: content}, nil
}

// render turns a body into Markdown or plain text.
func render(ctx context.Context, body []byte, contentType string, address *url.URL) (string, error) {
	kind, _, _ := mime.ParseMediaType(cmp.Or(contentType, http.DetectContentType(body)))
	// Without a label the library judges by the first kilobyte, which is often
	// plain ASCII, and then assumes Windows-1252.
	encoding, _, certain := charset.DetermineEncoding(body, contentType)
	if certain || !utf8.Valid(body) {
		body, _ = encoding.NewDecoder().Bytes(body) // bad input is replaced, not refused
	}
	if search.IsBinary(body) || kind == "application/pdf" {
		return "", fmt.Errorf("the content is %s, not text; a shell command can download it", kind)
	}
	content := text.Decode(body)
	if kind == "text/html" || kind == "application/xhtml+xml" {
		return markdown(ctx, content, address)
	}
	return content, nil
}

// page returns the part of content that starts at offset, cut between lines or
// words where it can be.
func page(content string, offset int) (string, error) {
	if strings.TrimSpace(content) == "" {
		return "(the page has no text; it may need JavaScript, and so a browser)", nil
	}
	if offset >= len(content) {
		return "", fmt.Errorf("offset %d is past the end, which is at %d", offset, len(content))
	}
	rest := strings.ToValidUTF8(content[offset:], "")
	if len(rest) <= pageSize {
		return rest, nil
	}
	end := pageSize
	for !utf8.RuneStart(rest[end]) {
		end--
	}
	for _, separator := range []string{"\n", " "} {
		if at := strings.LastIndex(rest[:end], separator); at > pageSize/2 {
			end = at + 1
			break
		}
	}
	return fmt.Sprintf("%s\n[%d more bytes; continue with offset=%d.]", rest[:end], len(rest)-end, len(content)-len(rest)+end), nil
}
