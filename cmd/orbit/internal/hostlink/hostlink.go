// Package hostlink is Orbit's end of the link that the DSH plugin speaks.
//
// One process serves one call, as lines of JSON on its standard streams. While
// it drives a run it borrows the host's models and web search, and the end of
// its input interrupts the run, so a driver never outlives its host. The
// messages are listed in docs/dsh.md.
package hostlink

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/orbit/orbit/controller"
	"github.com/orbit/orbit/settings"
	"github.com/orbit/orbit/state"
)

// Protocol is the link's version. Adding a field or a message keeps it.
const Protocol = 1

const codeProtocol = "ORBIT_HOST_PROTOCOL"

// The permission modes of DSH that allow writing. Any other is read-only.
const (
	workspaceWrite = "workspace-write"
	fullAccess     = "danger-full-access"
)

// A call is the host's first line.
type call struct {
	Protocol int     `json:"protocol"`
	Method   string  `json:"method"`
	Dir      string  `json:"dir"`
	Session  session `json:"session"`
	// LaunchDir is the host's own folder, for a call that has no Dir.
	LaunchDir string `json:"launch_dir"`
	// Input is that of orbit_controller, for the method "controller".
	Input json.RawMessage `json:"input"`
	// Name is a slash command's for "chat", and a tool's or a command's for "fence".
	Name string `json:"name"`
	Text string `json:"text"`
	// Brief asks "chat" for one line with no Markdown, which is all that a command's card can show.
	Brief bool `json:"brief"`
	// Findings are the host's part of doctor's report.
	Findings []controller.Finding `json:"findings"`
}

type session struct {
	ID         string      `json:"id"`
	Model      state.Route `json:"model"`
	Default    state.Route `json:"default"`
	Permission string      `json:"permission"`
	GoalActive bool        `json:"goal_active"`
	Search     bool        `json:"search"`
	// Headless says that the session ends with this turn.
	Headless bool `json:"headless"`
}

// An outcome is Orbit's last line.
type outcome struct {
	Type     string `json:"type"`
	Protocol int    `json:"protocol"`
	OK       bool   `json:"ok"`
	Value    any    `json:"value,omitempty"`
	Text     string `json:"text"`
}

type server struct {
	call
	*link
	options    controller.Options
	controller *controller.Controller
	progress   progress
	drove      bool

	mirroring sync.Mutex
	mirror    mirror
}

// Serve answers one call. Its error means that no call could be read.
func Serve(ctx context.Context, options controller.Options, in io.Reader, out io.Writer) error {
	s := &server{link: newLink(in, out), options: options}
	first := make(chan error, 1)
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	go func() {
		first <- s.receive(&s.call)
		cancel(s.listen())
	}()
	if err := awaitCall(ctx, first); err != nil {
		return &controller.Error{Code: codeProtocol, Message: fmt.Sprintf("no call was read: %v. The DSH plugin starts this command; see docs/dsh.md", err)}
	}
	last := s.answer(ctx)
	last.Type, last.Protocol = "result", Protocol
	s.send(last)
	return nil
}

// awaitCall prefers a call that has been read to the end of input behind it.
func awaitCall(ctx context.Context, first <-chan error) error {
	select {
	case err := <-first:
		return err
	case <-ctx.Done():
		if len(first) > 0 {
			return <-first
		}
		return ctx.Err()
	}
}

func (s *server) answer(ctx context.Context) outcome {
	if s.Protocol != Protocol {
		return s.refusal(refuse(codeProtocol, "the plugin speaks version %d of the link and Orbit %s speaks version %d; install both from the same release",
			s.Protocol, controller.Version(), Protocol))
	}
	s.options.Dir, s.options.Host, s.options.OnEvent = s.workspace(), s.host(ctx), s.hear
	var err error
	if s.controller, err = controller.New(s.options); err != nil {
		return s.refusal(err)
	}
	switch s.Method {
	case "controller":
		var in controller.Input
		decoder := json.NewDecoder(bytes.NewReader(s.Input))
		decoder.DisallowUnknownFields() // a misspelt "checks" must not pass for none
		if err := decoder.Decode(&in); err != nil {
			return s.refusal(refuse(controller.CodeUsage, "the input does not fit orbit_controller's parameters: %v", err))
		}
		return s.render(s.perform(ctx, in))
	case "chat":
		return s.chat(ctx)
	case "fence":
		return outcome{OK: true, Value: s.fence(s.Name)}
	case "view":
		return outcome{OK: true, Value: s.view()}
	}
	return s.refusal(refuse(codeProtocol, "there is no method %q; install the plugin and Orbit from the same release", s.Method))
}

func (s *server) workspace() string {
	if s.Dir != "" {
		return s.Dir
	}
	// Settings that do not load are reported by the action that needs them.
	if config, err := settings.Load(s.options.SettingsFile); err == nil && config.ProjectDir != "" {
		return config.ProjectDir
	}
	return cmp.Or(s.LaunchDir, s.options.Dir)
}

func (s *server) perform(ctx context.Context, in controller.Input) controller.Output {
	switch in.Action {
	case "run", "start", "resume":
		return s.drive(ctx, in)
	case "doctor":
		report := s.controller.Doctor(ctx, false)
		report.Add("host-link", controller.Pass, "Orbit %s, link version %d", controller.Version(), Protocol)
		for _, finding := range s.Findings {
			report.Add(finding.Name, finding.Status, "%s", finding.Detail)
		}
		return report
	}
	return s.controller.Do(ctx, in)
}

// drive runs in this process, since the models are the host's.
func (s *server) drive(ctx context.Context, in controller.Input) controller.Result {
	if err := s.mayDrive(in); err != nil {
		return controller.Refused(in.Action, err)
	}
	result := s.controller.Run(ctx, in.Request())
	if s.drove && result.Phase.Running() && errors.Is(context.Cause(ctx), errStopped) {
		return s.controller.Stop(context.WithoutCancel(ctx), result.RunID)
	}
	return result
}

func (s *server) hear(event controller.Event) {
	s.drove = true
	if line := s.progress.line(event); line != "" {
		s.send(message{Type: "progress", Text: line})
	}
}

// render words an output for the user in a chat, and otherwise for a model.
func (s *server) render(output controller.Output) outcome {
	last := outcome{Value: output, Text: output.Text()}
	switch output := output.(type) {
	case controller.Report:
		if last.OK = output.Status != controller.Fail; s.Method == "chat" {
			last.Text = reportMarkdown(output)
		}
	case controller.Result:
		if last.OK = output.OK; s.Brief {
			last.Text = resultLine(output)
		} else if s.Method == "chat" {
			last.Text = resultMarkdown(output, s.Session.Headless)
		}
	}
	return last
}

func (s *server) refusal(err error) outcome { return s.render(controller.Refused(s.Method, err)) }

func refuse(code, format string, args ...any) error {
	return &controller.Error{Code: code, Message: fmt.Sprintf(format, args...)}
}
