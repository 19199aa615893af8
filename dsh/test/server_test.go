package test

import (
	"bytes"
	"encoding/json"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
)

type object = map[string]any

// A server is `dsh web`, driven through the API that its page uses.
type server struct {
	*site
	url     string
	process *exec.Cmd
}

func (s *site) serve() *server {
	s.t.Helper()
	log, err := os.Create(filepath.Join(s.t.TempDir(), "dsh.log"))
	s.must(err)
	defer log.Close()
	w := &server{site: s, process: s.command("web", "--no-open", "--port", "0")}
	w.process.Stdout, w.process.Stderr = log, log
	s.must(w.process.Start())
	printed := func() []byte {
		content, _ := os.ReadFile(log.Name())
		return content
	}
	s.t.Cleanup(func() {
		if w.kill(); s.t.Failed() {
			s.t.Logf("DSH printed:\n%s", printed())
		}
	})
	address := regexp.MustCompile(`(http://127\.0\.0\.1:\d+)\D`)
	s.until("DSH's address", func() bool { return address.Match(printed()) })
	w.url = string(address.FindSubmatch(printed())[1])
	return w
}

// kill is kill -9, and returns once Orbit has noticed.
func (w *server) kill() {
	_ = w.process.Process.Kill() // it may be gone already
	_ = w.process.Wait()
	w.until("the driver to follow its host", func() bool { return !w.controller().Status().DriverAlive })
}

func (w *server) call(method string, payload object, value any) {
	w.t.Helper()
	body, _ := json.Marshal(object{"type": "client-request", "rpcId": "test", "method": method, "payload": payload})
	response, err := http.Post(w.url+"/api/"+method, "application/json", bytes.NewReader(body))
	w.must(err)
	defer response.Body.Close()
	var answer struct {
		Result struct {
			OK           bool
			Value, Error json.RawMessage
		}
	}
	if err := json.NewDecoder(response.Body).Decode(&answer); err != nil || !answer.Result.OK {
		w.t.Fatalf("%s: %s, %v, %s", method, response.Status, err, answer.Result.Error)
	}
	if value != nil {
		w.must(json.Unmarshal(answer.Result.Value, value))
	}
}

func (w *server) newSession() string {
	var created struct{ SessionID string }
	w.call("session.create", object{"cwd": w.Dir}, &created)
	return created.SessionID
}

// transcript returns what the assistant said in each finished turn, and the text of the turn under way.
func (w *server) transcript(session string) (turns []string, live string) {
	w.t.Helper()
	var history struct {
		Events []struct {
			Event struct {
				Type string
				Data struct {
					Chunk   struct{ Text string }
					Message struct{ Content []struct{ Type, Text string } }
				}
			}
		}
	}
	w.call("session.history", object{"sessionId": session, "maxMessages": 1000}, &history)
	var said strings.Builder
	for _, entry := range history.Events {
		switch event := entry.Event; event.Type {
		case "assistant/chunk":
			live += event.Data.Chunk.Text
		case "assistant/message":
			for _, block := range event.Data.Message.Content {
				said.WriteString(block.Text)
			}
		case "turn/end":
			turns, live = append(turns, said.String()), ""
			said.Reset()
		}
	}
	return turns, live
}

// send starts a turn, and returns a function that waits for its end and expects each of want in it.
func (w *server) send(session, message string) func(want ...string) {
	w.t.Helper()
	before, _ := w.transcript(session)
	w.call("session.prompt", object{"sessionId": session, "mode": "queue", "content": []object{{"type": "text", "text": message}}}, nil)
	return func(want ...string) {
		w.t.Helper()
		var turns []string
		w.until("the answer to "+message, func() bool {
			turns, _ = w.transcript(session)
			return len(turns) > len(before)
		})
		holds(w.t, turns[len(turns)-1], want...)
	}
}

func (w *server) say(session, message string, want ...string) {
	w.t.Helper()
	w.send(session, message)(want...)
}

// execute runs a command of the / menu, and expects each of want in its own result.
func (w *server) execute(session, line string, want ...string) {
	w.t.Helper()
	var executed struct{ Result struct{ Text string } }
	w.call("commands/execute", object{"args": object{"agentId": session, "line": line, "images": []any{}}}, &executed)
	holds(w.t, executed.Result.Text, want...)
}
