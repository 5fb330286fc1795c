import { type Connection, mismatch } from "./connection.js"
import type { ServerInfo } from "./protocol.generated.js"

const PROTOCOL = 1

/** Calls `greeted` if the core speaks this protocol, and kills it if not. Gives a function that ends the wait. */
export function shakeHands(connection: Connection, timeoutMs: number, greeted: (info: ServerInfo) => void): () => void {
  const refuse = (problem: string) => connection.kill(mismatch(problem))
  const timer = setTimeout(() => refuse(`did not answer within ${timeoutMs} ms`), timeoutMs)
  connection.send({ method: "initialize", json: `{"protocol":${PROTOCOL}}` }).then(
    (answer) => {
      clearTimeout(timer)
      const info = answer as ServerInfo | null
      if (info?.protocol === PROTOCOL) greeted(info)
      else refuse(`is version ${info?.version} with protocol ${info?.protocol}, but protocol ${PROTOCOL} is needed`)
    },
    (error) => {
      // The wasm build answers every call with what is wrong with its directory.
      const unknownParams = error.kind === "InvalidParams" && error.pointer !== "/directory"
      if (error.code === -32601 || error.kind === "Unsupported" || unknownParams) {
        refuse(`does not speak protocol ${PROTOCOL} (${error.message})`)
      } else connection.kill(error)
    },
  )
  return () => clearTimeout(timer)
}
