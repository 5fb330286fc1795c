package rewrite

import (
	"bytes"
	"math"
	"slices"
	"testing"
)

func TestSignedNumbersKeepTheirValueAtEveryBoundary(t *testing.T) {
	for value, want := range map[int64][]byte{63: {0x3f}, 64: {0xc0, 0}, -64: {0x40}, -65: {0xbf, 0x7f}} {
		if got := appendSigned(nil, value); !bytes.Equal(got, want) {
			t.Errorf("%d is written as %x, want %x", value, got, want)
		}
	}
	values := []int64{math.MinInt64, math.MaxInt64}
	for bit := range 63 {
		values = append(values, 1<<bit-1, 1<<bit, -1<<bit, -1<<bit-1)
	}
	for _, value := range values {
		r := reader{rest: appendSigned(nil, value)}
		if got := r.signed(); got != value || r.err != nil || len(r.rest) > 0 {
			t.Errorf("%d is read as %d, leaving %x: %v", value, got, r.rest, r.err)
		}
	}
}

func TestInstructionsOfLaterProposalsAreUnknown(t *testing.T) {
	for name, code := range map[string][]byte{
		"memory.init":       {opPrefixed, 8, 0, 0},
		"a second memory's": {opFirstLoad, 0x42, 1, 0},
		"return_call":       {0x12, 0},
		"ref.null":          {0xd0, 0x70},
	} {
		if _, known := readFunction(slices.Concat([]byte{0}, code, []byte{opEnd})); known {
			t.Errorf("%s is taken for a known instruction", name)
		}
	}
}

func TestTheFunctionTableIsTakenAsFarAsItFollowsItsRule(t *testing.T) {
	const start, buckets = 3, 100
	for _, tail := range [][]byte{nil, {6, 0, 0}, {7, 0, 0, 0}} {
		want := slices.Concat([]byte{9, 9, 9}, make([]byte, buckets*bucketBytes), tail)
		want[start+60*bucketBytes+4] = 9
		memory := slices.Clone(want)
		for bucket := range buckets {
			memory[start+bucket*bucketBytes] = byte(bucket / bucketsPerFunction)
		}
		fill := takeFunctionTable(memory)
		if !bytes.Equal(memory, want) {
			t.Errorf("before %v, other bytes than the table's numbers are cleared", tail)
		}
		if !slices.ContainsFunc(fill.code, func(i instruction) bool { return i.is(opI32Const, buckets) }) {
			t.Errorf("before %v, another number of buckets is filled", tail)
		}
	}
	if takeFunctionTable(make([]byte, 4096)) != nil {
		t.Error("a table was found among zeros")
	}
}

func TestMemoryIsReadAsItWasWritten(t *testing.T) {
	for _, gap := range []int{0, 1, maxGap, maxGap + 1, 3 * maxGap} {
		zeros := make([]byte, gap)
		memory := slices.Concat(zeros, []byte{0xff, 1}, zeros, []byte{0xc3}, zeros, []byte{3})
		data := encodeMemory(slices.Concat(memory, zeros))
		if read, err := readMemory(data); err != nil || !bytes.Equal(read, memory) {
			t.Errorf("with gaps of %d it is read differently: %v", gap, err)
		}
		if joined := data[0] == 1; joined != (gap <= maxGap) {
			t.Errorf("gaps of %d give %d segments", gap, data[0])
		}
	}
}
