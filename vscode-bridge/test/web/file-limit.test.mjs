import assert from "node:assert/strict"
import { test } from "node:test"
import { memoryFileSystem, openWasmStore } from "taskjournal/web"
import { append, refused, say, texts } from "../protocol/builds.mjs"

const JOURNAL = "journals/t-t.jsonl"

/** Shows the journal with `length` bytes of padding at `at`, which take no memory. */
function withPadding(fs, at, length) {
  const real = (offset) => Math.max(offset - length, Math.min(offset, at))
  function open(path, mode) {
    const file = fs.open(path, mode)
    if (path !== JOURNAL) return file
    return {
      ...file,
      size: () => file.size() + length,
      write: (offset, bytes) => file.write(real(offset), bytes),
      truncate: (size) => file.truncate(real(size)),
      read(offset, count) {
        if (offset < at) return file.read(offset, Math.min(count, at - offset))
        if (offset >= at + length) return file.read(offset - length, count)
        const blanks = Buffer.alloc(Math.min(count, at + length - offset), " ")
        return blanks.fill("\n", blanks.length - 1)
      },
    }
  }
  // Compaction would take the padding out.
  const rename = (from, to) => (to === JOURNAL ? assert.fail("not now") : fs.rename(from, to))
  return { ...fs, open, rename }
}

test("a commit that would take a journal past 1 GiB is refused, and the task stays readable", async () => {
  const memory = memoryFileSystem()
  const commit = (store, text) => store.call("task/commit", { taskId: "t", ops: [append("ui", say(1, text))] })
  let store = await openWasmStore({ fs: memory })
  await store.call("task/create", { taskId: "t", ops: [append("ui", say(1, "first"))] })
  await commit(store, "second")
  await store.close()

  const { size } = memory.stat(JOURNAL)
  const afterHeader = memory.open(JOURNAL, "read").read(0, size).indexOf(0x0a) + 1
  store = await openWasmStore({ fs: withPadding(memory, afterHeader, 2 ** 30 - size - 2000) })
  await commit(store, "fits")
  await refused(commit(store, "x".repeat(2000)), "StorageFailed", { outcome: "notApplied", message: /1 GiB/ })
  const { rows, damage } = await store.call("task/read", { taskId: "t", stream: "ui" })
  assert.deepEqual([texts(rows), damage], [["first", "second", "fits"], []])
  await store.close()
})
