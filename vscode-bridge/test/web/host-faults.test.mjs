import assert from "node:assert/strict"
import { describe, test } from "node:test"
import { setTimeout as sleep } from "node:timers/promises"
import { memoryFileSystem, openWasmStore, StorageFullError } from "taskjournal/web"
import { append, refused, rowsOf, say, texts } from "../protocol/builds.mjs"

/** Sends every call of a file system and its files through `intercept(name, proceed, args)`. */
function intercepted(target, intercept) {
  const entries = Object.entries(target).map(([name, method]) => {
    if (typeof method !== "function") return [name, method]
    const proceed = (...args) => (name === "open" ? intercepted(method(...args), intercept) : method(...args))
    return [name, (...args) => intercept(name, (...other) => proceed(...(other.length ? other : args)), args)]
  })
  return Object.fromEntries(entries)
}

const commit = (store, text) =>
  store.call("task/commit", { taskId: "t", commitId: text, ops: [append("ui", say(1, text))] })

async function seeded(t, intercept, fs = memoryFileSystem(), options = {}) {
  const first = await openWasmStore({ fs })
  await first.call("task/create", { taskId: "t", ops: [append("ui", say(1, "first"))] })
  await first.close()
  const store = await openWasmStore({ fs: intercepted(fs, intercept), ...options })
  t.after(() => store.close())
  return store
}

/** A store whose first rename is made only after `resume`, long past its timeout. */
async function withLateRename(t) {
  let resume
  const intercept = (name, proceed) =>
    name === "rename" && !resume ? new Promise((resumed) => (resume = resumed)).then(() => proceed()) : proceed()
  return { store: await seeded(t, intercept, memoryFileSystem(), { timeoutMs: 20 }), resume: () => resume() }
}

const thrower = (value) => () => {
  throw value
}
const unreadable = new Proxy({}, { get: thrower(new Error("trap")) })
const FAILURES = [thrower(undefined), thrower(unreadable), () => Promise.reject(new TypeError("bug")), () => unreadable]
const NONSENSE = {
  open: [undefined, {}],
  stat: [null, { size: -1, mtimeMs: 0, isDirectory: false }],
  list: ["names", [1], ["../up"]],
  tryLock: [undefined, true],
  read: [undefined, "text", new Uint8Array(1 << 24)],
  size: [Number.NaN, "9", 1e15],
  write: [false, Number.NaN, new Error("returned")],
  sync: [new Error("returned")],
}

