// Package rewrite makes a module from Go's linker quicker to load and to run,
// without changing what it does. It is a build step, and no part of the module.
//
// Each pass looks for one shape that the toolchain is known to emit, and leaves
// whatever has another shape as it is. Functions keep their numbers and resume
// points, and memory its content, so the runtime's tables and tracebacks hold.
package rewrite

import "fmt"

// Module gives the rewritten form of a module that was linked for GOOS=js.
func Module(linked []byte) ([]byte, error) {
	m, err := readModule(linked)
	if err != nil {
		return nil, err
	}
	bodies, err := readBodies(m.section(codeSection))
	if err != nil {
		return nil, fmt.Errorf("read the code: %w", err)
	}
	memory, err := readMemory(m.section(dataSection))
	if err != nil {
		return nil, fmt.Errorf("read the data: %w", err)
	}

	for i, body := range bodies {
		if f, known := readFunction(body); known {
			f.code = foldStackOffsets(threadJumps(f.code))
			bodies[i] = f.encode()
		}
	}
	if fill := takeFunctionTable(memory); fill != nil {
		if err := m.declareStart(); err != nil {
			return nil, err
		}
		bodies = append(bodies, fill.encode())
	}
	m.set(codeSection, encodeBodies(bodies))
	m.set(dataSection, encodeMemory(memory))
	return m.encode(), nil
}
