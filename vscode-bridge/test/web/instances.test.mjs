import assert from "node:assert/strict"
import { execFile } from "node:child_process"
import { readFileSync } from "node:fs"
import { createRequire } from "node:module"
import { join } from "node:path"
import { test } from "node:test"
import { fileURLToPath, pathToFileURL } from "node:url"
import { promisify } from "node:util"
import { build } from "esbuild"
import { memoryFileSystem, openWasmStore, opfsFileSystem, rules } from "taskjournal/web"
import { append, ids, refused, rowsOf, say, scratch } from "../protocol/builds.mjs"

const here = fileURLToPath(new URL(".", import.meta.url))
const node = async (...args) =>
  (await promisify(execFile)(process.execPath, args, { cwd: here, timeout: 60_000 })).stdout.trim()

test("instances live side by side, each in its folder, and add no global", async () => {
  const globals = Reflect.ownKeys(globalThis)
  const fs = memoryFileSystem()
  const [a, b] = await Promise.all(["a", "b/c"].map((directory) => openWasmStore({ fs, directory })))
  await a.call("task/create", { taskId: "in-a" })
  await a.close()
  await b.call("task/create", { taskId: "in-b" })
  assert.deepEqual([ids(await b.call("task/list", {})), fs.list(".")], [["in-b"], ["a", "b"]])
  await refused(a.call("task/list", {}), "Closed")
  await refused(b.call("legacy/export", { to: "../outside" }), "InvalidParams")
  await b.close()
  assert.deepEqual(Reflect.ownKeys(globalThis), globals)
})

test("text beyond ASCII arrives whole, in a folder's name and in messages on either side of the input's buffer", async () => {
  const fs = memoryFileSystem()
  const store = await openWasmStore({ fs, directory: "café/履歴" })
  const rows = [1, 16_300, 16_384, 50_000].map((length) => say(1, "🙂".repeat(length)))
  await store.call("task/create", { taskId: "t" })
  await Promise.all(rows.map((row) => store.call("task/commit", { taskId: "t", ops: [append("ui", row)] })))
  assert.deepEqual([await rowsOf(store, "t"), fs.list("café")], [rows, ["履歴"]])
  await store.close()
})

test("Node runs on until a call to a host that hangs has timed out, and then exits", async () => {
  const script = `const { openWasmStore, memoryFileSystem } = require("taskjournal/web")
    const fs = { ...memoryFileSystem(), tryLock: () => new Promise(() => {}) }
    openWasmStore({ fs, timeoutMs: 200 })
      .then((store) => store.call("task/create", {}))
      .catch((error) => console.log(error.kind))`
  assert.equal(await node("-e", script), "StorageFailed")
})

test("a store that is idle, though subscribed and unflushed, lets Node exit, with no code from strings", async () => {
  const script = `const { openWasmStore, memoryFileSystem } = require("taskjournal/web")
    openWasmStore({ fs: memoryFileSystem() }).then(async (store) => {
      store.on("taskChanged", () => {}, { persistent: false })
      await store.call("task/create", { taskId: "t" })
      await store.call("task/commit", { taskId: "t", durability: "async", ops: [{ op: "set", fields: { mode: "ask" } }] })
      console.log((await store.call("task/get", { taskId: "t" })).task.mode)
    })`
  assert.equal(await node("--disallow-code-generation-from-strings", "--input-type=commonjs", "-e", script), "ask")
})

test("closing frees an instance's memory, though its store is still held", async () => {
  const script = `import { openWasmStore, memoryFileSystem } from "taskjournal/web"
    const { instantiate } = WebAssembly
    let memory
    WebAssembly.instantiate = async (...args) => {
      const instance = await instantiate(...args)
      memory = new WeakRef(instance.exports.mem)
      return instance
    }
    async function state() {
      await new Promise((turned) => setTimeout(turned, 10))
      gc()
      return memory.deref() ? "held" : "freed"
    }
    globalThis.store = await openWasmStore({ fs: memoryFileSystem() })
    store.on("taskChanged", () => {})
    await store.call("task/create", {})
    const before = await state()
    await store.close()
    console.log(before, await state())`
  assert.equal(await node("--expose-gc", "--input-type=module", "-e", script), "held freed")
})

