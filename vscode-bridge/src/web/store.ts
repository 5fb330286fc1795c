import { InvalidParamsError, SidecarError } from "../client/errors.js"
import { Client, type Store } from "../client/index.js"
import { describeError } from "./fs/errors.js"
import type { HostFileSystem } from "./fs/types.js"
import { loadError, loadModule, type ModuleSource } from "./module.js"
import { prepareLocalPeer, remoteHomes } from "./peer.js"

export interface WasmStoreOptions {
  fs: HostFileSystem
  /** The folder of `fs` that holds the store. Import and export still see all of `fs`. Default: its root. */
  directory?: string
  /** Default: the package's own. Each source is compiled once, however many stores use it. */
  module?: ModuleSource
  /** How long one call to `fs` may take before the store answers `StorageFailed`. Default 60,000. */
  timeoutMs?: number
}

const METHODS = ["open", "stat", "list", "mkdir", "rename", "remove", "syncDir", "tryLock"] as const
/** Go's support code has 8 KiB for all arguments. */
const MAX_DIRECTORY = 1024

/** Runs the core as WebAssembly, on a file system that the host provides. */
export async function openWasmStore(options: WasmStoreOptions): Promise<Store> {
  const { fs, directory = ".", module, timeoutMs = 60_000 } = options ?? {}
  const lacking = METHODS.filter((name) => typeof fs?.[name] !== "function")
  if (lacking.length > 0) {
    throw new InvalidParamsError(`/fs: expected a HostFileSystem, and found no ${lacking.join(", ")}`, {
      pointer: "/fs",
    })
  }
  if (typeof directory !== "string" || directory.length > MAX_DIRECTORY || directory.includes("\0")) {
    throw new InvalidParamsError("/directory: expected a relative path", { pointer: "/directory" })
  }
  if (typeof timeoutMs !== "number" || !(timeoutMs > 0)) {
    throw new InvalidParamsError("/timeoutMs: expected a number above 0", { pointer: "/timeoutMs" })
  }

  const compiled = loadModule(module)
  const peer = { directory: directory || ".", timeoutMs }
  const start = await (remoteHomes.get(fs)?.(compiled, peer) ?? prepareLocalPeer(fs, compiled, peer)).catch((cause) => {
    // A code comes from the file system's worker, and says nothing of the module.
    const { code, message } = describeError(cause)
    throw code
      ? new SidecarError(`start the store: ${message}; open the file system again`, { cause })
      : loadError(cause)
  })
  const store = new Client(start, { restart: false })
  await store.ready
  return store
}
