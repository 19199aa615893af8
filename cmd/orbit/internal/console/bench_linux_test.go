package console

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/orbit/orbit/controller"
	"github.com/orbit/orbit/internal/runtest"
	"github.com/orbit/orbit/kernel/llm"
	"github.com/orbit/orbit/kernel/llm/llmtest"
	"github.com/orbit/orbit/state"
)

// buildOrbit must come before a site, whose home has no build cache.
func buildOrbit(b *testing.B) string {
	program := filepath.Join(b.TempDir(), "orbit")
	if output, err := exec.CommandContext(b.Context(), "go", "build", "-o", program, "../..").CombinedOutput(); err != nil {
		b.Fatalf("%v: %s", err, output)
	}
	return program
}

func serveWith(b *testing.B, program string, dirs ...string) client {
	server := exec.CommandContext(b.Context(), program, append([]string{"serve", "--addr", "127.0.0.1:0"}, dirs...)...)
	server.Env = append(os.Environ(), "ORBIT_SERVE_TOKEN="+token)
	printed := bufio.NewReader(must(server.StdoutPipe()))
	if err := server.Start(); err != nil {
		b.Fatal(err)
	}
	b.Cleanup(func() { _ = server.Wait() }) // the end of its context has killed it
	return client{t: b, base: "http://" + must(url.Parse(strings.TrimSpace(must(printed.ReadString('\n'))))).Host}
}

// A bookworm is an Executor that reads a kilobyte on each of its turns, and then
// falls silent. It is lent in process, since a server would be sent every earlier turn again.
type bookworm struct {
	turns  int
	silent chan struct{}
}

func (m *bookworm) Complete(ctx context.Context, _ llm.Request) (llm.Reply, error) {
	if m.turns--; m.turns < 0 {
		close(m.silent)
		<-ctx.Done()
		return llm.Reply{}, ctx.Err()
	}
	call := llm.ToolCall{ID: fmt.Sprint("call", m.turns), Name: "read", Arguments: fmt.Sprintf(`{"file_path": "long.txt", "offset": %d, "limit": 20}`, 1+m.turns%500)}
	return llm.Reply{Message: llm.Message{Role: llm.RoleAssistant, ToolCalls: []llm.ToolCall{call}}, Usage: &llm.Usage{InputTokens: 100, TotalTokens: 100}}, nil
}

// painted gives the milliseconds from the start of the navigation to the first frame that shows the timeline.
const painted = `new Promise((done) => {
	const look = () => document.querySelector(".event.tool") && (watcher.disconnect(), requestAnimationFrame(() => setTimeout(() => done(performance.now()))));
	const watcher = new MutationObserver(look);
	watcher.observe(document, { childList: true, subtree: true });
	look();
})`

