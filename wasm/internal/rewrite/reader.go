package rewrite

import (
	"encoding/binary"
	"errors"
)

var errCutShort = errors.New("it ends in the middle of a value")

// reader takes values from the front of its bytes. After a failure it is empty, and gives zeros.
type reader struct {
	rest []byte
	err  error
}

func (r *reader) fail(err error) {
	if r.rest = nil; r.err == nil {
		r.err = err
	}
}

func (r *reader) bytes(length uint64) []byte {
	if length > uint64(len(r.rest)) {
		r.fail(errCutShort)
		return nil
	}
	taken := r.rest[:length:length]
	r.rest = r.rest[length:]
	return taken
}

func (r *reader) byte() byte {
	if taken := r.bytes(1); taken != nil {
		return taken[0]
	}
	return 0
}

// sized takes a length, and then so many bytes.
func (r *reader) sized() []byte { return r.bytes(r.unsigned()) }

// count takes the length of a list, of which each item has a byte at least.
func (r *reader) count() int {
	count := r.unsigned()
	if count > uint64(len(r.rest)) {
		r.fail(errCutShort)
		return 0
	}
	return int(count)
}

func (r *reader) unsigned() uint64 {
	value, length := binary.Uvarint(r.rest)
	if length <= 0 {
		r.fail(errCutShort)
		return 0
	}
	r.rest = r.rest[length:]
	return value
}

// signed takes a LEB128 number, which is not the zigzag form of binary.Varint.
func (r *reader) signed() (value int64) {
	for shift := 0; ; shift += 7 {
		next := r.byte()
		if next < 0x80 {
			return value | int64(int8(next<<1)>>1)<<shift
		}
		value |= int64(next&0x7f) << shift
	}
}

func appendSigned(to []byte, value int64) []byte {
	for ; value < -0x40 || value >= 0x40; value >>= 7 {
		to = append(to, byte(value)|0x80)
	}
	return append(to, byte(value)&0x7f)
}

func appendUnsigned(to []byte, value int) []byte { return binary.AppendUvarint(to, uint64(value)) }

func appendSized(to, content []byte) []byte {
	return append(appendUnsigned(to, len(content)), content...)
}
