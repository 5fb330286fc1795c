package rewrite

import "slices"

// counter is the local by which a Go function picks the piece of itself to run.
const counter = 0

// threadJumps makes each jump forward a plain branch.
//
// So that a goroutine can resume anywhere, Go cuts a function into pieces, and
// every jump, even past the body of an if, goes round a loop to a table of them:
//
//	loop
//	  block block block  local.get $counter  br_table  end
//	  piece 0 ...  i32.const N  local.set $counter  br $loop  ...  end
//	  piece 1 ...  end
//	  piece 2 ...
//	end
//
// V8 takes each round for a sign of hot code, and optimises functions that run
// once. A later piece starts at the end of a block that is still open, so a
// branch reaches it directly. Jumps backward, and resuming, keep the table.
func threadJumps(code listing) listing {
	d, found := findDispatch(code)
	if !found {
		return code
	}
	threaded := slices.Clone(code[:d.table+1])
	// open counts the pieces' blocks that have not ended, and nested those opened within a piece.
	open, nested, loops := d.blocks, int64(0), false
	place := d.table + 1
	for ; open >= 0 && place < len(code); place++ {
		i, toLoop := code[place], open+nested
		switch {
		case i.op == opI32Const && code.at(place+1).is(opLocalSet, counter) && code.at(place+2).is(opBr, toLoop):
			place += 2
			depth := d.pieceOf(i.arg) - (d.blocks - open) + nested
			switch {
			case depth < nested:
				loops = true
				threaded = append(threaded, code[place-2:place+1]...)
			case code[place-3].is(opIf, noResult) && code.at(place+1).op == opEnd:
				threaded[len(threaded)-1] = instruction{op: opBrIf, arg: depth - 1}
				place, nested = place+1, nested-1
			default:
				threaded = append(threaded, instruction{op: opBr, arg: depth})
			}
			continue
		case branchesTo(i, toLoop), readsOldCounter(code, place):
			return code // A direct branch leaves the counter as it was, and this would see that.
		case i.opens():
			nested++
		case i.op == opEnd && nested > 0:
			nested--
		case i.op == opEnd:
			open--
		}
		threaded = append(threaded, i)
	}
	if slices.ContainsFunc(code[place:], func(i instruction) bool { return i.is(opLocalGet, counter) }) {
		return code
	}
	if !loops {
		threaded[d.loop].op = opBlock
	}
	return append(threaded, code[place:]...)
}

// dispatch is the head of a function that has pieces.
type dispatch struct {
	loop, table int
	blocks      int64
	// pieces has the piece for each value of the counter.
	pieces []int64
}

func findDispatch(code listing) (d dispatch, found bool) {
	d.loop = slices.IndexFunc(code, func(i instruction) bool { return i.op == opLoop })
	if !code.at(d.loop).is(opLoop, noResult) {
		return d, false
	}
	place := d.loop + 1
	for ; code.at(place).is(opBlock, noResult); place++ {
		d.blocks++
	}
	if d.table = place + 1; !code.at(place).is(opLocalGet, counter) || code.at(d.table).op != opBrTable {
		return d, false
	}
	d.pieces = readDepths(&reader{rest: code[d.table].opaque})
	return d, slices.Max(d.pieces) < d.blocks
}

func (d dispatch) pieceOf(value int64) int64 {
	return d.pieces[min(uint32(value), uint32(len(d.pieces)-1))]
}

func branchesTo(i instruction, depth int64) bool {
	if i.op == opBrTable {
		return slices.Contains(readDepths(&reader{rest: i.opaque}), depth)
	}
	return i.is(opBr, depth) || i.is(opBrIf, depth)
}

// readsOldCounter passes over an indirect call, which borrows the local for one instruction.
func readsOldCounter(code listing, place int) bool {
	borrowed := code.at(place-2).is(opLocalSet, counter) && code.at(place-1).op == opI32Const
	return code[place].is(opLocalGet, counter) && !borrowed
}
