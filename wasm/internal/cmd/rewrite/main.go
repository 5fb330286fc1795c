// Command rewrite turns a module from Go's linker into the one that is shipped.
//
//	rewrite LINKED.wasm REWRITTEN.wasm
package main

import (
	"errors"
	"fmt"
	"os"

	"github.com/taskjournal/taskjournal/wasm/internal/rewrite"
)

func main() {
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "rewrite:", err)
		os.Exit(1)
	}
}

func run(paths []string) error {
	if len(paths) != 2 {
		return errors.New("give the module to read, and the file to write")
	}
	linked, err := os.ReadFile(paths[0])
	if err != nil {
		return err
	}
	rewritten, err := rewrite.Module(linked)
	if err != nil {
		return fmt.Errorf("%s: %w", paths[0], err)
	}
	return os.WriteFile(paths[1], rewritten, 0o644)
}
