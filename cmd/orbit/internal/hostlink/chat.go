package hostlink

import (
	"context"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/orbit/orbit/controller"
	"github.com/orbit/orbit/internal/text"
	"github.com/orbit/orbit/state"
)

// chat performs a slash command that the user typed.
func (s *server) chat(ctx context.Context) outcome {
	in := controller.Input{Action: strings.TrimPrefix(s.Name, "/orbit-"), Goal: strings.TrimSpace(s.Text)}
	switch s.Name {
	case controller.SlashCommand:
		if in.Action = "run"; in.Goal == "" {
			return s.refusal(refuse(controller.CodeGoalRequired, "what should Orbit do? Say it after the command, as in: /agent-orbit make the failing tests pass"))
		}
	case "/orbit-resume":
		if err := takeLimits(&in); err != nil {
			return s.refusal(err)
		}
	}
	return s.render(s.perform(ctx, in))
}

var limitFlag = regexp.MustCompile(`^--(loops|max-calls|max-tokens|max-cost)(?:=|\s+|$)(\S*)\s*`)

// takeLimits moves the flags at the start of a reply into their own fields.
func takeLimits(in *controller.Input) error {
	for {
		match := limitFlag.FindStringSubmatch(in.Goal)
		if match == nil {
			return nil
		}
		name, word := match[1], match[2]
		count, err := strconv.Atoi(word)
		valid := err == nil && count > 0
		switch name {
		case "loops":
			in.ApprovedLoopCount = &count
		case "max-calls":
			in.MaxCalls = count
		case "max-tokens":
			in.MaxTokens = count
		default:
			in.MaxCostUSD, err = strconv.ParseFloat(word, 64)
			valid = err == nil && in.MaxCostUSD > 0 && !math.IsInf(in.MaxCostUSD, 0)
		}
		if !valid {
			return refuse(controller.CodeUsage, "--%s takes a number above 0, as in: /orbit-resume --%[1]s 8", name)
		}
		in.Goal = in.Goal[len(match[0]):]
	}
}

// progress words events as items of a Markdown list, with a step's work nested under it.
type progress struct {
	begun bool
	calls int // since the last milestone
}

// shownCalls keeps a long step from filling the chat, which the parent model reads later.
const shownCalls = 30

func (p *progress) line(event controller.Event) string {
	nested := "- "
	if p.begun {
		nested = "  - "
	}
	switch event.Kind {
	case controller.EventProgress:
		p.begun, p.calls = true, 0
		return "- " + prose(text.Line(event.Title, 300)) + "\n"
	case controller.EventCheck:
		return nested + checkMarkdown(event.Title, !event.Failed) + "\n"
	case controller.EventWarning:
		return nested + "Warning: " + prose(text.Line(event.Title, 300)) + "\n"
	case controller.EventTool:
		if p.calls++; p.calls <= shownCalls {
			return nested + code(event.Title) + "\n"
		} else if p.calls%shownCalls == 0 {
			return fmt.Sprintf("%s%d tool calls so far\n", nested, p.calls)
		}
	default:
	}
	return ""
}

// asSlashCommands turns advice for a terminal into advice for a chat.
func asSlashCommands(advice string) string {
	if strings.Contains(advice, "in a terminal") {
		return advice
	}
	return strings.NewReplacer(
		"orbit resume", "/orbit-resume", "orbit stop", "/orbit-stop", "orbit status --follow", "/orbit-status", "orbit run", controller.SlashCommand,
		`"REPLY"`, "REPLY", `"ADVICE"`, "ADVICE", `"WHAT TO CHANGE"`, "WHAT TO CHANGE",
	).Replace(advice)
}

func resultLine(r controller.Result) string {
	if r.Data == nil {
		return text.Safe(asSlashCommands(r.Message))
	}
	return strings.ReplaceAll(headline(r), "**", "")
}

