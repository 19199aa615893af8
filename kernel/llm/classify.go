package llm

import (
	"cmp"
	"encoding/json"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/orbit/orbit/internal/text"
)

// A symptom is wording, or a vendor's code, that gives away a kind of fault.
type symptom struct {
	kind    FaultKind
	codes   []string
	phrases []string
}

// symptoms are tried in order, and before the status: an empty balance often
// comes as 429, and a rate limit often speaks of too many tokens.
var symptoms = []symptom{
	{FaultQuota, []string{"1113"}, []string{
		"insufficient_quota", "exceeded_current_quota", "insufficient balance", "insufficient_balance", "insufficient credit",
		"insufficient_user_quota", "credit balance", "billing_hard_limit", "arrearage", "余额不足",
	}},
	{FaultModeration, []string{"1301"}, []string{
		"content exists risk", "content_filter", "content_policy_violation", "data_inspection_failed", "requires moderation",
	}},
	{FaultRateLimit, nil, []string{"rate limit", "rate_limit", "rate-limit", "too many requests", "tokens per min", "throttl"}},
	{FaultContextOverflow, []string{"1261"}, []string{
		"maximum context length", "context_length_exceeded", "context window", "context limit", "context length", "context size",
		"exceeded model token limit", "range of input length", "input token count", "prompt is too long", "prompt too long",
		"input is too long", "maximum prompt length", "reduce the length of the messages", truncatedPrompt,
	}},
}

// truncatedPrompt is what a chat template says once Ollama has cut the prompt.
const truncatedPrompt = "no user query found"

// Classify explains a refusal from its HTTP status and its body, which need
// not be JSON. The status is 0 for an error that came without one.
func Classify(status int, body []byte) *Fault {
	detail := errorIn(body)
	lower := strings.ToLower(detail.message + "\n" + string(body)) // in the body, the message may be escaped
	fault := &Fault{Kind: kindOf(status, detail.code, lower), Status: status}
	if isWebPage(body) {
		detail.message = errWebPage.Error()
	}
	fault.Message = cmp.Or(oneLine(detail.message), oneLine(string(body)), http.StatusText(status), "no reason given")
	if fault.Kind == FaultContextOverflow {
		fault.ContextLimit = number(patterns().limit, lower)
	}
	if strings.Contains(lower, truncatedPrompt) {
		fault.Message += "; the prompt was probably cut: " + smallWindowHint
	}
	if match := patterns().wait.FindStringSubmatch(lower); match != nil && fault.Passing() {
		fault.RetryAfter, _ = time.ParseDuration(match[1])
	}
	return fault
}

// streamFault explains an error that came under HTTP 200.
func streamFault(event []byte) *Fault {
	status, err := strconv.Atoi(errorIn(event).code)
	if err != nil || status < 400 || status > 599 {
		status = 0
	}
	return Classify(status, event)
}

func kindOf(status int, code, body string) FaultKind {
	if status == http.StatusPaymentRequired {
		return FaultQuota
	}
	for _, s := range symptoms {
		throttled := status == http.StatusTooManyRequests && s.kind == FaultContextOverflow
		if !throttled && (slices.Contains(s.codes, code) || containsAny(body, s.phrases...)) {
			return s.kind
		}
	}
	switch {
	case status == http.StatusUnauthorized, status == http.StatusForbidden, containsAny(body, "invalid_api_key", "api_key_invalid"):
		return FaultAuth
	case status == http.StatusTooManyRequests:
		return FaultRateLimit
	case status == http.StatusRequestEntityTooLarge:
		return FaultContextOverflow
	case status == http.StatusRequestTimeout, status == http.StatusGatewayTimeout:
		return FaultTimeout
	case status == http.StatusNotFound, status == http.StatusMethodNotAllowed, status/100 == 3:
		return FaultNotFound
	case status/100 == 4 && status != http.StatusConflict:
		return FaultBadRequest
	default:
		return FaultServer
	}
}

type errorDetail struct{ message, code string }

// errorIn digs the provider's words out of the shapes in which errors come.
func errorIn(body []byte) errorDetail {
	var value any
	_ = json.Unmarshal(body, &value) // the caller falls back on the body itself
	return detailOf(value)
}

func detailOf(value any) errorDetail {
	switch value := value.(type) {
	case string:
		return errorDetail{message: value}
	case []any:
		if len(value) > 0 {
			return detailOf(value[0])
		}
	case map[string]any:
		for _, key := range []string{"error", "choices", "detail"} {
			if inner := detailOf(value[key]); inner != (errorDetail{}) {
				return inner
			}
		}
		var detail errorDetail
		detail.message, _ = value["message"].(string)
		detail.code, _ = value["code"].(string)
		if code, ok := value["code"].(float64); ok {
			detail.code = strconv.FormatFloat(code, 'f', -1, 64)
		}
		// OpenRouter's own message is only "Provider returned error".
		metadata, _ := value["metadata"].(map[string]any)
		if raw, ok := metadata["raw"].(string); ok {
			detail.message += ": " + raw
		}
		return detail
	}
	return errorDetail{}
}

// oneLine makes a provider's words fit to print.
func oneLine(s string) string { return text.Safe(text.Line(s, 1000)) }

type patternSet struct{ limit, input, requested, output, wait *regexp.Regexp }

var patterns = sync.OnceValue(func() patternSet {
	const n = `(\d+(?:,\d{3})*)`
	return patternSet{
		limit: regexp.MustCompile(`(?:(?:context|prompt) (?:length|size|window)(?: is only| is| of)? \(?|token limit: |` +
			`input length should be \[\d+, ?|tokens allowed \(?|n_ctx"?: ?|\d (?:tokens )?> )` + n),
		input:     regexp.MustCompile(n + ` (?:input tokens|in the messages|in your prompt|\+ \d+ >)`),
		requested: regexp.MustCompile(`requested(?: about| a total of|:)? ` + n),
		output:    regexp.MustCompile(n + ` (?:in|for) the (?:completion|output)`),
		wait:      regexp.MustCompile(`(?:try again in |retry in |"retrydelay": ?")((?:[\d.]+(?:ms|h|m|s))+)`),
	}
})

// number returns the count that pattern captures in s, or 0.
func number(pattern *regexp.Regexp, s string) int {
	match := pattern.FindStringSubmatch(s)
	if match == nil {
		return 0
	}
	n, err := strconv.ParseInt(strings.ReplaceAll(match[1], ",", ""), 10, 32)
	if err != nil {
		return 0
	}
	return int(n)
}

// roomForOutput reads from an overflow how long a reply would still fit. It is
// 0 unless that is less than was asked for, so that asking for less can help.
func roomForOutput(fault *Fault, outputLimit int) int {
	message := strings.ToLower(fault.Message)
	asked := cmp.Or(number(patterns().output, message), outputLimit)
	input := cmp.Or(number(patterns().input, message), number(patterns().requested, message)-asked)
	room := fault.ContextLimit - input
	if input <= 0 || room >= asked {
		return 0
	}
	return room - room/50 // some servers count only roughly
}
