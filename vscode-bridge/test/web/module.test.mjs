import assert from "node:assert/strict"
import { readFileSync } from "node:fs"
import { test } from "node:test"
import { gzipSync } from "node:zlib"

const linked = readFileSync(new URL("../../../bin/linked.wasm", import.meta.url))
const shipped = readFileSync(new URL("../../dist/taskjournal.wasm", import.meta.url))

async function initialMemory(bytes) {
  const anyFunction = new Proxy({}, { get: () => () => {} })
  const { instance } = await WebAssembly.instantiate(bytes, new Proxy({}, { get: () => anyFunction }))
  return Buffer.from(instance.exports.mem.buffer)
}

test("the shipped module starts with the memory that Go's linker gave it", async () => {
  assert.ok(!shipped.equals(linked))
  assert.ok((await initialMemory(shipped)).equals(await initialMemory(linked)))
})

test("the shipped module has at most 2.5 MB gzipped", () => {
  const { length } = gzipSync(shipped)
  assert.ok(length <= 2.5e6, `it has ${length} bytes`)
})
