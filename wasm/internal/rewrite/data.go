package rewrite

import (
	"bytes"
	"errors"
	"slices"
)

// maxGap is the longest run of zeros within a segment. The linker starts a new
// one at every few zeros, and the headers of so many compress worse than zeros do.
const maxGap = 4096

// readMemory gives the start of a new instance's memory, as the data segments leave it.
func readMemory(data []byte) (memory []byte, err error) {
	r := reader{rest: data}
	for range r.count() {
		mode, op, address, end, content := r.byte(), r.byte(), r.signed(), r.byte(), r.sized()
		if mode != 0 || op != opI32Const || address < 0 || address != int64(int32(address)) || end != opEnd {
			r.fail(errors.New("a segment has no fixed address"))
			break
		}
		if missing := int(address) + len(content) - len(memory); missing > 0 {
			memory = append(memory, make([]byte, missing)...)
		}
		copy(memory[address:], content)
	}
	return memory, r.err
}

func encodeMemory(memory []byte) []byte {
	var segments [][]byte
	gap := make([]byte, maxGap+1)
	for rest := memory; ; {
		if rest = bytes.TrimLeft(rest, "\x00"); len(rest) == 0 {
			return append(appendUnsigned(nil, len(segments)), slices.Concat(segments...)...)
		}
		head := append(appendSigned([]byte{0, opI32Const}, int64(len(memory)-len(rest))), opEnd)
		var content []byte
		content, rest, _ = bytes.Cut(rest, gap)
		segments = append(segments, appendSized(head, bytes.TrimRight(content, "\x00")))
	}
}
