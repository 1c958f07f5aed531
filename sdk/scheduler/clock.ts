/** The scheduler reads the time here, in milliseconds since 1970. Tests give it a clock that they move by hand. */
export interface Clock {
  now(): number;
  setTimeout(callback: () => void, milliseconds: number): unknown;
  clearTimeout(handle: unknown): void;
}

export const SYSTEM_CLOCK: Clock = {
  now: () => Date.now(),
  setTimeout: (callback, milliseconds) => setTimeout(callback, milliseconds),
  clearTimeout: (handle) => clearTimeout(handle as ReturnType<typeof setTimeout>),
};

/** Runtimes fire a timer that is longer than this at once. */
const MAX_TIMER_MS = 2 ** 31 - 1;

export type CancelTimer = () => void;

/** Calls back no earlier than `time`, however far off that is. */
export function callAt(clock: Clock, time: number, callback: () => void): CancelTimer {
  const arm = (): unknown => clock.setTimeout(fire, Math.max(0, Math.min(MAX_TIMER_MS, time - clock.now())));
  const fire = (): void => {
    if (clock.now() < time) handle = arm();
    else callback();
  };
  let handle = arm();
  return () => clock.clearTimeout(handle);
}