// BenchmarkLongJournal looks at a run that has made 10,000 model calls and as many
// tool calls, and whose driver is still alive.
func BenchmarkLongJournal(b *testing.B) {
	const calls = 10_000
	program, site, model := buildOrbit(b), runtest.New(b, nil), &bookworm{calls, make(chan struct{})}
	site.Write("long.txt", strings.Repeat("the quick brown fox jumps over the lazy old dog\n", 520))
	driveHere(b, controller.Options{Dir: site.Dir, Host: &controller.Host{Connect: func(route state.Route) (*controller.Connection, error) {
		if route.Model != "executor" {
			return nil, nil
		}
		return &controller.Connection{Model: model}, nil
	}}}, controller.Request{Text: "Read on", Limits: state.Limits{MaxCalls: 2 * calls}})
	<-model.silent
	c := serveWith(b, program, site.Dir)
	run := fetch[controller.Result](c, "POST /api/controller", object{"action": "status"}).RunID
	isWhole := func(b *testing.B, answer []byte) {
		var status controller.Result
		if json.Unmarshal(answer, &status) != nil || !status.DriverAlive || status.Usage.Calls < calls {
			b.Fatalf("the status is %s", answer)
		}
	}

	b.Run("status over HTTP", func(b *testing.B) {
		c := client{t: b, base: c.base}
		for b.Loop() {
			isWhole(b, []byte(c.expect(200, "POST /api/controller", object{"action": "status"})))
		}
		b.ReportMetric(float64(len(site.Read(".cx/runs/"+run+"/journal.jsonl")))/1e6, "journal-MB")
	})
	b.Run("orbit status", func(b *testing.B) {
		for b.Loop() {
			isWhole(b, must(exec.CommandContext(b.Context(), program, "status", "--json", "-C", site.Dir).Output()))
		}
	})
	b.Run("page data from a new server", func(b *testing.B) {
		for b.Loop() {
			b.StopTimer()
			c := serveWith(b, program, site.Dir)
			b.StartTimer()
			c.expect(200, "GET /api/runs/"+run, nil, `"driver_alive":true`)
			c.expect(200, "GET /api/runs/"+run+"/timeline", nil, "read long.txt")
		}
	})
	b.Run("page opened from the list", func(b *testing.B) {
		p, total := signedIn(client{t: b, base: c.base}), 0.0
		for b.Loop() {
			p.visit()
			p.see(".rows", "Read on")
			total += evaluate[float64](p, `(document.querySelector(".rows a").click(), ((began) => `+painted+`.then((now) => now - began))(performance.now()))`)
		}
		b.ReportMetric(total*1e6/float64(b.N), "ns/op")
	})
	b.Run("page loaded afresh", func(b *testing.B) {
		p, total := signedIn(client{t: b, base: c.base}), 0.0
		p.visit("run", run)
		for b.Loop() {
			p.do(chromedp.Reload())
			total += evaluate[float64](p, painted)
		}
		b.ReportMetric(total*1e6/float64(b.N), "ns/op")
	})
}

// megabytes sums the proportional set size of a program's processes, which counts
// a page that they share once.
func megabytes(program string) (total float64) {
	for _, process := range must(filepath.Glob("/proc/[0-9]*")) {
		if running, _ := os.Readlink(process + "/exe"); running == program {
			usage, _ := os.ReadFile(process + "/smaps_rollup") // it may just have ended
			_, pss, _ := strings.Cut(string(usage), "\nPss:")
			var kibibytes float64
			_, _ = fmt.Sscan(pss, &kibibytes)
			total += kibibytes * 1024 / 1e6
		}
	}
	return total
}

// BenchmarkFiftyRuns has one server start a run in each of 50 workspaces. Each runs a
// command in the sandbox, and none gets past the turn after that until all are there.
func BenchmarkFiftyRuns(b *testing.B) {
	const runs = 50
	program := buildOrbit(b)
	var waiting, peak float64
	for b.Loop() {
		b.StopTimer()
		var arrived atomic.Int32
		last, release := gated(b, llmtest.Turns())
		site := runtest.New(b, runtest.Script{"executor": func(r *llmtest.Request) llmtest.Response {
			if r.Turn == 0 {
				return llmtest.Call("bash", object{"command": "echo 42 > answer.txt"})
			}
			arrived.Add(1)
			return last(r)
		}})
		var dirs []string
		for i := range runs {
			dirs = append(dirs, filepath.Dir(site.Write(fmt.Sprint(i, "/answer.txt"), "41\n")))
		}
		c := serveWith(b, program, dirs...)
		b.StartTimer()

		var all sync.WaitGroup
		for i := range runs {
			all.Go(func() {
				input := object{"action": "run", "goal": "Mend it", "checks": []string{check}, "wait_seconds": patience.Seconds()}
				if _, _, answer := exchange(c.in(fmt.Sprint(i)).request("POST /api/controller", input)); !strings.Contains(answer, `"verified":true`) {
					b.Errorf("run %d ended as %.500s", i, answer)
				}
			})
		}
		ended := make(chan struct{})
		go func() { all.Wait(); close(ended) }()
		for ticks, over := time.Tick(100*time.Millisecond), false; !over; {
			select {
			case <-ended:
				over = true
			case <-ticks:
				allThere := arrived.CompareAndSwap(runs, 0) // asked first, since a reading takes a while
				now := megabytes(program)
				if peak = max(peak, now); allThere {
					waiting = max(waiting, now)
					release()
				}
			}
		}
	}
	b.ReportMetric(waiting, "MB-all-waiting")
	b.ReportMetric(peak, "MB-peak")
}
