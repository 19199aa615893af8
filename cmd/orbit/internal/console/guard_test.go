package console

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/orbit/orbit/controller"
	"github.com/orbit/orbit/internal/runtest"
	"github.com/orbit/orbit/state"
)

func TestOnlyTheTokenAndTheServersOwnSiteGetIn(t *testing.T) {
	site := runtest.New(t, nil)
	c, _ := serve(t, "127.0.0.1:0", Config{Dirs: []string{site.Dir}, Hosts: []string{"orbit.example"}})
	type headers = map[string]string
	for name, test := range map[string]struct {
		query   string
		headers headers
		want    int
	}{
		"the token":             {want: 200},
		"a lower-case scheme":   {"", headers{"Authorization": "bearer " + token}, 200},
		"no token":              {"", headers{"Authorization": ""}, 401},
		"half the token":        {"", headers{"Authorization": "Bearer " + token[:10]}, 401},
		"another scheme":        {"", headers{"Authorization": "Basic " + token}, 401},
		"the token in the URL":  {"?token=" + token, headers{"Authorization": ""}, 401},
		"the token in a cookie": {"", headers{"Authorization": "", "Cookie": "token=" + token}, 401},
		"a tunnel's port":       {"", headers{"Host": "localhost:9", "Origin": "http://localhost:9"}, 200},
		"IPv6 loopback":         {"", headers{"Host": "[::1]:9"}, 200},
		"an allowed proxy":      {"", headers{"Host": "Orbit.example", "Origin": "https://orbit.example"}, 200},
		"its own origin":        {"", headers{"Origin": c.base}, 200},
		"a foreign host":        {"", headers{"Host": "other.example", "Origin": "http://other.example"}, 403},
		"a lookalike host":      {"", headers{"Host": "127.0.0.1.other.example"}, 403},
		"a foreign origin":      {"", headers{"Origin": "http://other.example"}, 403},
		"another port's page":   {"", headers{"Origin": "http://127.0.0.1:9"}, 403},
		"an opaque origin":      {"", headers{"Origin": "null"}, 403},
	} {
		r := c.request("POST /api/controller"+test.query, object{"action": "status"})
		for header, value := range test.headers {
			r.Header.Set(header, value)
		}
		r.Host = r.Header.Get("Host")
		status, header, body := exchange(r)
		if status != test.want || header.Get("Access-Control-Allow-Origin") != "" || strings.Contains(body, token) {
			t.Errorf("%s: status %d, not %d: %v %s", name, status, test.want, header, body)
		}
	}
}

func TestPagesNeedNoTokenAndServeNoOtherFile(t *testing.T) {
	_, c := newSite(t, nil)
	for line, want := range map[string]int{
		"GET /": 200, "GET /main.js": 200, "GET /?token=" + token: 200, "GET /?token=stale": 401, "GET /api/nothing": 401,
		"POST /": 404, "GET /lib": 404, "GET /answer.txt": 404, "GET /..%2fpages.go": 404,
	} {
		r := c.request(line, nil)
		r.Header.Del("Authorization")
		if status, header, _ := exchange(r); status != want || header.Get("Content-Security-Policy") != policy {
			t.Errorf("%s: status %d, not %d: %v", line, status, want, header)
		}
	}
	for path, want := range map[string]string{"/": "no-store", "/api/runs": "no-store", "/" + webDigest() + "/main.js": "immutable"} {
		if _, header, _ := exchange(c.request("GET "+path, nil)); !strings.Contains(header.Get("Cache-Control"), want) {
			t.Errorf("%s is cached as %q", path, header.Get("Cache-Control"))
		}
	}
	foreign := c.request("GET /", nil)
	foreign.Host = "other.example"
	if status, _, _ := exchange(foreign); status != http.StatusForbidden {
		t.Errorf("the page went to a foreign host, with status %d", status)
	}
}

func TestNoServerStartsOnABadConfig(t *testing.T) {
	dirs := []string{t.TempDir()}
	for says, config := range map[string]Config{
		"too easy to guess":             {Dirs: dirs, Token: "short"},
		"cannot travel":                 {Dirs: dirs, Token: token + " and more"},
		"no workspace":                  {Token: token},
		controller.CodeWorkspaceMissing: {Dirs: []string{filepath.Join(dirs[0], "missing")}, Token: token},
	} {
		if _, err := New(config); err == nil || !strings.Contains(err.Error(), says) {
			t.Errorf("want %q, got %v", says, err)
		}
	}
}

