package kernel

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"strconv"
	"sync"
)

const (
	hashOpen  = `,"hash":"`
	hashClose = `"}`
	hashWidth = len(hashOpen) + 2*sha256.Size + len(hashClose)
	// keptBuffer is the largest scratch buffer that is held on to for reuse.
	keptBuffer = 1 << 20
)

// An encoder turns records into lines. It writes the JSON by hand, which is
// several times quicker than encoding/json.
type encoder struct {
	plain    bool
	buffer   []byte
	deflater deflater
}

// encode links the record to the one whose hash is previous, and returns its
// line, which is valid until the next call.
func (e *encoder) encode(r *Record, previous string) ([]byte, error) {
	// The line follows the previous hash in the buffer, so both hash in one go.
	line := appendHeader(append(e.buffer[:0], previous...), r)
	payload := len(line)
	line = appendRaw(line, `,"args":`, r.Args)
	line = appendRaw(line, `,"result":`, r.Result)
	if r.Error != nil {
		failure, err := marshal(r.Error)
		if err != nil {
			return nil, fmt.Errorf("record %d: %w", r.Seq, err)
		}
		line = appendRaw(line, `,"error":`, failure)
	}
	if size := len(line); !e.plain && size-len(previous) >= compressFrom {
		line = e.deflater.pack(line, payload)
		r.Saved = size - len(line)
	}
	sum := hexSum(line)
	r.Hash = string(sum[:])
	line = append(append(append(line, hashOpen...), r.Hash...), hashClose+"\n"...)
	if cap(line) <= keptBuffer {
		e.buffer = line
	}
	return line[len(previous):], nil
}

func hexSum(data []byte) (digits [2 * sha256.Size]byte) {
	sum := sha256.Sum256(data)
	hex.Encode(digits[:], sum[:])
	return digits
}

func appendHeader(line []byte, r *Record) []byte {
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
	line = appendString(line, `,"plugin":`, r.Plugin)
	line = appendString(line, `,"agent":`, r.Agent)
	line = appendString(line, `,"trace":`, r.Trace)
	switch {
	case r.Decision == nil:
		return line
	case *r.Decision == Decision{}:
		return append(line, `,"decision":{}`...)
	}
	decision, _ := marshal(r.Decision) // plain fields always encode
	return appendRaw(line, `,"decision":`, decision)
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

// A marshaler is a json.Encoder that keeps what it last wrote.
type marshaler struct {
	encoder *json.Encoder
	last    []byte
}

func (m *marshaler) Write(p []byte) (int, error) {
	m.last = append(m.last, p...)
	return len(p), nil
}

var marshalers = sync.Pool{New: func() any {
	m := new(marshaler)
	m.encoder = json.NewEncoder(m)
	m.encoder.SetEscapeHTML(false)
	return m
}}

// marshal is json.Marshal without the escaping of <, > and &, which would make
// source code longer and harder to search.
func marshal(value any) (json.RawMessage, error) {
	m := marshalers.Get().(*marshaler)
	err := m.encoder.Encode(value)
	raw := bytes.TrimSuffix(m.last, []byte("\n"))
	m.last = nil
	marshalers.Put(m)
	return raw, err
}
