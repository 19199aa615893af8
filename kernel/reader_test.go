package kernel_test

import (
	"bytes"
	"compress/zlib"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"reflect"
	"strings"
	"testing"

	"github.com/orbit/orbit/kernel"
)

// chain completes lines that lack their hash, as docs/journal.md describes.
func chain(bodies ...string) string {
	var journal strings.Builder
	hash := ""
	for _, body := range bodies {
		hash = fmt.Sprintf("%x", sha256.Sum256([]byte(hash+body)))
		fmt.Fprintf(&journal, "%s,\"hash\":%q}\n", body, hash)
	}
	return journal.String()
}

func packed(size int, payload string) string {
	var out bytes.Buffer
	w := zlib.NewWriter(&out)
	_, _ = io.WriteString(w, payload)
	_ = w.Close()
	return fmt.Sprintf(`,"size":%d,"zlib":%q`, size, base64.StdEncoding.EncodeToString(out.Bytes()))
}

const firstBody = `{"seq":1,"v":1,"type":"window"`

func TestTheReaderNamesTheDamagedLine(t *testing.T) {
	good := lines([]byte(chain(firstBody, `{"seq":2,"type":"outcome","result":7`, `{"seq":3,"type":"seal"`)))
	const payload = `,"args":1`
	for journal, want := range map[string]string{
		good[0] + strings.Replace(good[1], ":7", ":8", 1): "line 2 does not match its hash",
		good[0] + good[2]:                                                      "line 2 holds record 3",
		good[0] + "\n" + good[1]:                                               "line 2 is blank",
		good[0] + "garbage\n" + good[1]:                                        "line 2 is not a record",
		`{"other":"shape","v":2}` + "\n":                                       "line 1 is in format 2",
		chain(firstBody + `,"args":"open`):                                     "line 1 is not a record",
		chain(firstBody, `{"seq":2,"type":"anchor"`):                           "line 2 is not a record",
		chain(firstBody + packed(1<<40, payload)):                              "the limit is",
		chain(firstBody + packed(len(payload)-1, payload)):                     "does not hold the 8 bytes",
		chain(firstBody + packed(len(payload)+1, payload)):                     "does not hold the 10 bytes",
		chain(firstBody + packed(len(packed(9, payload)), packed(9, payload))): "line 1 is not a record",
	} {
		_, err := kernel.NewReader(strings.NewReader(journal), kernel.Position{}).Rest()
		says(t, err, want)
	}
}

func TestAJournalSavedOnWindowsReadsTheSame(t *testing.T) {
	clean := twoWindows(t).bytes()
	saved := append([]byte("\ufeff"), bytes.ReplaceAll(clean, []byte("\n"), []byte("\r\n"))...)
	equal(t, reflect.DeepEqual(parse(t, saved), parse(t, clean)), true)
}

func TestAReaderFollowsAGrowingJournal(t *testing.T) {
	whole := twoWindows(t).bytes()
	var growing bytes.Buffer
	var read []*kernel.Record
	reader := kernel.NewReader(&growing, kernel.Position{})
	for _, b := range whole {
		growing.WriteByte(b)
		records, err := reader.Rest()
		check(t, err)
		equal(t, reader.Torn(), b != '\n')
		if read = append(read, records...); len(records) > 0 {
			at := reader.Position()
			rest, err := kernel.NewReader(bytes.NewReader(whole[at.Offset:]), at).Rest()
			check(t, err)
			equal(t, len(read)+len(rest), len(lines(whole)))
		}
	}
	equal(t, reflect.DeepEqual(read, parse(t, whole)), true)
}

func TestOnlyLargeRecordsAreCompressed(t *testing.T) {
	for _, c := range []struct {
		tier  kernel.Tier
		size  int
		plain bool
	}{{kernel.Standard(), 1900, true}, {kernel.Standard(), 2100, false}, {kernel.Sandbox(), 100_000, true}} {
		r, text := newRig(t, kernel.Config{Tier: c.tier}), strings.Repeat("x", c.size)
		call(t, r.Gateway, "", "echo", text) // the text is stored twice
		equal(t, bytes.Contains(r.bytes(), []byte(text)), c.plain)
		equal(t, string(r.records()[1].Result), `"`+text+`"`)
	}
}

// FuzzReader gives each line a valid hash too, since otherwise little gets past
// the chain.
func FuzzReader(f *testing.F) {
	f.Add(firstBody + "\n" + `{"seq":2,"type":"outcome","stream":"s","index":0,"decision":{"tokens":1},"args":["\\",{"a":"\""}],"error":{"code":"c"}`)
	f.Add(firstBody + packed(9, `,"args":1`))
	f.Add(`{"seq":9,"v":1,"type":"anchor","args":{"hash":"","next":{"s":1}}`)
	f.Fuzz(func(t *testing.T, text string) {
		for _, journal := range []string{text, chain(strings.Split(text, "\n")...)} {
			records, err := kernel.NewReader(strings.NewReader(journal), kernel.Position{}).Rest()
			if _, ok := errors.AsType[*kernel.DamageError](err); err != nil && !ok {
				t.Fatal(err)
			}
			if audit(journal, key).OK {
				t.Fatal("a journal that nobody signed passed its audit")
			}
			equal(t, kernel.Diff(records, records), nil)
			kernel.New(kernel.Config{Unrecorded: true}).Restore(records)
		}
	})
}
