package rewrite

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
)

func command(t *testing.T, env []string, name string, args ...string) string {
	t.Helper()
	cmd := exec.Command(name, args...)
	cmd.Env = env
	output, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", cmd, err, output)
	}
	return string(output)
}

func linkFlow(t *testing.T) []byte {
	t.Helper()
	path := filepath.Join(t.TempDir(), "flow.wasm")
	command(t, append(os.Environ(), "GOOS=js", "GOARCH=wasm"), "go", "build", "-o", path, "./testdata/flow")
	linked, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return linked
}

func mustRewrite(t *testing.T, linked []byte) []byte {
	t.Helper()
	rewritten, err := Module(linked)
	if err != nil {
		t.Fatal(err)
	}
	return rewritten
}

func runInNode(t *testing.T, program []byte) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "program.wasm")
	if err := os.WriteFile(path, program, 0o600); err != nil {
		t.Fatal(err)
	}
	goRoot := strings.TrimSpace(command(t, nil, "go", "env", "GOROOT"))
	// Go's support code has 8 KiB for the environment.
	return command(t, []string{"PATH=" + os.Getenv("PATH")}, "node", filepath.Join(goRoot, "lib/wasm/wasm_exec_node.js"), path)
}

func TestARewrittenProgramDoesWhatItDid(t *testing.T) {
	if _, err := exec.LookPath("node"); err != nil {
		t.Skip("there is no node on PATH to run the program")
	}
	linked := linkFlow(t)
	want, got := runInNode(t, linked), runInNode(t, mustRewrite(t, linked))
	if !strings.Contains(want, "pulled [4 3 2 1]") || strings.Count(want, "main.recovered:") != 2 {
		t.Fatalf("the program itself printed\n%s", want)
	}
	if got != want {
		t.Errorf("it printed\n%s\nand before the rewrite\n%s", got, want)
	}
}

// A pass that no longer finds its shape changes nothing, so only this tells that a new Go has outgrown it.
func TestEveryPassFindsItsShapeInWhatThisGoLinks(t *testing.T) {
	linked := linkFlow(t)
	m, err := readModule(linked)
	if err != nil {
		t.Fatal(err)
	}
	bodies, _ := readBodies(m.section(codeSection))
	threaded, folded := 0, 0
	for i, body := range bodies {
		f, known := readFunction(body)
		if !known {
			t.Fatalf("function %d has an unknown instruction", i)
		}
		// Not byte for byte, since the linker pads some numbers.
		if again, _ := readFunction(f.encode()); !reflect.DeepEqual(again, f) {
			t.Fatalf("function %d is not written as it was read", i)
		}
		threaded += min(1, len(f.code)-len(threadJumps(f.code)))
		folded += min(1, len(f.code)-len(foldStackOffsets(f.code)))
		f.code = foldStackOffsets(threadJumps(f.code))
		bodies[i] = f.encode()
	}
	if !bytes.Contains(mustRewrite(t, linked), encodeBodies(bodies)[2:]) {
		t.Error("the module's code has not been through both passes")
	}
	if threaded < len(bodies)/2 || folded < len(bodies)/2 {
		t.Errorf("of %d functions, %d had jumps threaded and %d offsets folded", len(bodies), threaded, folded)
	}
	memory, _ := readMemory(m.section(dataSection))
	whole := len(encodeMemory(memory))
	takeFunctionTable(memory)
	if saved := whole - len(encodeMemory(memory)); saved < 300*len(bodies) {
		t.Errorf("the table of %d functions came to %d bytes", len(bodies), saved)
	}
}

func TestWhatIsNoLinkedModuleIsRefused(t *testing.T) {
	linked := linkFlow(t)
	with := func(id byte, content ...byte) []byte {
		m, _ := readModule(linked)
		m.set(id, content)
		return m.encode()
	}
	for name, c := range map[string]struct {
		file  []byte
		cause string
	}{
		"text":             {[]byte("<!doctype html>"), "no WebAssembly module"},
		"half of one":      {linked[:len(linked)/2], "read the sections: it ends"},
		"an empty one":     {[]byte(preamble), "not those that Go's linker writes"},
		"a rewritten one":  {mustRewrite(t, linked), "rewritten already"},
		"too few bodies":   {with(codeSection, 0xff, 0xff, 0xff, 0x7f), "read the code: it ends"},
		"passive data":     {with(dataSection, 1, 1, 4, 0, 0, 0, 0), "no fixed address"},
		"a negative place": {with(dataSection, 1, 0, opI32Const, 0x7f, opEnd, 0), "no fixed address"},
		"a memory outside": {with(importSection, 1, 1, 'a', 1, 'b', 2, 0, 1), `"b" is no function`},
	} {
		if _, err := Module(c.file); err == nil || !strings.Contains(err.Error(), c.cause) {
			t.Errorf("%s: got %v, want %q", name, err, c.cause)
		}
	}
}

func TestAFunctionWithAnUnknownInstructionStaysAsItIs(t *testing.T) {
	m, _ := readModule(linkFlow(t))
	bodies, _ := readBodies(m.section(codeSection))
	const vectorPrefix = 0xfd
	for i := range bodies {
		bodies[i] = append(bodies[i], vectorPrefix, 0)
	}
	m.set(codeSection, encodeBodies(bodies))
	if !bytes.Contains(mustRewrite(t, m.encode()), m.section(codeSection)[2:]) {
		t.Error("the code has changed")
	}
}
