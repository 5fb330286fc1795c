package rewrite

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
)

const preamble = "\x00asm\x01\x00\x00\x00"

const (
	typeSection     = 1
	importSection   = 2
	functionSection = 3
	startSection    = 8
	elementSection  = 9
	codeSection     = 10
	dataSection     = 11
	// dataCountSection is there only if the code names data segments, which must then stay apart.
	dataCountSection = 12
)

type section struct {
	id      byte
	content []byte
}

type module struct{ sections []section }

func readModule(file []byte) (*module, error) {
	rest, found := bytes.CutPrefix(file, []byte(preamble))
	if !found {
		return nil, errors.New("it is no WebAssembly module")
	}
	m, r := &module{}, reader{rest: rest}
	for len(r.rest) > 0 {
		m.sections = append(m.sections, section{id: r.byte(), content: r.sized()})
	}
	if r.err != nil {
		return nil, fmt.Errorf("read the sections: %w", r.err)
	}
	lacks := func(id byte) bool { return m.index(id) < 0 }
	needed := []byte{typeSection, importSection, functionSection, elementSection, codeSection, dataSection}
	if slices.ContainsFunc(needed, lacks) || !lacks(startSection) || !lacks(dataCountSection) {
		return nil, errors.New("its sections are not those that Go's linker writes; it may have been rewritten already")
	}
	return m, nil
}

func (m *module) index(id byte) int {
	return slices.IndexFunc(m.sections, func(s section) bool { return s.id == id })
}

func (m *module) section(id byte) []byte { return m.sections[m.index(id)].content }

func (m *module) set(id byte, content []byte) { m.sections[m.index(id)].content = content }

// add puts an item at the end of the list that a section holds, and gives its place there.
func (m *module) add(id byte, item []byte) int {
	r := reader{rest: m.section(id)}
	count := r.count()
	m.set(id, slices.Concat(appendUnsigned(nil, count+1), r.rest, item))
	return count
}

// declareStart adds a last function, which runs as the module is instantiated. The caller adds its body.
func (m *module) declareStart() error {
	const functionImport = 0
	imports := reader{rest: m.section(importSection)}
	imported := imports.count()
	for range imported {
		_, name, kind, _ := imports.sized(), imports.sized(), imports.byte(), imports.unsigned()
		if kind != functionImport {
			imports.fail(fmt.Errorf("%q is no function", name))
		}
	}
	if imports.err != nil {
		return fmt.Errorf("read the imports: %w", imports.err)
	}
	takesAndGivesNothing := m.add(typeSection, []byte{0x60, 0, 0})
	start := imported + m.add(functionSection, appendUnsigned(nil, takesAndGivesNothing))
	m.sections = slices.Insert(m.sections, m.index(elementSection), section{startSection, appendUnsigned(nil, start)})
	return nil
}

func (m *module) encode() []byte {
	file := []byte(preamble)
	for _, s := range m.sections {
		file = appendSized(append(file, s.id), s.content)
	}
	return file
}

func readBodies(code []byte) ([][]byte, error) {
	r := reader{rest: code}
	bodies := make([][]byte, r.count())
	for i := range bodies {
		bodies[i] = r.sized()
	}
	return bodies, r.err
}

func encodeBodies(bodies [][]byte) []byte {
	code := appendUnsigned(nil, len(bodies))
	for _, body := range bodies {
		code = appendSized(code, body)
	}
	return code
}
