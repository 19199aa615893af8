package console

import (
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/orbit/orbit/internal/runtest"
	"github.com/orbit/orbit/kernel/llm/llmtest"
	"github.com/orbit/orbit/state"
)

func TestMarkupStaysTextAndNothingIsLoadedFromOutside(t *testing.T) {
	outside := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { t.Errorf("the page loaded %s", r.URL) }))
	defer outside.Close()
	markup := func(source string) string {
		return fmt.Sprintf(`<img id=%s src=%s onerror="window.ran=1"> [link](%[2]s) ![](%[2]s)`, source, outside.URL)
	}
	const file = "<img id=file src=x onerror=window.ran=1>.txt"
	_, c := newSite(t, runtest.Script{
		"plan": llmtest.Turns(llmtest.Call("submit_plan", object{"summary": markup("plan"), "steps": []object{
			{"goal": "`" + markup("step") + "`", "capabilities": []string{"filesystem"}},
		}})),
		"executor":     llmtest.Turns(write(file, markup("content")+"\n"), llmtest.Say("**"+markup("reply")+"** \x1b[31m\u202e\n```\n</pre><script>window.ran=1</script>\n```")),
		"final_review": llmtest.Turns(llmtest.Call("submit_final_review", object{"decision": "SUCCESS", "summary": markup("answer")})),
	})
	run := c.start(object{"goal": markup("goal"), "checks": []string{"echo '" + markup("check") + "'"}})
	c.await(state.Success)

	p := signedIn(c)
	asText := func(selector, words string) {
		t.Helper()
		p.see(selector, words)
		if !evaluate[bool](p, `!window.ran && !document.querySelector("body :is(img:not(.brand img), script, a:not([href^='#']))")`) {
			t.Fatalf("%s became markup: %s", words, evaluate[string](p, "document.body.innerHTML"))
		}
	}
	asText(".rows", markup("goal"))
	p.visit("run", run)
	asText("h1", markup("goal"))
	asText("aside", markup("plan"))
	asText(".step", markup("step"))
	asText(".notice", markup("answer"))
	asText(".event.tool", file)
	asText(".event.reply", markup("reply")+" ␛[31m⟨U+202E⟩")
	asText(".event.reply pre", "</pre><script>")
	p.visit("run", run, "tab", "checks")
	asText(".check-row", markup("check"))
	p.visit("run", run, "tab", "changes")
	asText(".file summary", file)
	asText(".line.added", markup("content"))
	p.click("[data-key=undo]", "")
	asText("dialog", file)
	p.visit("page", "replay")
	asText(".heading select", "<img id=goal")
	p.visit("workspace", markup("address"))
	asText(".empty", markup("address"))

	loaded := evaluate[[]string](p, `performance.getEntriesByType("resource").map(({ name }) => name)`)
	if !slices.Contains(loaded, c.base+"/"+webDigest()+"/main.js") || slices.ContainsFunc(loaded, func(address string) bool { return !strings.HasPrefix(address, c.base+"/") }) {
		t.Errorf("the page loaded %q", loaded)
	}
}

// TestEveryPageFits finds words that never went through the table.
func TestEveryPhraseIsUsedAndHasItsChinese(t *testing.T) {
	const table, quoted = "web/lib/chinese.js", `("(?:[^"\\]|\\.)*")`
	var code strings.Builder
	for _, name := range append(must(fs.Glob(web, "web/*/*.js")), "web/main.js") {
		if name != table {
			code.Write(must(web.ReadFile(name)))
		}
	}
	han, blank := regexp.MustCompile(`\p{Han}|Token`), regexp.MustCompile(`\{\d\}`)
	blanks := func(phrase string) []string { return slices.Sorted(slices.Values(blank.FindAllString(phrase, -1))) }
	known := map[string]bool{}
	for _, pair := range regexp.MustCompile(quoted+`:\s+`+quoted).FindAllStringSubmatch(string(must(web.ReadFile(table))), -1) {
		english, chinese := pair[1], pair[2]
		if known[english] = true; !han.MatchString(chinese) || !slices.Equal(blanks(english), blanks(chinese)) {
			t.Errorf("%s does not translate %s", chinese, english)
		}
		if !strings.Contains(code.String(), english) {
			t.Errorf("nothing says %s", english)
		}
	}
	calls := regexp.MustCompile(`\bt\(`+quoted).FindAllStringSubmatch(code.String(), -1)
	if len(calls) == 0 {
		t.Fatal("no phrase was found")
	}
	for _, call := range calls {
		if !known[call[1]] {
			t.Errorf("%q has no Chinese", must(strconv.Unquote(call[1])))
		}
	}
}
