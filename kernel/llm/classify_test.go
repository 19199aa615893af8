package llm_test

import (
	"testing"
	"time"

	"github.com/orbit/orbit/kernel/llm"
)

func TestClassify(t *testing.T) {
	for _, c := range []struct {
		status int
		body   string
		kind   llm.FaultKind
		limit  int
	}{
		{402, ``, llm.FaultQuota, 0},
		{429, `{"error":{"code":"insufficient_quota"}}`, llm.FaultQuota, 0},
		{429, `{"error":{"type":"exceeded_current_quota_error"}}`, llm.FaultQuota, 0},
		{429, `{"error":{"code":"1113"}}`, llm.FaultQuota, 0},
		{429, `{"error":{"code":1113}}`, llm.FaultQuota, 0},
		{401, `{"error":{"message":"Insufficient balance"}}`, llm.FaultQuota, 0},
		{429, `{"error":{"message":"request 1113 came too soon"}}`, llm.FaultRateLimit, 0},
		{429, `input token count is over the allowance`, llm.FaultRateLimit, 0},
		{413, `Request too large on tokens per minute; reduce the length of the messages`, llm.FaultRateLimit, 0},
		{400, `This model's maximum context length is 25,000 tokens.`, llm.FaultContextOverflow, 25000},
		{400, `Your request exceeded model token limit: 262144`, llm.FaultContextOverflow, 262144},
		{400, `Range of input length should be [1, 30720]`, llm.FaultContextOverflow, 30720},
		{400, `{"error":{"code":"1261"}}`, llm.FaultContextOverflow, 0},
		{400, `{"error":{"message":"exceeds the available context size","n_ctx":4096}}`, llm.FaultContextOverflow, 4096},
		{400, `The input token count (9) exceeds the maximum number of tokens allowed (8).`, llm.FaultContextOverflow, 8},
		{400, `{"error":{"metadata":{"raw":"prompt is too long: 9 tokens \u003e 8 maximum"}}}`, llm.FaultContextOverflow, 8},
		{413, `<html>`, llm.FaultContextOverflow, 0},
		{500, `no user query found in messages`, llm.FaultContextOverflow, 0},
		{400, `{"error":{"message":"Content Exists Risk"}}`, llm.FaultModeration, 0},
		{401, `{}`, llm.FaultAuth, 0},
		{400, `[{"error":{"details":[{"reason":"API_KEY_INVALID"}]}}]`, llm.FaultAuth, 0},
		{422, "missing field `content`", llm.FaultBadRequest, 0},
		{404, `null`, llm.FaultNotFound, 0},
		{504, ``, llm.FaultTimeout, 0},
		{529, `[]`, llm.FaultServer, 0},
	} {
		fault := llm.Classify(c.status, []byte(c.body))
		if fault.Kind != c.kind || fault.ContextLimit != c.limit || fault.Message == "" {
			t.Errorf("%d %s: got %#v, want %s with limit %d", c.status, c.body, fault, c.kind, c.limit)
		}
	}
}

func TestFaultKeepsTheProvidersWords(t *testing.T) {
	for body, want := range map[string]string{
		`{"error":{"message":"two\nlines"}}`:                     "two lines",
		`[{"error":{"message":"listed"}}]`:                       "listed",
		`{"detail":"plain"}`:                                     "plain",
		`{"error":{"message":"outer","metadata":{"raw":"why"}}}`: "outer: why",
		"not \x1b JSON":                                          "not ␛ JSON",
		"<!DOCTYPE html><html>":                                  "the server answered with a web page",
		"":                                                       "Bad Gateway",
	} {
		same(t, llm.Classify(502, []byte(body)).Message, want)
	}
}

func TestWaitIsReadFromTheBody(t *testing.T) {
	for body, want := range map[string]time.Duration{
		`Please try again in 1m2.5s.`:                    62500 * time.Millisecond,
		`[{"error":{"details":[{"retryDelay": "7s"}]}}]`: 7 * time.Second,
		`Please try again in a while.`:                   0,
	} {
		same(t, llm.Classify(429, []byte(body)).RetryAfter, want)
	}
}