describe("a host's file system", { concurrency: true }, () => {
  for (const [method, answers] of Object.entries(NONSENSE)) {
    test(`whatever ${method} throws or returns is a typed error, and the store goes on`, async (t) => {
      let fault
      const store = await seeded(t, (name, proceed) => (fault && name === method ? fault() : proceed()))
      const expected = ["first"]
      for (const [index, failure] of [...FAILURES, ...answers.map((answer) => () => answer)].entries()) {
        fault = failure
        await refused(commit(store, `${index}`), "StorageFailed", { retryable: true, outcome: /notApplied|unknown/ })
        fault = undefined
        await commit(store, `${index}`)
        expected.push(`${index}`)
      }
      const { rows, damage } = await store.call("task/read", { taskId: "t", stream: "ui" })
      assert.deepEqual([texts(rows), damage], [expected, []])
    })
  }

  test("short reads are continued, and promises from every method are awaited", async (t) => {
    const store = await seeded(t, async (name, proceed, [offset, length]) =>
      name === "read" ? proceed(offset, Math.min(length, 7)) : proceed(),
    )
    await commit(store, "second")
    assert.deepEqual(texts(await rowsOf(store, "t")), ["first", "second"])
  })

  test("a read that ends early is an error, and never taken for a cut file", async (t) => {
    let broken = false
    const store = await seeded(t, (name, proceed) => (broken && name === "read" ? new Uint8Array() : proceed()))
    broken = true
    await refused(commit(store, "second"), "StorageFailed")
    broken = false
    const { rows, damage } = await store.call("task/read", { taskId: "t", stream: "ui" })
    assert.deepEqual([texts(rows), damage], [["first"], []])
  })

  test("a write that Node's own result calls short is refused", async (t) => {
    let short = true
    const store = await seeded(t, (name, proceed) => (short && name === "write" ? { bytesWritten: 0 } : proceed()))
    await refused(commit(store, "second"), "StorageFailed", { message: /wrote 0 of/ })
    short = false
  })

  for (const [times, outcome] of [
    [1, "is asked for again"],
    [Number.POSITIVE_INFINITY, "is an error"],
  ]) {
    test(`a size that is too small ${times} times ${outcome}, and no row is written over`, async (t) => {
      let lies = 0
      const store = await seeded(t, (name, proceed) => (name === "size" && lies-- > 0 ? proceed() >> 1 : proceed()))
      const before = ["second", "third", "fourth"]
      for (const text of before) await commit(store, text)
      lies = times
      if (times > 1) await refused(commit(store, "last"), "StorageFailed", { message: /finds more bytes/ })
      else await commit(store, "last")
      lies = 0
      await commit(store, "last")
      const { rows, damage } = await store.call("task/read", { taskId: "t", stream: "ui" })
      assert.deepEqual([texts(rows), damage], [["first", ...before, "last"], []])
    })
  }

  for (const [how, atEnd] of Object.entries({
    throws: thrower(new RangeError()),
    "gives zeros": () => new Uint8Array(1),
  })) {
    test(`a host whose read ${how} at the end of a file is still believed`, async (t) => {
      const store = await seeded(t, (name, proceed) =>
        name === "read" && proceed().length === 0 ? atEnd() : proceed(),
      )
      await commit(store, "second")
      assert.deepEqual(texts(await rowsOf(store, "t")), ["first", "second"])
    })
  }

  for (const [method, params, tasks] of [
    ["task/create", { taskId: "new" }, 2],
    ["task/delegate", { parentTaskId: "t", taskId: "new" }, 2],
    ["task/fork", { taskId: "t", newTaskId: "new" }, 2],
    ["task/delete", { taskIds: ["t"] }, 0],
  ]) {
    test(`${method} has an unknown outcome while its rename may still be made`, async (t) => {
      const { store, resume } = await withLateRename(t)
      await refused(store.call(method, params), "StorageFailed", { outcome: "unknown" })
      resume()
      await sleep(0)
      assert.equal((await store.call("task/list", {})).total, tasks)
    })
  }

  test("a call whose outcome is unknown can be repeated with its error's ids, and takes effect once", async (t) => {
    const { store, resume } = await withLateRename(t)
    const { commitId, taskId } = await store.call("task/create", {}).catch((error) => error)
    resume()
    await sleep(0)
    assert.equal((await store.call("task/create", { commitId, taskId })).replayed, true)
    assert.equal((await store.call("task/list", {})).total, 2)
  })

  test("a release that throws is tried again", async (t) => {
    let failures = 0
    const store = await seeded(t, (name, proceed) => {
      const result = proceed()
      return name === "tryLock" && result ? () => (failures-- > 0 ? thrower(new Error("stuck"))() : result()) : result
    })
    failures = 1
    for (const text of ["second", "third"]) await commit(store, text)
    assert.equal((await rowsOf(store, "t")).length, 3)
  })

  for (const method of ["stat", "tryLock", "open", "size", "read", "write", "sync", "close"]) {
    test(`a call of ${method} that hangs ends in time, and harms nothing when it goes through after all`, async (t) => {
      const fs = memoryFileSystem()
      let hang
      let resume
      const intercept = (name, proceed, [first, bytes]) => {
        const ofTask = name === "write" ? Buffer.from(bytes).includes("late") : first !== "changes"
        if (!hang || name !== method || !ofTask) return proceed()
        hang = false
        return new Promise((resumed) => (resume = resumed)).then(() => proceed())
      }
      const store = await seeded(t, intercept, fs, { timeoutMs: 20 })
      await commit(store, "second")
      hang = true
      // The store has no need of some answers.
      const error = await commit(store, "late").then(
        () => {},
        (error) => error,
      )
      if (error || !["open", "close"].includes(method)) {
        assert.match(`${error.kind}: ${error.message}`, /^StorageFailed: .*gave no answer within 20 ms/)
      }
      await store.call("task/create", { taskId: "unaffected" })
      await store.close()

      const other = await openWasmStore({ fs })
      t.after(() => other.close())
      const next = commit(other, "next")
      await Promise.race([next, sleep(100)])
      resume()
      await next
      await commit(other, "late")
      const { rows, damage } = await other.call("task/read", { taskId: "t", stream: "ui" })
      assert.deepEqual([texts(rows).sort(), damage], [["first", "late", "next", "second"], []])
    })
  }

  test("a full quota is StorageFull, reading goes on, and writing resumes with room", async (t) => {
    const fs = memoryFileSystem()
    const store = await seeded(t, (_, proceed) => proceed(), fs)
    fs.maxBytes = 0
    await assert.rejects(commit(store, "second"), StorageFullError)
    assert.deepEqual(texts(await rowsOf(store, "t")), ["first"])
    assert.equal((await store.call("task/list", {})).total, 1)
    fs.maxBytes = 1e6
    await commit(store, "second")
    assert.deepEqual(texts(await rowsOf(store, "t")), ["first", "second"])
  })

  test("one that fails from the start, or is none, is refused by name", async () => {
    const fs = intercepted(memoryFileSystem(), thrower(new Error("no disk today")))
    const store = await openWasmStore({ fs })
    await refused(store.call("task/list", {}), "StorageFailed", { message: /no disk today/ })
    await store.close()
    await refused(openWasmStore({ fs: { ...fs, tryLock: undefined } }), "InvalidParams", { message: /tryLock/ })
    for (const directory of ["/abs", "../up", "a\\b"]) {
      await refused(openWasmStore({ fs, directory }), "InvalidParams", { pointer: "/directory", message: /relative/ })
    }
    await refused(openWasmStore(), "InvalidParams", { pointer: "/fs" })
    await refused(openWasmStore({ fs, timeoutMs: Number.NaN }), "InvalidParams", { pointer: "/timeoutMs" })
  })
})
