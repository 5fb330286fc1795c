package rewrite

import "slices"

// A Go function starts by copying the stack pointer from this global to this local.
const (
	stackGlobal = 0
	stackLocal  = 1
)

// maxFrameOffset is far beyond any frame, and keeps the sum of two offsets within 32 bits.
const maxFrameOffset = 1 << 30

// foldStackOffsets moves the offset of a stack slot into the load or store that uses it.
//
// Go passes arguments and results on its own stack, and finds each slot by
//
//	local.get $sp  i64.extend_i32_u  i64.const N  i64.add  i32.wrap_i64
//
// An offset does the same, unless the sum passes 4 GiB, which no slot does.
func foldStackOffsets(code listing) listing {
	if !code.at(0).is(opGlobalGet, stackGlobal) || !code.at(1).is(opLocalSet, stackLocal) {
		return code
	}
	code = slices.Clone(code)
	folded := make(listing, 0, len(code))
	for place := 0; place < len(code); place++ {
		folded = append(folded, code[place])
		if offset, isSlot := slotAt(code, place); isSlot {
			if access := accessOf(code[place+slotLength:]); access != nil && access.arg < maxFrameOffset {
				access.arg += offset
				place += slotLength - 1
			}
		}
	}
	return folded
}

const slotLength = 5

func slotAt(code listing, place int) (offset int64, found bool) {
	constant := code.at(place + 2)
	return constant.arg, code[place].is(opLocalGet, stackLocal) && code.at(place+1).op == opI64ExtendU &&
		constant.op == opI64Const && 0 <= constant.arg && constant.arg < maxFrameOffset &&
		code.at(place+3).op == opI64Add && code.at(place+4).op == opI32WrapI64
}

// accessOf gives the load or store whose address is the value on top of the
// operand stack before code, or nil if that value may be used in another way.
func accessOf(code listing) *instruction {
	above := 0
	for place, i := range code {
		if i.loads() && above == 0 || i.stores() && above == 1 {
			return &code[place]
		}
		taken, known := operandsOf(i)
		if !known || taken > above {
			return nil
		}
		above += 1 - taken
	}
	return nil
}

// operandsOf knows the common instructions that take some values and leave one.
func operandsOf(i instruction) (taken int, known bool) {
	within := func(first, last byte) bool { return first <= i.op && i.op <= last }
	switch {
	case i.op == opLocalGet, i.op == opGlobalGet, within(opI32Const, opF64Const):
		return 0, true
	case i.loads(), i.op == opLocalTee, i.op == opI32Eqz, i.op == opI64Eqz, within(opI32WrapI64, opLastNumeric):
		return 1, true
	case within(opI32Eqz, opLastCompare), within(opI32Add, opI32Rotr), within(opI64Add, opI64Rotr):
		return 2, true
	}
	return 0, false
}
