package web

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"golang.org/x/net/html"
)

const braveURL = "https://api.search.brave.com/res/v1/web/search"

// SearXNG searches through the instance at address. The user chose it, so it
// may be a private one.
func SearXNG(address string) Searcher {
	endpoint := strings.TrimSuffix(strings.TrimRight(address, "/"), "/search") + "/search"
	return func(ctx context.Context, query string) ([]Hit, error) {
		var answer struct {
			Results []struct{ Title, URL, Content string }
		}
		const advice = "the SearXNG instance must list json under search.formats in its settings.yml"
		err := ask(ctx, endpoint, url.Values{"q": {query}, "format": {"json"}}, nil, advice, &answer)
		var hits []Hit
		for _, result := range answer.Results {
			hits = append(hits, Hit{result.Title, result.URL, result.Content})
		}
		return hits, err
	}
}

// Brave searches through the Brave Search API, at endpoint unless that is "".
func Brave(endpoint, apiKey string) Searcher {
	return func(ctx context.Context, query string) ([]Hit, error) {
		var answer struct {
			Web struct {
				Results []struct{ Title, URL, Description string }
			}
		}
		const advice = "the variable named by web.search.apiKeyEnv must hold a Brave Search API key with quota left"
		parameters := url.Values{"q": {query}, "count": {strconv.Itoa(maxHits)}, "text_decorations": {"false"}}
		err := ask(ctx, cmp.Or(endpoint, braveURL), parameters, http.Header{"X-Subscription-Token": {apiKey}}, advice, &answer)
		var hits []Hit
		for _, result := range answer.Web.Results {
			hits = append(hits, Hit{html.UnescapeString(result.Title), result.URL, html.UnescapeString(result.Description)})
		}
		return hits, err
	}
}

var errRateLimit = errors.New("the search service's rate limit or quota is reached")

// ask decodes a service's JSON answer. It waits out a limit of one request a
// second, which a call's own queries can exceed.
func ask(ctx context.Context, endpoint string, parameters url.Values, header http.Header, advice string, answer any) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, endpoint+"?"+parameters.Encode(), nil)
	if err != nil {
		return err
	}
	request.Header = http.Header{"Accept": {"application/json"}, "User-Agent": {userAgent}}
	maps.Copy(request.Header, header)
	for attempt := 1; ; attempt++ {
		if err := askOnce(request, advice, answer); !errors.Is(err, errRateLimit) || attempt == maxQueries {
			return err
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(time.Second):
		}
	}
}

func askOnce(request *http.Request, advice string, answer any) error {
	// A redirect would carry the key to another host.
	client := http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	response, err := client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	switch status := response.StatusCode; {
	case status == http.StatusTooManyRequests:
		return errRateLimit
	case status >= http.StatusInternalServerError:
		return fmt.Errorf("the search service answered HTTP %s", response.Status)
	case status != http.StatusOK:
		return fmt.Errorf("HTTP %s; web.search.url must be right, and %s", response.Status, advice)
	}
	if err := json.NewDecoder(io.LimitReader(response.Body, maxBody)).Decode(answer); err != nil {
		return fmt.Errorf("the search service's answer is not the JSON expected; check web.search.url: %w", err)
	}
	return nil
}
