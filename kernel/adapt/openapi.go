package adapt

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"mime"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/orbit/orbit/internal/text"
	"github.com/orbit/orbit/kernel"
	"github.com/orbit/orbit/kernel/adapt/internal/openapi"
)

type openAPIPeer struct {
	client     *http.Client
	base       *url.URL
	operations map[string]*openapi.Operation
	life       context.Context
	end        context.CancelFunc
}

func startOpenAPI(ctx context.Context, config *Config, spec Spec) (peer, catalog, error) {
	ctx, cancel := config.starting(ctx)
	defer cancel()
	data, err := readDocument(ctx, config.Dir, spec)
	if err != nil {
		return nil, catalog{}, fmt.Errorf("reading %s: %w", spec.Spec, blame(ctx, err))
	}
	document, err := openapi.Parse(text.Decode(data), slices.Collect(maps.Keys(spec.Headers)))
	if err != nil {
		return nil, catalog{}, fmt.Errorf("%s: %w", spec.Spec, err)
	}
	base, err := baseURL(spec, document.Server)
	if err != nil {
		return nil, catalog{}, err
	}
	p := &openAPIPeer{client: httpClient(base.String(), spec.Headers), base: base, operations: map[string]*openapi.Operation{}}
	p.life, p.end = context.WithCancel(context.Background())
	c := catalog{warnings: document.Skipped}
	for _, op := range document.Operations {
		p.operations[op.Name] = op
		c.offers = append(c.offers, offer{op.Name, op.Description, op.Schema, op.ReadOnly()})
	}
	return p, c, nil
}

func readDocument(ctx context.Context, dir string, spec Spec) ([]byte, error) {
	if origin(spec.Spec) == "" {
		path := spec.Spec
		if !filepath.IsAbs(path) {
			path = filepath.Join(dir, path)
		}
		file, err := os.Open(path)
		if err != nil {
			return nil, err
		}
		defer file.Close()
		data, err := io.ReadAll(io.LimitReader(file, maxMessage+1))
		if len(data) > maxMessage {
			return nil, fmt.Errorf("it is over %d MiB", maxMessage>>20)
		}
		return data, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, spec.Spec, nil)
	if err != nil {
		return nil, err
	}
	response, err := httpClient(cmp.Or(spec.BaseURL, spec.Spec), spec.Headers).Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("HTTP %s", response.Status)
	}
	return io.ReadAll(response.Body)
}

// baseURL chooses the server. A fetched document may not choose another origin
// than its own, since that would decide where credentials and requests go.
func baseURL(spec Spec, server string) (*url.URL, error) {
	if spec.BaseURL != "" {
		return url.Parse(spec.BaseURL)
	}
	base, err := url.Parse(server)
	if home := origin(spec.Spec); err == nil && home != "" {
		location, _ := url.Parse(spec.Spec) // origin has parsed it
		if base = location.ResolveReference(base); origin(base.String()) != home {
			return nil, fmt.Errorf("the document names a server on another origin, %s; set baseURL to it if you trust it", base)
		}
	}
	if err != nil || origin(base.String()) == "" {
		return nil, errors.New("the document names no absolute server URL; set baseURL")
	}
	return base, nil
}

func (p *openAPIPeer) call(ctx context.Context, tool string, args json.RawMessage) (Result, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(p.life, cancel)()
	request, err := p.operations[tool].Request(ctx, p.base, args)
	if err != nil {
		return Result{}, kernel.Errorf(kernel.CodeBadArguments, "%s: %v", tool, err)
	}
	response, err := p.client.Do(request)
	if err != nil {
		return Result{}, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(io.LimitReader(response.Body, maxResult+1))
	if err != nil {
		return Result{}, err
	}
	if response.StatusCode/100 != 2 {
		return Result{}, toolFailed(strings.TrimSpace("HTTP " + response.Status + "\n" + text.Decode(body)))
	}
	if len(body) > maxResult {
		return Result{}, tooLarge()
	}
	return httpResult(response, body), nil
}

func httpResult(response *http.Response, body []byte) Result {
	var result Result
	mediaType, _, _ := mime.ParseMediaType(response.Header.Get("Content-Type"))
	switch {
	case len(body) == 0:
		result.Text = "HTTP " + response.Status
	case result.addImage(mediaType, body):
		result.Text = "[image]"
	case slices.Contains(body, 0):
		result.Text = fmt.Sprintf("[%d bytes of binary data]", len(body))
	default:
		result.Text = text.Decode(body)
		if value := json.RawMessage(result.Text); strings.HasSuffix(mediaType, "json") && json.Valid(value) {
			result.Value = value
		}
	}
	return result
}

func (*openAPIPeer) alive() bool { return true }
func (p *openAPIPeer) close()    { p.end() }
