package checkpoint

import (
	"bufio"
	"bytes"
	"compress/flate"
	"encoding/binary"
	"errors"
	"io"
	"math"
	"os"
	"sort"
	"strings"
	"sync"
)

// The object types and the layout of a version 2 index, from gitformat-pack.
const (
	objectBlob        = 3
	objectOffsetDelta = 6
	objectIDDelta     = 7

	indexHeader   = "\xfftOc\x00\x00\x00\x02"
	indexNames    = int64(len(indexHeader) + 256*4)
	idSize        = int64(len(ID{}))
	maxDeltaDepth = 4096
	zlibHeader    = 2
)

var errBadPack = errors.New("not a valid git pack")

// A pack reads blobs from a git pack file. It is safe for concurrent use.
type pack struct {
	data  *os.File
	index func() []byte // empty if it is unusable
}

func openPack(name string) (*pack, error) {
	data, err := os.Open(name)
	return &pack{data: data, index: sync.OnceValue(func() []byte {
		index, _ := readRegular(packIndexName(name), 1<<30)
		return index
	})}, err
}

func packIndexName(name string) string { return strings.TrimSuffix(name, ".pack") + ".idx" }

func readPacked(name string, offset int64) ([]byte, error) {
	p, err := openPack(name)
	if err != nil {
		return nil, err
	}
	defer p.data.Close()
	return p.read(offset, 0)
}

// findInIndex returns the offset of an object in its pack.
func findInIndex(index []byte, id ID) (int64, bool) {
	if int64(len(index)) < indexNames || string(index[:len(indexHeader)]) != indexHeader {
		return 0, false
	}
	count := int64(binary.BigEndian.Uint32(index[indexNames-4:]))
	offsets, large := indexNames+count*(idSize+4), indexNames+count*(idSize+8)
	if large > int64(len(index)) {
		return 0, false
	}
	i, found := sort.Find(int(count), func(i int) int { return bytes.Compare(id[:], index[indexNames+int64(i)*idSize:][:idSize]) })
	if !found {
		return 0, false
	}
	offset := int64(binary.BigEndian.Uint32(index[offsets+4*int64(i):]))
	if offset <= math.MaxInt32 {
		return offset, true
	}
	if at := large + 8*(offset&math.MaxInt32); at+8 <= int64(len(index)) {
		return int64(binary.BigEndian.Uint64(index[at:])), true
	}
	return 0, false
}

// offsetVarint decodes git's big-endian offset encoding. n is 0 if it is invalid.
func offsetVarint(data []byte) (value int64, n int) {
	for i, b := range data[:min(len(data), 8)] {
		value = value<<7 | int64(b&0x7f)
		if b < 0x80 {
			return value, i + 1
		}
		value++
	}
	return 0, 0
}

// An object is the header of a blob, or of a delta that makes one.
type object struct {
	size int64 // of the body once inflated
	body int64 // where the deflate stream starts
	base int64 // the delta's base; 0 for a whole blob
}

func (p *pack) header(offset int64) (object, error) {
	var buffer [48]byte
	if n, _ := p.data.ReadAt(buffer[:], offset); n == 0 {
		return object{}, errBadPack
	}
	o, used := object{size: int64(buffer[0] & 0x0f)}, 1
	if buffer[0] >= 0x80 {
		high, n := binary.Uvarint(buffer[1:8])
		if n <= 0 {
			return o, errBadPack
		}
		o.size, used = o.size|int64(high)<<4, 1+n
	}
	valid := true
	switch buffer[0] >> 4 & 7 {
	case objectBlob:
	case objectOffsetDelta:
		back, n := offsetVarint(buffer[used:])
		o.base, used, valid = offset-back, used+n, back > 0 && back < offset
	case objectIDDelta:
		o.base, valid = findInIndex(p.index(), ID(buffer[used:]))
		used += int(idSize)
	default:
		valid = false
	}
	if !valid {
		return o, errBadPack
	}
	o.body = offset + int64(used) + zlibHeader
	return o, nil
}

type inflater struct {
	source *bufio.Reader
	io.ReadCloser
}

var inflaters = sync.Pool{New: func() any { return &inflater{bufio.NewReader(nil), flate.NewReader(nil)} }}

// inflate returns at most the first size bytes.
func inflate(deflated io.Reader, size int64) ([]byte, error) {
	z := inflaters.Get().(*inflater)
	defer inflaters.Put(z)
	z.source.Reset(deflated)
	if err := z.ReadCloser.(flate.Resetter).Reset(z.source, nil); err != nil {
		return nil, err
	}
	return io.ReadAll(io.LimitReader(z, size))
}

// size returns the length of the blob at an offset without building it.
func (p *pack) size(offset int64) (int64, error) {
	o, err := p.header(offset)
	if err != nil || o.base == 0 {
		return o.size, err
	}
	// The decompressor fills its window before it yields a byte, unless its input
	// ends. This much holds any table of codes, and the two sizes after it.
	const deflatedStart = 340
	start, err := inflate(io.NewSectionReader(p.data, o.body, deflatedStart), 2*binary.MaxVarintLen64)
	size, _ := deltaSizes(start)
	return size, err
}

func (p *pack) read(offset int64, depth int) ([]byte, error) {
	o, err := p.header(offset)
	if err != nil || depth > maxDeltaDepth {
		return nil, errBadPack
	}
	body, err := inflate(io.NewSectionReader(p.data, o.body, math.MaxInt64-o.body), o.size)
	if err != nil || o.base == 0 {
		return body, err
	}
	base, err := p.read(o.base, depth+1)
	if err != nil {
		return nil, err
	}
	return applyDelta(base, body)
}

// deltaSizes returns the size of a delta's result, or -1, and its instructions.
func deltaSizes(delta []byte) (size int64, instructions []byte) {
	for range 2 { // the base's size comes first
		value, n := binary.Uvarint(delta)
		if n <= 0 {
			return -1, nil
		}
		size, delta = int64(value), delta[n:]
	}
	return size, delta
}

func applyDelta(base, delta []byte) ([]byte, error) {
	size, delta := deltaSizes(delta)
	var out []byte
	for len(delta) > 0 && int64(len(out)) < size {
		op := int(delta[0])
		delta = delta[1:]
		if op < 0x80 { // insert the next op bytes
			if op == 0 || op > len(delta) {
				return nil, errBadPack
			}
			out, delta = append(out, delta[:op]...), delta[op:]
			continue
		}
		var operands int64 // copy: four bytes of offset, three of length
		for bit := range 7 {
			if op&(1<<bit) == 0 {
				continue
			}
			if len(delta) == 0 {
				return nil, errBadPack
			}
			operands, delta = operands|int64(delta[0])<<(8*bit), delta[1:]
		}
		from, length := operands&math.MaxUint32, operands>>32
		if length == 0 {
			length = 0x10000
		}
		if from+length > int64(len(base)) {
			return nil, errBadPack
		}
		out = append(out, base[from:from+length]...)
	}
	if int64(len(out)) != size {
		return nil, errBadPack
	}
	return out, nil
}
