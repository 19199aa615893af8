package kernel

import (
	"bytes"
	"compress/zlib"
	"encoding/base64"
	"fmt"
	"io"
	"strconv"
)

const (
	// compressFrom keeps ordinary records searchable as text.
	compressFrom = 4 << 10
	// maxInflated bounds what one line may expand to. A larger record is
	// stored as it is.
	maxInflated = 64 << 20
	// maxRatio is the most that deflate can achieve.
	maxRatio = 1032
)

// A deflater compresses payloads. Each journal keeps its own: a compressor is
// large, and a sync.Pool would build a new one after most garbage collections.
type deflater struct {
	writer *zlib.Writer
	packed bytes.Buffer
}

// pack replaces line[payload:] by its compressed form, if that is shorter.
func (d *deflater) pack(line []byte, payload int) []byte {
	const framing = len(`,"size":67108864,"zlib":""`)
	size := len(line) - payload
	if size > maxInflated {
		return line
	}
	if d.writer == nil {
		d.writer, _ = zlib.NewWriterLevel(nil, zlib.BestSpeed) // the level is valid
	}
	d.packed.Reset()
	d.writer.Reset(&d.packed)
	_, _ = d.writer.Write(line[payload:]) // a bytes.Buffer takes everything
	_ = d.writer.Close()
	if base64.StdEncoding.EncodedLen(d.packed.Len())+framing < size {
		line = strconv.AppendInt(append(line[:payload], `,"size":`...), int64(size), 10)
		line = append(base64.StdEncoding.AppendEncode(append(line, `,"zlib":"`...), d.packed.Bytes()), '"')
	}
	if d.packed.Cap() > keptBuffer {
		d.packed = bytes.Buffer{}
	}
	return line
}

// An inflater undoes a deflater's work, reusing its window.
type inflater struct {
	reader io.ReadCloser
	packed []byte
	source bytes.Reader
}

func (f *inflater) unpack(encoded []byte, size int64) (payload []byte, err error) {
	if f.packed, err = base64.StdEncoding.AppendDecode(f.packed[:0], encoded); err != nil {
		return nil, err
	}
	if limit := min(maxInflated, maxRatio*int64(len(f.packed))); size <= 0 || size > limit {
		return nil, fmt.Errorf("it claims %d bytes, and the limit is %d", size, limit)
	}
	f.source.Reset(f.packed)
	if resetter, ok := f.reader.(zlib.Resetter); ok {
		err = resetter.Reset(&f.source, nil)
	} else {
		f.reader, err = zlib.NewReader(&f.source)
	}
	if err != nil {
		return nil, err
	}
	payload = make([]byte, size+1)
	if n, err := io.ReadFull(f.reader, payload); int64(n) != size || f.source.Len() > 0 || err != io.ErrUnexpectedEOF {
		return nil, fmt.Errorf("it does not hold the %d bytes that it claims", size)
	}
	return payload[:size], nil
}
