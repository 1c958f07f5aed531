import { setTimeout as sleep } from "node:timers/promises";

export { sleep };

/** Only a real failure reaches this limit, however busy the machine is. */
export const PATIENCE = 90_000;

type Falsy = undefined | null | false | 0 | "";

/** Calls `check` until it gives something truthy. A call that throws counts as not yet. */
export async function until<T>(what: string, check: () => T | Falsy | Promise<T | Falsy>, interval = 25): Promise<T> {
  let cause: unknown;
  for (const deadline = performance.now() + PATIENCE; performance.now() < deadline; await sleep(interval)) {
    try {
      const value = await check();
      if (value) return value;
    } catch (error) {
      cause = error;
    }
  }
  throw new Error(`gave up waiting for ${what}`, { cause });
}

/** Calls `work` for each number below `count`, with at most `lanes` calls under way. */
export async function inLanes(
  count: number,
  lanes: number,
  work: (index: number, lane: number) => Promise<unknown>,
): Promise<void> {
  let next = 0;
  const runLane = async (_: unknown, lane: number): Promise<void> => {
    while (next < count) await work(next++, lane);
  };
  await Promise.all(Array.from({ length: lanes }, runLane));
}