func TestBadRequestsStartNothing(t *testing.T) {
	site, c := newSite(t, nil)
	for body, says := range map[string]string{
		``:                               "one JSON object",
		`{"action": "run", "goal": "Go"`: "one JSON object",
		`["run"]`:                        "one JSON object",
		`{"action": "run", "goal": 7}`:   "goal",
		`{"action": "run", "goal": "Go"} {"action": "stop"}`:  "something follows",
		`{"action": "run", "goal": "Go", "check": ["false"]}`: `unknown field \"check\"`,
		`{"action": "run", "goal": "Go", "no_sandbox": true}`: "no_sandbox",
	} {
		c.expect(400, "POST /api/controller", body, controller.CodeUsage, says)
		c.expect(400, "POST /api/runs", body, controller.CodeUsage, says)
	}
	c.expect(413, "POST /api/runs", object{"goal": strings.Repeat("x", maxBody)}, codeTooLarge)
	c.expect(200, "POST /api/runs", object{"goal": strings.Repeat("x", controller.MaxTextBytes+1)}, `"exit_code":2`, "1 MiB")
	c.expect(200, "POST /api/runs", object{"goal": " "}, `"exit_code":2`, controller.CodeGoalRequired)
	c.expect(200, "POST /api/controller", object{"action": "dance"}, `"exit_code":2`, "dance")
	c.expect(404, "GET /api/controller", nil, codeNoEndpoint)
	c.expect(404, "POST /api/runs/none/undo", object{}, controller.CodeRunNotFound)
	c.expect(431, "GET /api/runs?padding="+strings.Repeat("x", 80<<10), nil)

	c.expect(200, "GET /api/runs", nil, `{"runs":[]}`)
	if asked := site.Model.Requests(); len(asked) > 0 {
		t.Errorf("the model was asked %d times", len(asked))
	}
}

func TestATraceIsOnlyEverOneOfTheWorkspacesRuns(t *testing.T) {
	site := runtest.New(t, mend())
	own, other := filepath.Dir(site.Write("own/answer.txt", "41\n")), filepath.Dir(site.Write("other/answer.txt", "41\n"))
	c, _ := serve(t, "127.0.0.1:0", Config{Dirs: []string{own, other}})
	run, theirs := c.complete("Mend ours"), c.in("other").complete("Mend theirs")
	journal := filepath.Join(other, ".cx/runs", theirs, "journal.jsonl")
	site.Write("own/copy.jsonl", string(must(os.ReadFile(journal))))
	linkedFile := filepath.Join(filepath.Dir(site.Write("own/.cx/runs/linked-file/empty", "")), "journal.jsonl")
	for link, target := range map[string]string{filepath.Join(own, ".cx/runs/linked-folder"): filepath.Dir(journal), linkedFile: journal} {
		if err := os.Symlink(target, link); err != nil {
			t.Fatal(err)
		}
	}
	for _, name := range []string{theirs, journal, "../../../other/.cx/runs/" + theirs, "copy.jsonl", "linked-folder", "linked-file"} {
		name = strings.ReplaceAll(name, "/", "%2F")
		for _, view := range []string{"", "/changes", "/timeline", "/events", "/trace", "/records/1", "/replay", "/audit", "/diff/" + run} {
			c.expect(404, "GET /api/runs/"+name+view, nil, controller.CodeRunNotFound)
		}
		c.expect(404, "GET /api/runs/"+run+"/diff/"+name, nil, controller.CodeRunNotFound)
	}
	if listed := c.expect(200, "GET /api/runs", nil, "Mend ours"); strings.Contains(listed, "Mend theirs") {
		t.Errorf("another workspace's run is listed: %s", listed)
	}
}

func TestEachWorkspaceIsKnownByItsNameAlone(t *testing.T) {
	site := runtest.New(t, mend())
	first, second := filepath.Dir(site.Write("a/app/answer.txt", "41\n")), filepath.Dir(site.Write("b/app/answer.txt", "41\n"))
	c, _ := serve(t, "127.0.0.1:0", Config{Dirs: []string{first, second, first + "/."}})
	run := c.in("app-2").complete("Mend the second")
	if got := site.Read("a/app/answer.txt") + site.Read("b/app/answer.txt"); got != "41\n42\n" {
		t.Errorf("the files hold %q", got)
	}
	c.expect(200, "GET /api/runs", nil, `{"runs":[]}`)
	c.in(second).expect(404, "GET /api/runs", nil, controller.CodeWorkspaceMissing)

	site.Write("a/app/.cx/state.json", "{")
	type entry struct {
		Workspace
		standing
	}
	all := fetch[struct{ Workspaces []entry }](c, "GET /api/workspaces", nil).Workspaces
	if len(all) != 2 || all[0].Name != "app" || !strings.Contains(all[0].Problem, "state.json") || all[1].standing != (standing{RunID: run, Phase: state.Success, Verified: true}) {
		t.Errorf("the workspaces are %+v", all)
	}
}
