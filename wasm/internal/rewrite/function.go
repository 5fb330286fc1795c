package rewrite

import (
	"errors"
	"slices"
)

// The opcodes that the passes name, and the ends of the ranges that share a form.
const (
	opUnreachable  = 0x00
	opNop          = 0x01
	opBlock        = 0x02
	opLoop         = 0x03
	opIf           = 0x04
	opElse         = 0x05
	opEnd          = 0x0b
	opBr           = 0x0c
	opBrIf         = 0x0d
	opBrTable      = 0x0e
	opReturn       = 0x0f
	opCall         = 0x10
	opCallIndirect = 0x11
	opDrop         = 0x1a
	opSelect       = 0x1b
	opLocalGet     = 0x20
	opLocalSet     = 0x21
	opLocalTee     = 0x22
	opGlobalGet    = 0x23
	opGlobalSet    = 0x24
	opFirstLoad    = 0x28
	opLastLoad     = 0x35
	opI32Store     = 0x36
	opLastStore    = 0x3e
	opMemorySize   = 0x3f
	opMemoryGrow   = 0x40
	opI32Const     = 0x41
	opI64Const     = 0x42
	opF32Const     = 0x43
	opF64Const     = 0x44
	opI32Eqz       = 0x45
	opI32LtU       = 0x49
	opI64Eqz       = 0x50
	opLastCompare  = 0x66
	opI32Add       = 0x6a
	opI32Mul       = 0x6c
	opI32DivU      = 0x6e
	opI32Rotr      = 0x78
	opI64Add       = 0x7c
	opI64Rotr      = 0x8a
	opI32WrapI64   = 0xa7
	opI64ExtendU   = 0xad
	opLastNumeric  = 0xc4
	opPrefixed     = 0xfc
)

// What follows opPrefixed.
const (
	lastTruncSat = 7
	memoryCopy   = 10
	memoryFill   = 11
)

// noResult is the type of a block that takes and leaves nothing, read as a signed number.
const noResult = -0x40

type instruction struct {
	op byte
	// arg is the index, depth, constant, block type or memory offset.
	arg int64
	// align belongs to a load or a store.
	align byte
	// opaque is the operands of the other instructions, as they were written.
	opaque []byte
}

func (i instruction) is(op byte, arg int64) bool { return i.op == op && i.arg == arg }

func (i instruction) loads() bool { return opFirstLoad <= i.op && i.op <= opLastLoad }

func (i instruction) stores() bool { return opI32Store <= i.op && i.op <= opLastStore }

func (i instruction) opens() bool { return opBlock <= i.op && i.op <= opIf }

func (i instruction) hasSignedArg() bool {
	return i.opens() || i.op == opI32Const || i.op == opI64Const
}

func (i instruction) hasIndex() bool {
	return i.op == opBr || i.op == opBrIf || i.op == opCall || opLocalGet <= i.op && i.op <= opGlobalSet ||
		i.op == opMemorySize || i.op == opMemoryGrow
}

// listing is a function's instructions.
type listing []instruction

// at gives an instruction that matches no shape for a place outside the function.
func (code listing) at(place int) instruction {
	if place < 0 || place >= len(code) {
		return instruction{op: opUnreachable}
	}
	return code[place]
}

type function struct {
	locals []byte
	code   listing
}

var errUnknownInstruction = errors.New("unknown instruction")

// readFunction reports false for a body with an instruction that it does not know, as a later Go may emit.
func readFunction(body []byte) (f function, known bool) {
	r := reader{rest: body}
	for range r.count() {
		_, _ = r.unsigned(), r.byte()
	}
	f.locals = body[:len(body)-len(r.rest)]
	for len(r.rest) > 0 {
		f.code = append(f.code, readInstruction(&r))
	}
	return f, r.err == nil
}

func readInstruction(r *reader) instruction {
	i := instruction{op: r.byte()}
	switch {
	case i.hasSignedArg():
		i.arg = r.signed()
	case i.hasIndex():
		i.arg = int64(r.unsigned())
	case i.loads() || i.stores():
		const namesAMemory = 0x40
		if i.align, i.arg = r.byte(), int64(r.unsigned()); i.align >= namesAMemory {
			r.fail(errUnknownInstruction)
		}
	default:
		operands := r.rest
		skipOperands(i.op, r)
		i.opaque = operands[:len(operands)-len(r.rest)]
	}
	return i
}

func skipOperands(op byte, r *reader) {
	switch op {
	case opUnreachable, opNop, opElse, opEnd, opReturn, opDrop, opSelect:
	case opBrTable:
		readDepths(r)
	case opCallIndirect:
		_, _ = r.unsigned(), r.unsigned()
	case opF32Const:
		r.bytes(4)
	case opF64Const:
		r.bytes(8)
	case opPrefixed:
		switch next := r.unsigned(); {
		case next == memoryCopy:
			_, _ = r.unsigned(), r.unsigned()
		case next == memoryFill:
			r.unsigned()
		case next > lastTruncSat:
			r.fail(errUnknownInstruction)
		}
	default:
		if op < opI32Eqz || op > opLastNumeric {
			r.fail(errUnknownInstruction)
		}
	}
}

// readDepths takes the operands of a br_table. The last is for any index beyond the others.
func readDepths(r *reader) []int64 {
	depths := make([]int64, r.count()+1)
	for i := range depths {
		depths[i] = int64(r.unsigned())
	}
	return depths
}

func (f function) encode() []byte {
	body := slices.Clone(f.locals)
	for _, i := range f.code {
		switch body = append(body, i.op); {
		case i.hasSignedArg():
			body = appendSigned(body, i.arg)
		case i.hasIndex():
			body = appendUnsigned(body, int(i.arg))
		case i.loads() || i.stores():
			body = appendUnsigned(append(body, i.align), int(i.arg))
		default:
			body = append(body, i.opaque...)
		}
	}
	return body
}
