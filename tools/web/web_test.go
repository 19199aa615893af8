package web

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/orbit/orbit/tools"
)

func serve(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func serveContent(t *testing.T, contentType, body string) string {
	return serve(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", contentType)
		fmt.Fprint(w, body)
	})
}

// call returns what a model would be told.
func call(t *testing.T, tool tools.Tool, arguments any) string {
	raw, _ := json.Marshal(arguments)
	result, err := tool.Run(t.Context(), raw)
	if err != nil {
		return "Error: " + err.Error()
	}
	return result.Text
}

func fetch(t *testing.T, address string) string {
	return call(t, New(Config{AllowHosts: []string{"127.0.0.1"}})[0], fetchArgs{URL: address})
}

func expect(t *testing.T, got string, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if !strings.Contains(got, text) {
			t.Errorf("no %q in:\n%.1000s", text, got)
		}
	}
}

func TestAddressRules(t *testing.T) {
	g := newGate([]string{"10.1.0.0/16", "Wiki.corp", "192.168.0.7:8080", "[fd00::5]"})
	for address, allowed := range map[string]bool{
		"93.184.216.34": true, "2606:4700::1": true, "64:ff9b::5db8:d822": true, "10.1.2.3": true, "fd00::5": true,
		"127.0.0.1": false, "127.9.9.9": false, "::1": false, "0.0.0.0": false, "::": false, "10.2.0.1": false, "172.16.0.1": false,
		"192.168.0.7": false, "169.254.169.254": false, "100.100.100.200": false, "fe80::1%eth0": false, "fd00:ec2::254": false,
		"::ffff:127.0.0.1": false, "::127.0.0.1": false, "64:ff9b::a00:1": false, "2002:7f00:1::": false, "224.0.0.1": false, "255.255.255.255": false,
	} {
		if err := g.check("host.example", "80", netip.MustParseAddr(address)); (err == nil) != allowed {
			t.Errorf("%s: %v", address, err)
		}
	}
	private := netip.MustParseAddr("192.168.0.7")
	if err := errors.Join(g.check("wiki.corp.", "443", private), g.check("other", "8080", private)); err != nil {
		t.Error(err)
	}
}

func TestLoopbackIsRefusedUnlessAllowedRedirectsIncluded(t *testing.T) {
	var reached atomic.Bool
	private := serve(t, func(http.ResponseWriter, *http.Request) { reached.Store(true) })
	front := serve(t, func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, private, http.StatusFound) })
	expect(t, call(t, New(Config{})[0], fetchArgs{URL: private}), "web.allowHosts")
	expect(t, call(t, New(Config{})[0], fetchArgs{URL: strings.Replace(private, "127.0.0.1", "localhost", 1)}), "web.allowHosts")
	expect(t, call(t, New(Config{AllowHosts: []string{strings.TrimPrefix(front, "http://")}})[0], fetchArgs{URL: front}), "web.allowHosts")
	if reached.Load() {
		t.Error("the private server was reached")
	}
	expect(t, fetch(t, front), "Redirected to "+private)
}

func TestAProxyIsUsedButOpensNoPrivateHost(t *testing.T) {
	proxy, _ := url.Parse(serve(t, func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, "proxied ", r.URL) }))
	g := newGate([]string{"wiki"})
	g.proxy = http.ProxyURL(proxy)
	g.lookup = func(_ context.Context, _, host string) ([]netip.Addr, error) {
		if host == "inside.example" {
			return []netip.Addr{netip.MustParseAddr("10.0.0.1")}, nil
		}
		return nil, errors.New("no such host")
	}
	expect(t, call(t, newFetcher(g).tool(), fetchArgs{URL: "http://docs.example/a"}), "proxied http://docs.example/a")
	for host, allowed := range map[string]bool{"wiki": true, "inside.example": false, "10.0.0.1": false, "db": false, "db.internal": false, "0x7f.1": false} {
		if err := g.checkAhead(t.Context(), host, "80"); (err == nil) != allowed {
			t.Errorf("%s: %v", host, err)
		}
	}
}

func TestAPageBecomesMarkdown(t *testing.T) {
	site := serveContent(t, "text/html", `<h1>Title</h1><script>NOISE()</script><svg><text>NOISE</text></svg>
<p>Call <a href="../api?x=1">max_size</a> if a &lt; b.<img src="data:image/png;base64,NOISE"></p><pre><code>if a &lt; b {
	go()
}</code></pre><table><tr><th>Key<th>Default<tr><td colspan=999999999><b>a</b><td>1</table>`)
	got := fetch(t, site+"/docs/guide/")
	expect(t, got, "# Title", "[max_size]("+site+"/docs/api?x=1)", "```\nif a < b {\n\tgo()\n}", "| Key | Default |\n| **a** | 1 |")
	if strings.Contains(got, "NOISE") {
		t.Error(got)
	}
}

