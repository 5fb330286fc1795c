package rewrite

import (
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

var opcodes = map[string]byte{
	"block": opBlock, "loop": opLoop, "if": opIf, "else": opElse, "end": opEnd, "br": opBr, "br_if": opBrIf,
	"table": opBrTable, "call": opCall, "drop": opDrop, "get": opLocalGet, "set": opLocalSet, "tee": opLocalTee,
	"global": opGlobalGet, "load": opFirstLoad, "store": opI32Store, "i32": opI32Const, "i64": opI64Const,
	"add": opI64Add, "wrap": opI32WrapI64, "extend": opI64ExtendU, "eqz": opI64Eqz, "eqz32": opI32Eqz,
	"clz": opI32Rotr + 1, "clz32": opLastCompare + 1, "select": opSelect,
}

// assemble reads instructions such as "br:2" and "table:0:1".
func assemble(text string) (code listing) {
	for word := range strings.FieldsSeq(text) {
		parts := strings.Split(word, ":")
		i := instruction{op: opcodes[parts[0]]}
		if i.opens() {
			i.arg = noResult
		}
		if i.op == opBrTable {
			i.opaque = []byte{byte(len(parts) - 2)}
		}
		for _, part := range parts[1:] {
			if number, _ := strconv.Atoi(part); i.op == opBrTable {
				i.opaque = append(i.opaque, byte(number))
			} else {
				i.arg = int64(number)
			}
		}
		code = append(code, i)
	}
	return code
}

// expect takes an empty result to mean no change.
func expect(t *testing.T, pass func(listing) listing, cases map[string][2]string) {
	t.Helper()
	for name, c := range cases {
		given, want := assemble(c[0]), assemble(c[1])
		if want == nil {
			want = slices.Clone(given)
		}
		if diff := cmp.Diff(want, pass(given), cmp.AllowUnexported(instruction{})); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}

func TestOnlyJumpsForwardBecomeBranches(t *testing.T) {
	// The counters 0 and 1 are in the first piece, 2 in the second, and all others in the third.
	const table = " block block block get:0 table:0:0:1:2 end "
	const forward = "i32:3 set:0 br:2 "
	expect(t, threadJumps, map[string][2]string{
		"to the next piece":  {"loop" + table + "i32:2 set:0 br:2 end end end end", "block" + table + "br:0 end end end end"},
		"over a piece":       {"loop" + table + forward + "end end end end", "block" + table + "br:1 end end end end"},
		"beyond the table":   {"loop" + table + "i32:-1 set:0 br:2 end end end end", "block" + table + "br:1 end end end end"},
		"from a later piece": {"loop" + table + "end i32:3 set:0 br:1 end end end", "block" + table + "end br:0 end end end"},
		"alone in an if": {
			"loop" + table + "if i32:3 set:0 br:3 end " + forward + "end end end end",
			"block" + table + "br_if:1 br:1 end end end end",
		},
		"after something in an if": {
			"loop" + table + "if call:9 i32:3 set:0 br:3 end end end end end",
			"block" + table + "if call:9 br:2 end end end end end",
		},
		"before an else": {
			"loop" + table + "if i32:3 set:0 br:3 else call:9 end end end end end",
			"block" + table + "if br:2 else call:9 end end end end end",
		},
		"with a jump back": {
			"loop" + table + forward + "end end i32:2 set:0 br:0 end end",
			"loop" + table + "br:1 end end i32:2 set:0 br:0 end end",
		},
		"with an indirect call": {
			"loop" + table + "set:0 i32:0 get:0 " + forward + "end end end end",
			"block" + table + "set:0 i32:0 get:0 br:1 end end end end",
		},
		"out of a block and a loop": {
			"loop" + table + "loop block i32:3 set:0 br:4 end end " + forward + "end end end end",
			"block" + table + "loop block br:3 end end br:1 end end end end",
		},
		"alone in an if with a result": {
			"loop" + table + "if:-1 i32:3 set:0 br:3 end end end end end",
			"block" + table + "if:-1 br:2 end end end end end",
		},
		"beside what only looks like one": {
			"loop" + table + "i32:3 set:0 br:1 i32:3 set:0 br:3 end end end end",
			"block" + table + "i32:3 set:0 br:1 i32:3 set:0 br:3 end end end end",
		},
		"with another local set":         {"loop" + table + "i32:3 set:2 br:2 end end end end"},
		"with a computed counter":        {"loop" + table + "get:3 set:0 br:2 end end end end"},
		"with a branch from an if":       {"loop" + table + forward + "if br:3 end end end end end"},
		"with a read after a const":      {"loop" + table + forward + "end end set:2 i32:0 get:0 end end"},
		"with a read after a piece":      {"loop" + table + forward + "set:0 end get:0 end end end"},
		"with a head on another":         {"loop block block get:1 table:0:1 end i32:1 set:0 br:1 end end end"},
		"in a loop with a result":        {"loop:-1" + table + forward + "end end end end"},
		"to its own piece":               {"loop" + table + "if i32:1 set:0 br:3 end end end end end"},
		"with a read of the counter":     {"loop" + table + forward + "end end get:0 drop end end"},
		"with a read after the loop":     {"loop" + table + forward + "end end end get:0 end"},
		"with a branch that sets none":   {"loop" + table + forward + "end end br_if:0 end end"},
		"with a table that sets none":    {"loop" + table + forward + "end end table:1:0 end end"},
		"with a head that leaves itself": {"loop block get:0 table:0:1 end i32:1 set:0 br:0 end end"},
		"in a loop of another kind":      {"loop i32:1 set:0 br:0 end end"},
	})
}

func TestAStackOffsetMovesOnlyIntoTheAccessThatUsesIt(t *testing.T) {
	const head, slot = "global:0 set:1 ", "get:1 extend i64:8 add wrap "
	expect(t, foldStackOffsets, map[string][2]string{
		"a load":           {head + slot + "load:4 end", head + "get:1 load:12 end"},
		"a store":          {head + slot + "get:2 i64:1 add store:4 end", head + "get:1 get:2 i64:1 add store:12 end"},
		"slot to slot":     {head + slot + slot + "load:1 store:2 end", head + "get:1 get:1 load:9 store:10 end"},
		"a tested value":   {head + slot + "get:2 eqz eqz32 store:0 end", head + "get:1 get:2 eqz eqz32 store:8 end"},
		"past a unary":     {head + slot + "get:2 get:3 clz store:0 drop end"},
		"past another":     {head + slot + "get:2 get:3 clz32 store:0 drop end"},
		"past a select":    {head + slot + "get:2 get:3 select store:0 end"},
		"past a set":       {head + "get:3 " + slot + "get:2 set:2 store:0 end"},
		"a far slot":       {head + "get:1 extend i64:4294967295 add wrap load:1 end"},
		"a far access":     {head + slot + "load:4294967295 end"},
		"another's head":   {"global:0 set:2 " + slot + "load:0 end"},
		"a stored address": {head + "get:2 " + slot + "store:0 end"},
		"a kept address":   {head + slot + "tee:2 load:0 end"},
		"a summed address": {head + slot + "get:2 add load:0 end"},
		"another's store":  {head + slot + "get:2 get:3 store:0 drop end"},
		"across a call":    {head + slot + "get:2 call:9 store:0 end"},
		"below the stack":  {head + "get:1 extend i64:-8 add wrap load:0 end"},
		"another local":    {head + "get:2 extend i64:8 add wrap load:0 end"},
		"no stack pointer": {slot + "load:0 end"},
	})
}

func TestWhatDiffersFromASlotInOneInstructionIsNotFolded(t *testing.T) {
	for place := range slotLength {
		code := assemble("global:0 set:1 get:1 extend i64:8 add wrap load:0 end")
		code[2+place].op = opGlobalGet
		if len(foldStackOffsets(code)) != len(code) {
			t.Errorf("instruction %d is not looked at", place)
		}
	}
}
