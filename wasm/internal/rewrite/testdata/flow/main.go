// Command flow enters and leaves functions in every way that Go has, and prints what it saw.
package main

import (
	"fmt"
	"iter"
	"math/rand/v2"
	"runtime"
	"slices"
	"time"
)

func main() {
	fmt.Println("branches", branches(rand.New(rand.NewPCG(1, 2))))
	fmt.Println("deep", deep(5000, [8]int{1, 2, 3}))
	fmt.Println("pulled", pulled())
	var nowhere *[3]int
	fmt.Println(recovered(func() { nowhere[1]++ }))
	fmt.Println(recovered(func() { _ = []int{1}[len(fmt.Sprint(nowhere))] }))
}

// branches is left for other goroutines, the collector and the event loop in the midst of its jumps.
func branches(random *rand.Rand) (sum uint32) {
	numbers := make(chan uint32)
	go func() {
		for next := uint32(0); ; next++ {
			numbers <- next
		}
	}()
rounds:
	for round := range 300 {
	again:
		for step := range 10 {
			switch sum = sum*31 + uint32(step); random.IntN(40) {
			case 0:
				continue rounds
			case 1:
				break again
			case 2:
				goto again
			case 3, 4, 5:
				sum += <-numbers
				fallthrough
			case 6:
				runtime.Gosched()
			case 7:
				sum += uint32(float32(round) * 1.5)
			}
		}
		if round%100 == 0 {
			runtime.GC()
			time.Sleep(time.Millisecond)
		}
	}
	return sum
}

// deep makes the stack move, with pointers into it.
func deep(depth int, values [8]int) int {
	slot := &values[depth%8]
	if *slot += depth; depth == 0 {
		runtime.GC()
		return slices.Max(values[:])
	}
	return deep(depth-1, values) + *slot%7
}

func pulled() (all []int) {
	next, stop := iter.Pull(slices.Values([]int{1, 2, 3, 4}))
	defer stop()
	for value, more := next(); more; value, more = next() {
		defer func() { all = append(all, value) }()
	}
	return nil
}

// recovered tells a panic, and the lines that led to it.
func recovered(run func()) (told string) {
	defer func() {
		told = fmt.Sprint(recover())
		callers := make([]uintptr, 16)
		for frames, more := runtime.CallersFrames(callers[:runtime.Callers(1, callers)]), true; more; {
			var frame runtime.Frame
			frame, more = frames.Next()
			told += fmt.Sprintf(" %s:%d", frame.Function, frame.Line)
		}
	}()
	run()
	return "no panic"
}
