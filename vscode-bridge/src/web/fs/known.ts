import type { HostFileSystem } from "./types.js"

/** The ready file systems on which a call is dear. They create no file in the mode `write`, and their sizes are true. */
export const trusted = new WeakSet<HostFileSystem>()

/** Those on which syncing an overwrite is cheaper than syncing an append, so that a busy journal is padded. */
export const worthPadding = new WeakSet<HostFileSystem>()
