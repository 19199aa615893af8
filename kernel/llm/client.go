package llm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"sync"
	"time"
)

const (
	defaultIdleTimeout = 5 * time.Minute
	// maxCorrections bounds the resends of one request to a server whose
	// refusals contradict each other.
	maxCorrections = 5
	// Below minOutputTokens a reply would only be cut off, so the caller had
	// better shorten the conversation.
	minOutputTokens = 1024
)

// A Client speaks to one Endpoint. It is safe for concurrent use, and meant to
// be kept: it remembers the encoding of each message and what each model's
// server has refused.
type Client struct {
	endpoint Endpoint
	url      *url.URL
	dialect  dialect
	invalid  error // why the Endpoint cannot be used
	encoder  encoder
	learned  sync.Map // model name to dialect
}

// New returns a Client for e. It does no I/O; an unusable Endpoint is reported
// by Complete.
func New(e Endpoint) *Client {
	e.IdleTimeout = cmp.Or(e.IdleTimeout, defaultIdleTimeout)
	e.APIKey = strings.TrimSpace(e.APIKey)
	address, urlErr := chatURL(e.BaseURL)
	d, dialectErr := dialectOf(e)
	if _, overridden := e.ExtraBody[d.maxTokensField]; overridden {
		e.MaxTokens = 0
	}
	return &Client{
		endpoint: e, url: address, dialect: d,
		invalid: errors.Join(urlErr, dialectErr, checkHeaders(e)),
		encoder: encoder{extra: e.ExtraBody},
	}
}

func chatURL(base string) (*url.URL, error) {
	address, err := url.Parse(strings.TrimSpace(base))
	if err != nil || address.Host == "" || (address.Scheme != "http" && address.Scheme != "https") {
		return nil, errors.New("the provider's baseURL must be an http or https address, such as https://example.com/v1")
	}
	const suffix = "/chat/completions"
	address.Path = strings.TrimSuffix(strings.TrimRight(address.Path, "/"), suffix) + suffix
	return address, nil
}

// Complete makes one attempt and never waits to try again; see Retrying. The
// same bytes are never sent twice, but a request that the server refuses for a
// reason that the Client can mend is mended and sent again at once.
func (c *Client) Complete(ctx context.Context, req Request) (Reply, error) {
	if c.invalid != nil {
		return Reply{}, &Fault{Kind: FaultBadRequest, Message: c.invalid.Error()}
	}
	shape := requestShape{c.dialect, c.endpoint.MaxTokens}
	if learned, ok := c.learned.Load(req.Model); ok {
		shape.dialect, _ = learned.(dialect)
	}
	for corrections := 0; ; corrections++ {
		reply, fault := c.attempt(ctx, req, shape)
		if fault == nil {
			if corrections > 0 {
				c.learned.Store(req.Model, shape.dialect)
			}
			return reply, nil
		}
		if err := ctx.Err(); err != nil {
			return Reply{}, err
		}
		next := shape.corrected(fault)
		if next == shape || corrections == maxCorrections {
			return Reply{}, c.withoutKey(fault)
		}
		shape = next
	}
}

// A requestShape is the part of a request that a refusal can change.
type requestShape struct {
	dialect     dialect
	outputLimit int
}

func (s requestShape) corrected(fault *Fault) requestShape {
	if fault.Kind == FaultBadRequest {
		s.dialect = s.dialect.corrected(fault.Message)
	}
	if fault.Kind == FaultContextOverflow {
		if room := roomForOutput(fault, s.outputLimit); room >= minOutputTokens {
			s.outputLimit = room
		}
	}
	return s
}

func (c *Client) attempt(ctx context.Context, req Request, shape requestShape) (Reply, *Fault) {
	body, err := c.encoder.body(req, shape.dialect, shape.outputLimit)
	if err != nil {
		return Reply{}, &Fault{Kind: FaultBadRequest, Message: "cannot build the request: " + err.Error()}
	}
	var d draft
	err = c.stream(ctx, body, &d)
	if errors.Is(err, errTooLong) {
		return Reply{Message: Message{Role: RoleAssistant}, Defect: DefectCutOff, Warning: err.Error()}, nil
	}
	if err != nil {
		return Reply{}, c.faultOf(err)
	}
	reply, fault := d.reply(len(req.Messages), shape.outputLimit)
	reply.Warning = shortfallWarning(req, reply.Usage)
	return reply, fault
}

func (c *Client) faultOf(err error) *Fault {
	if fault, ok := errors.AsType[*Fault](err); ok {
		return fault
	}
	if errors.Is(err, errWebPage) {
		return &Fault{Kind: FaultNotFound, Message: err.Error() + c.addressHint()}
	}
	kind := FaultNetwork
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		if wrapped.Timeout() {
			kind = FaultTimeout
		}
		err = wrapped.Err
	}
	return &Fault{Kind: kind, Message: fmt.Sprintf("POST %s: %v", shown(c.url), err)}
}

func (c *Client) addressHint() string {
	return fmt.Sprintf(" (tried POST %s; check the model's name and the provider's baseURL, which often ends in /v1)", shown(c.url))
}

// shown is an address without the parts that may hold a credential.
func shown(address *url.URL) string {
	return (&url.URL{Scheme: address.Scheme, Host: address.Host, Path: address.Path}).String()
}

// withoutKey removes the key, which some servers quote when they reject it.
// A placeholder such as "ollama" is too short to be a secret.
func (c *Client) withoutKey(fault *Fault) *Fault {
	if key := c.endpoint.APIKey; len(key) >= 8 {
		fault.Message = strings.ReplaceAll(fault.Message, key, "[REDACTED]")
	}
	return fault
}
