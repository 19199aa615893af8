package kernel_test

import (
	"bytes"
	"encoding/json"
	"reflect"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/orbit/orbit/internal/property"
	"github.com/orbit/orbit/kernel"
)

func TestRecordsComeBackAsWritten(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		text := rapid.OneOf(rapid.String(), rapid.StringOf(rapid.SampledFrom([]rune(`"\{}[],:a`))))
		value := func(label string) json.RawMessage {
			raw, _ := json.Marshal(map[string]any{text.Draw(t, label): []any{
				strings.Repeat(text.Draw(t, label), rapid.SampledFrom([]int{1, 2000}).Draw(t, "times")), 1.5, nil}})
			return raw
		}
		var out bytes.Buffer
		var written []*kernel.Record
		journal := kernel.NewJournal(&out)
		for i := range rapid.IntRange(1, 4).Draw(t, "records") {
			record := &kernel.Record{Type: kernel.Outcome, Stream: "s" + text.Draw(t, "stream"), Index: i,
				Method: text.Draw(t, "method"), Args: value("args"), Result: value("result")}
			if rapid.Bool().Draw(t, "governed") {
				record.Plugin, record.Agent, record.Trace = "p", "a", "t"
				record.Decision = &kernel.Decision{Tokens: rapid.IntRange(0, 1).Draw(t, "tokens")}
				record.Error = &kernel.Error{Code: "c", Message: text.Draw(t, "message")}
			}
			if err := journal.Append(record, false); err != nil {
				t.Fatal(err)
			}
			written = append(written, record)
		}
		for line := range bytes.Lines(out.Bytes()) {
			if !json.Valid(line) {
				t.Fatalf("not JSON: %s", line)
			}
		}
		read, err := kernel.NewReader(&out, kernel.Position{}).Rest()
		if err != nil || !reflect.DeepEqual(read, written) {
			t.Fatalf("wrote %+v, read %+v, %v", written, read, err)
		}
	})
}
