package tools

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/orbit/orbit/guards"
	"github.com/orbit/orbit/internal/text"
	"github.com/orbit/orbit/kernel"
	"github.com/orbit/orbit/kernel/llm"
)

const (
	// ChannelName is the name of a Set's channel.
	ChannelName = "tools"
	// MethodOther serves every tool that has no method of its own: an
	// adapter's, and one that a model made up. A call is built without a Set,
	// during replay too, so it cannot tell these apart.
	MethodOther = "other"

	summaryWidth = 200
	nameWidth    = 64
)

// methodWrites lists the channel's methods, and whether each has effects that
// must not be repeated.
var methodWrites = map[string]bool{
	"read": false, "glob": false, "grep": false, "read_image": false, "job_output": false,
	"web_fetch": false, "web_search": false,
	"write": true, "edit": true, "bash": true, "job_kill": true, "agent_browser": true, MethodOther: true,
}

// CallArgs is the recorded form of a tool call. The arguments themselves are
// already stored with the model's message.
type CallArgs struct {
	// Tool is the tool's name when the method is MethodOther.
	Tool string `json:"tool,omitempty"`
	// Summary is the command, path or address, on one line.
	Summary string `json:"summary,omitempty"`
	// Digest identifies the name and the arguments.
	Digest string `json:"digest"`
}

type invocation struct {
	grant Grant
	call  llm.ToolCall
}

// NewCall turns a model's tool call into a call of the channel, whose result is
// a [Result] whatever the model asked for.
func NewCall(grant Grant, call llm.ToolCall) kernel.Call {
	digest := sha256.Sum256([]byte(call.Name + "\x00" + call.Arguments))
	method, args := call.Name, CallArgs{Summary: summarise(call.Arguments), Digest: hex.EncodeToString(digest[:8])}
	if _, own := methodWrites[method]; !own || method == MethodOther {
		method, args.Tool = MethodOther, text.Line(call.Name, nameWidth)
	}
	return kernel.Call{Channel: ChannelName, Method: method, Args: args, Input: invocation{grant, call}}
}

func summarise(arguments string) string {
	var args struct {
		Command, Pattern, Path, URL string
		FilePath                    string      `json:"file_path"`
		JobID                       json.Number `json:"job_id"`
		Queries                     []string
		Job                         struct {
			Steps []struct{ Action, URL, Selector string }
		}
	}
	// An argument of the wrong type is left out here, and explained by the tool.
	_ = json.Unmarshal([]byte(arguments), &args)
	if args.Pattern != "" && args.Path != "" {
		args.Pattern += " in " + args.Path
	}
	parts := args.Queries
	for _, step := range args.Job.Steps {
		parts = append(parts, strings.TrimSpace(step.Action+" "+cmp.Or(step.URL, step.Selector)))
	}
	return text.Line(cmp.Or(args.Command, args.FilePath, args.Pattern, args.Path, args.URL, args.JobID.String(), strings.Join(parts, "; ")), summaryWidth)
}

// Channel serves calls made by [NewCall], and checks their grants.
func (s *Set) Channel() kernel.Channel {
	methods := make(map[string]kernel.Method, len(methodWrites))
	for name, writes := range methodWrites {
		method := kernel.Method{Writes: writes, Run: s.serve}
		if writes {
			method.Effect = kernel.AtMostOnce
		}
		methods[name] = method
	}
	return kernel.Channel{Name: ChannelName, Methods: methods}
}

func (s *Set) serve(ctx context.Context, request kernel.Request) (any, error) {
	in, ok := request.Input.(invocation)
	if !ok {
		return nil, kernel.Errorf(kernel.CodeBadArguments, "a call of the tools channel must come from tools.NewCall")
	}
	result, err := s.run(ctx, in.grant, in.call)
	if err != nil && ctx.Err() != nil {
		return nil, ctx.Err()
	}
	if denial, denied := errors.AsType[*guards.Denial](err); denied {
		result = Result{Text: fmt.Sprintf("Denied (%s). %s", denial.Code, denial.Reason), IsError: true, Denial: denial}
	} else if err != nil {
		result = Result{Text: "Error: " + text.Head(err.Error(), maxOutput-len("Error: ")), IsError: true}
	}
	if result.Image != "" && s.config.Sees != nil && !s.config.Sees(in.grant.Role) {
		result.Image = ""
		result.Text += "\nYour model is text-only and cannot see images. Work from text instead."
	}
	if strings.TrimSpace(result.Text) == "" {
		result.Text = noOutput
	}
	result.Text = text.Head(result.Text, maxOutput)
	return result, nil
}

func (s *Set) run(ctx context.Context, grant Grant, call llm.ToolCall) (Result, error) {
	all := s.all()
	at := indexOf(all, call.Name)
	switch {
	case at < 0:
		return Result{}, fmt.Errorf("there is no tool named %q. %s", text.Line(call.Name, nameWidth), s.reminder(grant))
	case !s.allows(grant, all[at]):
		return Result{}, fmt.Errorf("%s. %s", whyNot(grant, all[at]), s.reminder(grant))
	case call.Malformed != "":
		return Result{}, fmt.Errorf("%s did not run: %s. Call it again with one valid JSON object as its arguments", call.Name, call.Malformed)
	}
	if find := s.config.FindSecretFiles; find != nil {
		if err := find(); err != nil {
			return Result{}, err
		}
	}
	return all[at].Run(ctx, json.RawMessage(cmp.Or(call.Arguments, "{}")))
}

func whyNot(grant Grant, tool Tool) string {
	if grant.Role != RoleExecutor || tool.Capability == "" {
		return tool.Name + " is not available in your role"
	}
	return fmt.Sprintf("%s (capability %q) is not granted to this step; if the step cannot be done without it, say so in your reply", tool.Name, tool.Capability)
}

func (s *Set) reminder(grant Grant) string {
	var names []string
	for _, tool := range s.Offer(grant) {
		names = append(names, tool.Name)
	}
	return "You have: " + cmp.Or(strings.Join(names, ", "), "none")
}
