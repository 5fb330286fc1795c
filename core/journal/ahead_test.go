package journal

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"reflect"
	"runtime"
	"slices"
	"testing"

	"github.com/taskjournal/taskjournal/core/vfs"
	"github.com/taskjournal/taskjournal/core/vfs/memfs"
)

func TestLookingAheadGivesTheSameStateAndDamage(t *testing.T) {
	if runtime.GOARCH == "wasm" {
		t.Skip("with one thread, nothing is read ahead")
	}
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(2))
	disk := memfs.New()
	j := New(disk, "j", testOptions())
	for i := range 150 {
		row := fmt.Appendf(nil, `{"text":"%d%s"}`, i, bytes.Repeat([]byte("x"), 10_000))
		err := commit(j, Step{Stream: UI, Start: i, Deleted: min(i, 1), Rows: [][]byte{row, row, row}}, Step{Stream: UI, Text: []byte(`"y"`)})
		if err != nil {
			t.Fatal(err)
		}
	}
	clean, random := must(vfs.ReadFile(disk, "j")), rand.New(rand.NewPCG(1, 2))
	_, headerEnd, _ := decodeHeader(clean[:headSize])
	for round := range 40 {
		content := slices.Clone(clean)
		for range round % 4 {
			at := []int{random.IntN(len(content)), len(content)/2 + random.IntN(10_000), len(content) - 1 - random.IntN(300)}[random.IntN(3)]
			if newline := bytes.IndexByte(content[at:], '\n'); round%3 == 0 && newline >= 0 {
				at += newline
			}
			content[at] ^= 1
		}
		file := must(disk.Open(fmt.Sprint(round), vfs.Create))
		must(file.WriteAt(content, 0))
		from, to := int64(headerEnd), int64(len(content))
		if ahead := lookAhead(file, from, to, j.salt); round%4 == 0 {
			if <-ahead.done; len(ahead.lines) == 0 {
				t.Fatal("nothing was read ahead")
			}
		}
		together, alone := replay{header: j.header, salt: j.salt}, replay{header: j.header, salt: j.salt}
		torn, wantTorn := must(together.scan(file, from, to)), must(alone.scan(bytes.NewReader(content), from, to))
		if torn != wantTorn || !reflect.DeepEqual(together, alone) {
			t.Fatalf("round %d: the two scans differ", round)
		}
	}
}