func resultMarkdown(r controller.Result, headless bool) string {
	run := r.Data
	if run == nil {
		return prose(asSlashCommands(r.Message))
	}
	var parts, facts []string
	question, asks := strings.CutPrefix(r.Message, controller.CodeAwaitingUser+": ")
	if answer := r.FinalOutput; answer != nil {
		// DSH labels the message with the session's model, so the text has to say who spoke.
		parts = append(parts, text.Safe(answer.Text), "Answered by the Commander, "+code(answer.Provider+"/"+answer.Model)+".")
	} else if r.Message != "" && !asks {
		parts = append(parts, prose(asSlashCommands(r.Message)))
	}
	awaitsApproval := run.Pause != nil && run.Pause.Kind == state.Approval
	if awaitsApproval || r.Action == "status" {
		facts = planItems(run)
	}
	for _, check := range r.Checks {
		facts = append(facts, checkMarkdown(check.Command, check.Passed))
	}
	for _, replaced := range run.ReplacedChecks {
		facts = append(facts, "Replaced check: "+code(replaced.Command))
	}
	facts = append(facts, fileList("Changed", run.ChangedFiles)...)
	facts = append(facts, fileList("Changed tests", run.ChangedTests)...)
	for _, warning := range r.Warnings {
		facts = append(facts, "Warning: "+prose(text.Line(warning, 500)))
	}
	if parts = append(parts, headline(r)); len(facts) > 0 {
		parts = append(parts, "- "+strings.Join(facts, "\n- "))
	}
	if asks {
		parts = append(parts, "> "+strings.ReplaceAll(prose(question), "\n", "\n> "))
	}
	if headless && r.Phase == state.NeedsUser && (awaitsApproval || run.Pause.NeedsReply()) {
		parts = append(parts, r.Next) // no later session may answer, but a terminal can
	} else if live := r.DriverAlive && r.Phase.Running(); r.Next != "" && !live { // the advice for a live run is to look at it, as the user just has
		parts = append(parts, asSlashCommands(r.Next))
	}
	return strings.Join(parts, "\n\n")
}

// planItems nests a step's checks under it.
func planItems(run *state.State) (items []string) {
	for line := range strings.Lines(controller.DescribePlan(run)) {
		if item := prose(strings.TrimSpace(line)); strings.HasPrefix(line, " ") && len(items) > 0 {
			items[len(items)-1] += "\n  - " + item
		} else {
			items = append(items, item)
		}
	}
	return items
}

func headline(r controller.Result) string {
	line := "**Orbit: " + string(r.Phase)
	if r.Phase == state.Success && r.Verified {
		line += ", verified"
	} else if r.Phase == state.Success {
		line += ", but no check proved it"
	}
	line += fmt.Sprintf("** · loop %d of %d", r.Data.Loop.Used, r.Data.Loop.Max)
	if u := r.Usage; u != nil {
		if line += fmt.Sprintf(" · %d tokens", u.TotalTokens); u.CostUSD != nil {
			line += fmt.Sprintf(" · %.4f USD", *u.CostUSD)
		}
	}
	return line
}

func fileList(label string, files []string) []string {
	const most = 20
	if len(files) == 0 {
		return nil
	}
	var names []string
	for _, file := range files[:min(len(files), most)] {
		names = append(names, code(file))
	}
	if len(files) > most {
		names = append(names, fmt.Sprintf("and %d more", len(files)-most))
	}
	return []string{label + ": " + strings.Join(names, ", ")}
}

func checkMarkdown(command string, passed bool) string {
	if passed {
		return "Check passed: " + code(command)
	}
	return "Check **failed**: " + code(command)
}

func reportMarkdown(r controller.Report) string {
	lines := []string{"**Orbit doctor: " + r.Status + "**\n"}
	for _, check := range r.Checks {
		lines = append(lines, fmt.Sprintf("- %s %s: %s", check.Status, code(check.Name), prose(text.Line(check.Detail, 1000))))
	}
	return strings.Join(lines, "\n")
}

// prose keeps text from becoming a link, an image or HTML. It escapes no more
// than that, since headless DSH prints Markdown as it is.
func prose(s string) string {
	return strings.NewReplacer(`\`, `\\`, "`", "\\`", "*", `\*`, "[", `\[`, "<", `\<`).Replace(text.Safe(s))
}

// code makes a one-line code span that its content cannot close.
func code(s string) string {
	s = text.Safe(text.Line(s, 200))
	ticks := "`"
	for strings.Contains(s, ticks) {
		ticks += "`"
	}
	if len(ticks) > 1 {
		s = " " + s + " "
	}
	return ticks + s + ticks
}
