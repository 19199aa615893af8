package kernel

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
)

var errSyntax = errors.New("it is not in the journal's format")

// A decoder turns lines into records. It only finds where each value ends, and
// leaves arguments and results unparsed inside the line: their hash vouches for
// them, and most are never looked at.
type decoder struct {
	names    map[string]string // streams, channels and methods repeat
	inflater inflater
}

// maxNames bounds the cache of names for a reader that follows for ever.
const maxNames = 4096

// decode fills r from a line that has lost its hash field. It overwrites the
// opening brace, so that every member starts with a comma.
func (d *decoder) decode(r *Record, body []byte) error {
	if !bytes.HasPrefix(body, []byte(`{"seq":`)) {
		return errSyntax
	}
	body[0] = ','
	return d.members(r, body)
}

func (d *decoder) members(r *Record, rest []byte) (err error) {
	var size int64
	for len(rest) > 0 && err == nil {
		var key, value []byte
		if key, value, rest = nextMember(rest); len(value) == 0 {
			return errSyntax
		}
		switch string(key) {
		case "seq":
			r.Seq, err = strconv.Atoi(string(value))
		case "v":
			r.Version, err = strconv.Atoi(string(value))
		case "index":
			r.Index, err = strconv.Atoi(string(value))
		case "at":
			r.At, err = strconv.ParseInt(string(value), 10, 64)
		case "ms":
			r.Millis, err = strconv.ParseInt(string(value), 10, 64)
		case "size":
			size, err = strconv.ParseInt(string(value), 10, 64)
		case "type":
			err = d.name((*string)(&r.Type), value)
		case "stream":
			err = d.name(&r.Stream, value)
		case "channel":
			err = d.name(&r.Channel, value)
		case "method":
			err = d.name(&r.Method, value)
		case "plugin":
			err = d.name(&r.Plugin, value)
		case "agent":
			err = d.name(&r.Agent, value)
		case "trace":
			err = d.name(&r.Trace, value)
		case "args":
			r.Args = value
		case "result":
			r.Result = value
		case "error":
			err = json.Unmarshal(value, &r.Error)
		case "decision":
			if r.Decision = new(Decision); string(value) != "{}" {
				err = json.Unmarshal(value, r.Decision)
			}
		case "zlib":
			err = d.inflate(r, value, size)
		}
	}
	return err
}

func (d *decoder) inflate(r *Record, value []byte, size int64) error {
	if r.Saved != 0 {
		return errSyntax // a payload is compressed once
	}
	payload, err := d.inflater.unpack(bytes.Trim(value, `"`), size)
	if err != nil {
		return fmt.Errorf("its payload cannot be decompressed: %w", err)
	}
	stored := len(`,"size":,"zlib":`) + len(strconv.FormatInt(size, 10)) + len(value)
	r.Saved = max(1, len(payload)-stored)
	return d.members(r, payload)
}

func (d *decoder) name(name *string, literal []byte) error {
	known, ok := d.names[string(literal)]
	if ok {
		*name = known
		return nil
	}
	if err := json.Unmarshal(literal, name); err != nil {
		return err
	}
	if d.names == nil || len(d.names) == maxNames {
		d.names = map[string]string{}
	}
	d.names[string(literal)] = *name
	return nil
}

// nextMember splits `,"key":value` off data. The value is empty if there is none.
func nextMember(data []byte) (key, value, rest []byte) {
	if len(data) < 2 || data[0] != ',' || data[1] != '"' {
		return nil, nil, nil
	}
	colon := stringEnd(data, 1) + 1
	if colon >= len(data) || data[colon] != ':' {
		return nil, nil, nil
	}
	value, rest = nextValue(data[colon+1:])
	return data[2 : colon-1], value, rest
}

// nextValue splits data at the first comma that is outside any string, array or
// object. The value is empty if one of those is left open.
func nextValue(data []byte) (value, rest []byte) {
	depth, end := 0, 0
	for ; end < len(data) && (depth > 0 || data[end] != ','); end++ {
		switch data[end] {
		case '"':
			end = stringEnd(data, end)
		case '{', '[':
			depth++
		case '}', ']':
			depth--
		}
	}
	if depth != 0 || end > len(data) {
		return nil, nil
	}
	return data[:end:end], data[end:]
}

// stringEnd finds the quote that closes the string which opens at start, or
// returns len(data).
func stringEnd(data []byte, start int) int {
	for at := start; ; {
		next := bytes.IndexByte(data[at+1:], '"')
		if next < 0 {
			return len(data)
		}
		at += 1 + next
		escaped := false
		for back := at - 1; data[back] == '\\'; back-- {
			escaped = !escaped
		}
		if !escaped {
			return at
		}
	}
}
