package llm

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"sync"
	"time"

	openai "github.com/sashabaranov/go-openai"
	"golang.org/x/net/http/httpguts"
)

const (
	// keepAliveFactor is how many idle timeouts a queued request may spend
	// receiving keep-alives and nothing else.
	keepAliveFactor = 3
	// drainTimeout is how long a finished response may take to end, which
	// it must for its connection to be used again.
	drainTimeout  = 50 * time.Millisecond
	maxErrorBytes = 64 << 10
)

// httpClient is shared, so that all routes to one host use one pool. It has no
// overall timeout, since a reply may rightly stream for an hour.
var httpClient = sync.OnceValue(func() *http.Client {
	return &http.Client{
		CheckRedirect: sameOriginOnly,
		Transport: &http.Transport{
			Proxy:               http.ProxyFromEnvironment,
			DialContext:         (&net.Dialer{Timeout: 30 * time.Second}).DialContext,
			TLSHandshakeTimeout: 30 * time.Second,
			IdleConnTimeout:     90 * time.Second,
			MaxIdleConnsPerHost: 16,
			ForceAttemptHTTP2:   true,
			// Pings find a connection that died while the machine slept.
			HTTP2: &http.HTTP2Config{SendPingTimeout: 30 * time.Second},
		},
	}
})

// sameOriginOnly keeps the key and the conversation on the configured server.
func sameOriginOnly(next *http.Request, via []*http.Request) error {
	first := via[0].URL
	if next.URL.Scheme != first.Scheme || next.URL.Host != first.Host || next.Method != http.MethodPost || len(via) > 3 {
		return http.ErrUseLastResponse
	}
	return nil
}

func checkHeaders(e Endpoint) error {
	if !httpguts.ValidHeaderFieldValue(e.APIKey) {
		return errors.New("the API key holds a line break or another control character; copy it again")
	}
	for name, value := range e.Headers {
		if !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(value) {
			return fmt.Errorf("the header %q holds a character that HTTP does not allow", name)
		}
	}
	return nil
}

// stream sends body and adds each chunk of the answer to d.
func (c *Client) stream(ctx context.Context, body net.Buffers, d *draft) (err error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	timeout := func(limit time.Duration, what string) *time.Timer {
		return time.AfterFunc(limit, func() {
			cancel(&Fault{Kind: FaultTimeout, Message: fmt.Sprintf("%s sent %s for %v", shown(c.url), what, limit)})
		})
	}
	idle := c.endpoint.IdleTimeout
	silence, stall := timeout(idle, "nothing"), timeout(keepAliveFactor*idle, "only keep-alives")
	defer silence.Stop()
	defer stall.Stop()
	defer func() {
		if err != nil && ctx.Err() != nil {
			err = context.Cause(ctx)
		}
	}()

	call := &exchange{client: c, body: body, onBytes: func() { silence.Reset(idle) }}
	config := openai.DefaultConfig(c.endpoint.APIKey)
	config.HTTPClient = call
	// The request is a stub: exchange supplies the address and the body.
	chunks, err := openai.NewClientWithConfig(config).CreateChatCompletionStream(ctx, openai.ChatCompletionRequest{})
	if err != nil {
		return err
	}
	defer func() { _ = chunks.Close() }()
	if err := d.read(chunks, func() { stall.Reset(keepAliveFactor * idle) }); err != nil {
		return err
	}
	silence.Reset(drainTimeout)
	_, _ = io.CopyN(io.Discard, call.response, maxErrorBytes) // a failure costs only the connection
	return nil
}

// An exchange is one request, placed between go-openai and the network.
type exchange struct {
	client   *Client
	body     net.Buffers
	onBytes  func()
	response io.ReadCloser
}

// Do implements openai.HTTPDoer.
func (x *exchange) Do(req *http.Request) (*http.Response, error) {
	req.URL, req.Host = x.client.url, ""
	req.Header.Set("User-Agent", "orbit")
	for name, value := range x.client.endpoint.Headers {
		req.Header.Set(name, value)
	}
	req.Body, req.ContentLength = x.openBody(), 0
	req.GetBody = func() (io.ReadCloser, error) { return x.openBody(), nil }
	for _, piece := range x.body {
		req.ContentLength += int64(len(piece))
	}

	resp, err := httpClient().Do(req)
	if err != nil {
		return nil, err
	}
	if resp.StatusCode >= http.StatusMultipleChoices {
		defer func() { _ = resp.Body.Close() }()
		return nil, x.client.refusal(resp)
	}
	x.response = resp.Body
	// The transport has its own hold on the body, so this one can be swapped.
	filtered := *resp
	filtered.Body = struct {
		io.Reader
		io.Closer
	}{newEventFilter(x), resp.Body}
	return &filtered, nil
}

func (x *exchange) openBody() io.ReadCloser {
	pieces := slices.Clone(x.body) // reading consumes the list
	return io.NopCloser(&pieces)
}

// Read reads the response and reports each sign of life.
func (x *exchange) Read(p []byte) (int, error) {
	n, err := x.response.Read(p)
	x.onBytes()
	return n, err
}

func (c *Client) refusal(resp *http.Response) *Fault {
	// The status alone is enough to classify, should the body break off.
	body, _ := io.ReadAll(io.LimitReader(resp.Body, maxErrorBytes))
	fault := Classify(resp.StatusCode, body)
	if wait := retryAfter(resp.Header); wait > 0 && fault.Passing() {
		fault.RetryAfter = wait
	}
	if target, err := resp.Location(); err == nil && resp.StatusCode < http.StatusBadRequest {
		fault.Message = fmt.Sprintf("the server redirects to %s, which is not followed; if you trust it, make it the baseURL", shown(target))
	}
	if fault.Kind == FaultNotFound || isWebPage(body) {
		fault.Message += c.addressHint()
	}
	return fault
}
