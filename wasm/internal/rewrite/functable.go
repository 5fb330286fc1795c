package rewrite

import (
	"bytes"
	"encoding/binary"
)

// The runtime finds a function from a program counter by a table with a bucket
// for every 4,096 of them. On wasm each function has 65,536, so the table takes
// 320 bytes a function to say only that bucket i starts in function i/16.
const (
	bucketBytes        = 20
	bucketsPerFunction = 16
)

// takeFunctionTable clears that table in memory, and gives a function that writes it
// again, or nil if there is none. Only numbers that follow the rule are cleared,
// so the result is right whatever the bytes that match may be.
func takeFunctionTable(memory []byte) *function {
	opening := make([]byte, 3*bucketsPerFunction*bucketBytes)
	for bucket := range 3 * bucketsPerFunction {
		opening[bucket*bucketBytes] = byte(bucket / bucketsPerFunction)
	}
	start := bytes.Index(memory, opening)
	if start < 0 {
		return nil
	}
	buckets := 0
	for at := start; at+4 <= len(memory); at += bucketBytes {
		if binary.LittleEndian.Uint32(memory[at:]) != uint32(buckets/bucketsPerFunction) {
			break
		}
		clear(memory[at : at+4])
		buckets++
	}

	const bucket, i32 = 0, 0x7f
	constant := func(value int) instruction { return instruction{op: opI32Const, arg: int64(value)} }
	return &function{locals: []byte{1, 1, i32}, code: listing{
		{op: opLoop, arg: noResult},
		{op: opLocalGet, arg: bucket}, constant(bucketBytes), {op: opI32Mul},
		{op: opLocalGet, arg: bucket}, constant(bucketsPerFunction), {op: opI32DivU},
		{op: opI32Store, arg: int64(start)},
		{op: opLocalGet, arg: bucket}, constant(1), {op: opI32Add}, {op: opLocalTee, arg: bucket},
		constant(buckets), {op: opI32LtU}, {op: opBrIf},
		{op: opEnd},
		{op: opEnd},
	}}
}