test("the module can be given as a path, a URL, bytes or compiled, and a wrong one is named", async () => {
  const path = createRequire(import.meta.url).resolve("taskjournal/taskjournal.wasm")
  const bytes = readFileSync(path)
  for (const module of [path, pathToFileURL(path), bytes, new WebAssembly.Module(bytes)]) {
    const store = await openWasmStore({ fs: memoryFileSystem(), module })
    assert.equal(store.info.capabilities.native, false)
    await store.close()
  }
  for (const module of [join(here, "absent.wasm"), bytes.subarray(0, 100), bytes.subarray(0, 8), 7]) {
    await refused(openWasmStore({ fs: memoryFileSystem(), module }), "Sidecar", { message: /load the wasm module/ })
  }
})

test("a bundle for Node runs alone in a folder, with synchronous rules", async (t) => {
  const contents = `import { openWasmStore, memoryFileSystem, rules } from "taskjournal/web"
    const { title } = rules().usage([{ ts: 1, text: "title" }])
    openWasmStore({ fs: memoryFileSystem() }).then((store) => console.log(title, store.info.name))`
  const outfile = join(scratch(t).base, "bundle.cjs")
  await build({ stdin: { contents, resolveDir: here }, bundle: true, platform: "node", outfile })
  assert.equal(await node(outfile), "title taskjournal")
})

test("a bundle for a browser reaches the module's copy only by a lazy import", async () => {
  const stdin = { contents: 'export * from "taskjournal/web"', resolveDir: here }
  const { metafile } = await build({ stdin, bundle: true, format: "esm", write: false, metafile: true })
  const imports = Object.values(metafile.inputs).flatMap((input) => input.imports)
  const kinds = imports.filter(({ path }) => path.endsWith("/web-module.js")).map(({ kind }) => kind)
  assert.deepEqual(kinds, ["dynamic-import"])
})

test("wrong options and a silent worker are named by opfsFileSystem", async (t) => {
  await assert.rejects(opfsFileSystem({ keepMs: Number.NaN }), { code: "EINVAL", message: /keepMs/ })
  await assert.rejects(opfsFileSystem({ directory: null }), { code: "EINVAL", message: /directory/ })
  t.mock.timers.enable({ apis: ["setTimeout"] })
  const worker = { postMessage() {}, addEventListener() {}, terminate: t.mock.fn() }
  const opening = opfsFileSystem({ worker })
  for (let seconds = 0; seconds < 30; seconds++) t.mock.timers.tick(1000)
  await assert.rejects(opening, { code: "ETIMEDOUT", message: /opfs-worker\.js/ })
  assert.ok(worker.terminate.mock.callCount() > 0)
})

test("the rules answer synchronously, and throw the protocol's errors", () => {
  const { parserId } = rules().call("parser/open", {})
  rules().call("parser/feed", { parserId, chunk: `${"long ".repeat(100_000)}<read_file><path>\ud83d` })
  assert.deepEqual(rules().call("parser/close", { parserId }).blocks[1].params, { path: "\ud83d" })
  assert.throws(() => rules().call("parser/blocks", { parserId }), { name: "NotFoundError" })
  assert.equal(rules().call("context/checkError", { error: { name: "LengthFinishReasonError" } }).overflow, true)
  const request = { ts: 2, type: "say", say: "api_req_started", text: '{"tokensIn":3,"cost":0.5}' }
  const { tokenUsage, ts } = rules().usage([{ ts: 1, text: "title" }, request])
  assert.deepEqual([tokenUsage.totalTokensIn, tokenUsage.totalCost, ts], [3, 0.5, 2])
})
