/** A browser's timer is a number, which has neither method. */
export type Timer = ReturnType<typeof setTimeout> & { ref?(): void; unref?(): void }

/** Says whether the timer keeps Node running. */
export function hold(timer: Timer | undefined, held: boolean): void {
  if (held) timer?.ref?.()
  else timer?.unref?.()
}