func TestAPageKeepsItsTitleBaseAndAngleBrackets(t *testing.T) {
	site := serveContent(t, "text/html", `<title>Vec - Docs</title><base href=/v2/><p>Vec&lt;T&gt; &amp;&amp; &amp;lt; <a href=map>next</a>`)
	if got, want := fetch(t, site+"/v1/vec"), "# Vec - Docs\n\nVec<T> && &lt; [next]("+site+"/v2/map)"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestCharsetsAndKinds(t *testing.T) {
	for _, c := range []struct{ contentType, body, want string }{
		{"text/html; charset=gbk", "\xd6\xd0\xce\xc4", "中文"},
		{"text/html", "<meta charset=gbk>\xd6\xd0\xce\xc4", "中文"},
		{"text/html", strings.Repeat(" ", 2000) + "中文", "中文"},
		{"text/plain", "\xFF\xFEh\x00i\x00", "hi"},
		{"application/json", `{"a":"<b>é"}`, `{"a":"<b>é"}`},
		{"image/png", "\x89PNG\x00", "image/png, not text"},
		{"text/html", "<div id=app></div>", "may need JavaScript"},
	} {
		expect(t, fetch(t, serveContent(t, c.contentType, c.body)), c.want)
	}
}

func TestALongPageIsReadInParts(t *testing.T) {
	content := strings.Repeat("une ligne répétée\n", 4000)
	site, tool := serveContent(t, "text/plain", content), New(Config{AllowHosts: []string{"127.0.0.0/8"}})[0]
	note, joined := regexp.MustCompile(`\n\[\d+ more bytes; continue with offset=(\d+)\.\]$`), ""
	for offset := "0"; offset != ""; {
		part := call(t, tool, map[string]string{"url": site, "offset": offset})
		if offset = ""; note.MatchString(part) {
			offset = note.FindStringSubmatch(part)[1]
		}
		if joined += note.ReplaceAllString(part, ""); len(part) > pageSize+100 {
			t.Fatalf("a part of %d bytes", len(part))
		}
	}
	if joined != content {
		t.Errorf("the parts make %d bytes of %d", len(joined), len(content))
	}
}

func TestAFetchIsBounded(t *testing.T) {
	site := serve(t, func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/endless":
			for chunk := strings.Repeat("more\n", 10_000); r.Context().Err() == nil; {
				fmt.Fprint(w, chunk)
			}
		case "/silent":
			<-r.Context().Done()
		case "/loop":
			http.Redirect(w, r, "/loop", http.StatusFound)
		case "/file":
			http.Redirect(w, r, "file:///x", http.StatusFound)
		default:
			http.Error(w, "no such page", http.StatusNotFound)
		}
	})
	f := newFetcher(newGate([]string{"127.0.0.1"}))
	expect(t, call(t, f.tool(), fetchArgs{URL: site + "/endless", Offset: maxBody - 10}), "Only the first 5 MiB")
	expect(t, fetch(t, site+"/loop"), "too many redirects")
	expect(t, fetch(t, site+"/file"), "http:// or https://")
	expect(t, fetch(t, "file:///x"), "http:// or https://")
	expect(t, fetch(t, site+"/absent"), "Error", "HTTP 404", "no such page")
	f.timeout = 50 * time.Millisecond
	expect(t, call(t, f.tool(), fetchArgs{URL: site + "/silent"}), "no complete answer in time")

	nested := strings.Repeat("<blockquote><ul><li>", 100) + strings.Repeat("x<br>", 1000)
	if got, err := markdown(t.Context(), nested, &url.URL{}); err != nil || len(got) > 10*len(nested) {
		t.Errorf("%d bytes became %d, %v", len(nested), len(got), err)
	}
}

func TestSearchServices(t *testing.T) {
	if offer := New(Config{}); len(offer) != 1 {
		t.Errorf("%d tools without a search service", len(offer))
	}
	var limited atomic.Bool
	site := serve(t, func(w http.ResponseWriter, r *http.Request) {
		switch query := r.FormValue("q"); {
		case query == "nothing":
			fmt.Fprint(w, `{}`)
		case r.URL.Path == "/search" && r.FormValue("format") == "json":
			fmt.Fprintf(w, `{"results":[{"title":%q,"url":"https://a.example","content":"one\ntwo"}]}`, query)
		case r.Header.Get("X-Subscription-Token") != "key":
			w.WriteHeader(http.StatusUnprocessableEntity)
		case !limited.Swap(true):
			w.WriteHeader(http.StatusTooManyRequests)
		default:
			fmt.Fprint(w, `{"web":{"results":[{"title":"B","url":"https://b.example","description":"it&#x27;s"}]}}`)
		}
	})
	search := func(searcher Searcher, queries ...string) string {
		return call(t, New(Config{Search: searcher})[1], map[string][]string{"queries": append([]string{}, queries...)})
	}
	expect(t, search(SearXNG(site+"/"), "a&b=c", "nothing"), "## a&b=c\n- a&b=c\n  https://a.example\n  one two\n## nothing\nNo results.")
	expect(t, search(Brave(site+"/brave", "key"), "q"), "- B\n  https://b.example\n  it's")
	expect(t, search(Brave(site+"/brave", "wrong"), "q"), "422", "apiKeyEnv")
	expect(t, search(SearXNG(site)), "1 to 4 queries")
}
