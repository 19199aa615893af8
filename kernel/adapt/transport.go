package adapt

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	"github.com/orbit/orbit/kernel/adapt/internal/child"
)

// spawn starts an adapter's program.
func (c *Config) spawn(argv []string, env []string) (*child.Process, error) {
	path, err := c.FindProgram(argv[0])
	if err != nil {
		return nil, err
	}
	return child.Start(child.Command{Path: path, Args: argv[1:], Dir: c.Dir, Env: env, MaxLine: maxMessage})
}

// httpClient bounds responses, and sends the headers, which often hold
// credentials, to the origin of home alone.
func httpClient(home string, headers map[string]string) *http.Client {
	return &http.Client{
		Transport: headerTransport{origin(home), headers},
		CheckRedirect: func(next *http.Request, earlier []*http.Request) error {
			if to := origin(next.URL.String()); to != origin(earlier[0].URL.String()) {
				return fmt.Errorf("the server redirects to another origin, %s; configure that address if you trust it", to)
			}
			if len(earlier) >= 10 {
				return errors.New("the server redirects in a loop")
			}
			return nil
		},
	}
}

type headerTransport struct {
	origin  string
	headers map[string]string
}

func (t headerTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	if origin(request.URL.String()) == t.origin {
		request = request.Clone(request.Context())
		for name, value := range t.headers {
			request.Header.Set(name, value)
		}
	}
	response, err := http.DefaultTransport.RoundTrip(request)
	if err == nil {
		response.Body = http.MaxBytesReader(nil, response.Body, maxMessage)
	}
	return response, err
}

// blame prefers the reason that a context ended to the error that followed from it.
func blame(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}
