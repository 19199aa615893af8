package kernel

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"strconv"
)

// FormatVersion is the version of the journal format, which each journal
// states in its first record.
const FormatVersion = 1

// RecordType tells the kinds of record apart.
type RecordType string

const (
	// Window opens the span of records that one process writes. Args holds that
	// process's inputs.
	Window RecordType = "window"
	// Intent announces a call that is about to run.
	Intent RecordType = "intent"
	// Outcome ends a call that ran, with its Result or Error.
	Outcome RecordType = "outcome"
	// Refusal ends a call that did not run.
	Refusal RecordType = "refusal"
	// Seal closes a window, and signs every record before it.
	Seal RecordType = "seal"
)

// A Record is one line of a journal. Nobody changes it once it is appended.
type Record struct {
	Seq     int             `json:"seq"`         // the line number, from 1
	Version int             `json:"v,omitempty"` // on the first line only
	Type    RecordType      `json:"type"`
	At      int64           `json:"at"`           // when it was appended, in Unix milliseconds
	Millis  int64           `json:"ms,omitempty"` // how long the call ran
	Stream  string          `json:"stream,omitempty"`
	Index   int             `json:"index"` // of the call in its stream; an intent shares its outcome's
	Channel string          `json:"channel,omitempty"`
	Method  string          `json:"method,omitempty"`
	Args    json.RawMessage `json:"args,omitempty"`
	Result  json.RawMessage `json:"result,omitempty"`
	Error   *Error          `json:"error,omitempty"`
	Hash    string          `json:"hash"`
}

const (
	hashOpen  = `,"hash":"`
	hashClose = `"}`
	hashWidth = len(hashOpen) + 2*sha256.Size + len(hashClose)
)

// appendLine encodes the record by hand, which is several times quicker than
// encoding/json, and links it to the record whose hash is previous.
func (r *Record) appendLine(line []byte, previous string) []byte {
	start := len(line)
	line = strconv.AppendInt(append(line, `{"seq":`...), int64(r.Seq), 10)
	line = appendNumber(line, `,"v":`, int64(r.Version))
	line = appendString(line, `,"type":`, string(r.Type))
	line = appendNumber(line, `,"at":`, r.At)
	line = appendNumber(line, `,"ms":`, r.Millis)
	if r.Stream != "" {
		line = appendString(line, `,"stream":`, r.Stream)
		line = strconv.AppendInt(append(line, `,"index":`...), int64(r.Index), 10)
	}
	line = appendString(line, `,"channel":`, r.Channel)
	line = appendString(line, `,"method":`, r.Method)
	line = appendRaw(line, `,"args":`, r.Args)
	line = appendRaw(line, `,"result":`, r.Result)
	if r.Error != nil {
		failure, _ := marshal(r.Error) // the gateway has encoded it once already
		line = appendRaw(line, `,"error":`, failure)
	}
	r.Hash = link(previous, line[start:])
	return append(append(append(line, hashOpen...), r.Hash...), hashClose+"\n"...)
}

// link hashes a line's bytes, up to its hash field, after the previous hash.
func link(previous string, body []byte) string {
	hash := sha256.New()
	hash.Write([]byte(previous))
	hash.Write(body)
	return hex.EncodeToString(hash.Sum(nil))
}

func appendNumber(line []byte, key string, value int64) []byte {
	if value == 0 {
		return line
	}
	return strconv.AppendInt(append(line, key...), value, 10)
}

func appendString(line []byte, key, value string) []byte {
	if value == "" {
		return line
	}
	for i := range len(value) {
		if c := value[i]; c < ' ' || c > '~' || c == '"' || c == '\\' {
			quoted, _ := marshal(value) // a string always encodes
			return appendRaw(line, key, quoted)
		}
	}
	return append(append(append(append(line, key...), '"'), value...), '"')
}

func appendRaw(line []byte, key string, value []byte) []byte {
	if len(value) == 0 {
		return line
	}
	return append(append(line, key...), value...)
}

// marshal is json.Marshal without the escaping of <, > and &, which would make
// source code longer and harder to search.
func marshal(value any) (json.RawMessage, error) {
	var buffer bytes.Buffer
	encoder := json.NewEncoder(&buffer)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		return nil, err
	}
	return buffer.Bytes()[:buffer.Len()-1], nil
}
