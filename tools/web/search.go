package web

import (
	"context"
	_ "embed"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/orbit/orbit/internal/text"
	"github.com/orbit/orbit/tools"
)

const (
	maxQueries = 4
	maxHits    = 8 // for each query
)

//go:embed search.md
var searchDescription string

// A Hit is one search result, in plain text.
type Hit struct{ Title, URL, Snippet string }

// A Searcher answers one query, best hit first. It may be called concurrently.
type Searcher func(ctx context.Context, query string) ([]Hit, error)

type searchArgs struct {
	Queries []string `json:"queries"`
}

func (s Searcher) tool() tools.Tool {
	return tools.Define(tools.Tool{Name: "web_search", Description: searchDescription, Capability: tools.CapabilityWeb}, s.searchAll)
}

func (s Searcher) searchAll(ctx context.Context, args searchArgs) (tools.Result, error) {
	queries := slices.DeleteFunc(args.Queries, func(query string) bool { return strings.TrimSpace(query) == "" })
	if len(queries) == 0 || len(queries) > maxQueries {
		return tools.Result{}, fmt.Errorf(`"queries" must hold 1 to %d queries`, maxQueries)
	}
	limited, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	hits, failures := make([][]Hit, len(queries)), make([]error, len(queries))
	var searches sync.WaitGroup
	for i, query := range queries {
		searches.Go(func() { hits[i], failures[i] = s(limited, query) })
	}
	searches.Wait()

	var out strings.Builder
	for i, query := range queries {
		fmt.Fprintf(&out, "## %s\n", text.Line(query, 200))
		if failures[i] != nil {
			fmt.Fprintf(&out, "The search failed: %s\n", text.Line(cause(failures[i]).Error(), 500))
		} else if len(hits[i]) == 0 {
			out.WriteString("No results.\n")
		}
		for _, hit := range hits[i][:min(len(hits[i]), maxHits)] {
			fmt.Fprintf(&out, "- %s\n  %s\n  %s\n", text.Line(hit.Title, 150), text.Line(hit.URL, 500), text.Line(hit.Snippet, 300))
		}
	}
	return tools.Result{Text: strings.TrimSpace(out.String()), IsError: !slices.Contains(failures, nil)}, ctx.Err()
}
