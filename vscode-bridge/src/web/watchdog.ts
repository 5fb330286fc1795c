import { hold, type Timer } from "./timer.js"

/** Time is counted in ticks, so that a sleeping laptop or a frozen tab uses up only one. */
const TICKS = 4
/** A longer timer would fire at once. */
const LONGEST_TICK_MS = 2 ** 31 - 1

/** Gives up on waits that last too long. One timer serves them all. */
export class Watchdog {
  readonly #tickMs: number
  readonly #ages = new Map<() => void, number>()
  #timer: Timer | undefined
  #awaited = false

  constructor(timeoutMs: number) {
    this.#tickMs = Math.min(timeoutMs / TICKS, LONGEST_TICK_MS)
  }

  /** Gives the function that ends the wait, and says whether that came before `giveUp` was called. */
  watch(giveUp: () => void): () => boolean {
    this.#ages.set(giveUp, 0)
    this.#wind()
    return () => {
      const inTime = this.#ages.delete(giveUp)
      this.#wind()
      return inTime
    }
  }

  /** A promise that never settles keeps nothing running, so Node would otherwise end with a call unanswered. */
  setAwaited(awaited: boolean): void {
    this.#awaited = awaited
    this.#wind()
  }

  giveUpAll(): void {
    this.#giveUpFrom(0)
    this.#wind()
  }

  #giveUpFrom(limit: number): void {
    for (const [giveUp, age] of [...this.#ages]) {
      if (age < limit) this.#ages.set(giveUp, age + 1)
      else if (this.#ages.delete(giveUp)) giveUp()
    }
  }

  #wind(): void {
    const watching = this.#ages.size > 0
    if (watching) this.#timer ??= setTimeout(() => this.#tick(), this.#tickMs)
    hold(this.#timer, watching && this.#awaited)
  }

  #tick(): void {
    this.#timer = undefined
    this.#giveUpFrom(TICKS)
    this.#wind()
  }
}
