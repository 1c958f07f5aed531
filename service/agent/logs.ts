// Reads a task's log across its segments, while the keeper adds new ones and deletes the old.
import { basename } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { segmentPath, segmentStarts } from "./data-folder.js";
import { bytesOf, openInside } from "./files.js";

const POLL_MS = 100;

export interface LogOptions {
  /** While this is true, the reader waits for more. */
  expectsMore(): boolean;
  signal: AbortSignal;
}

/** Yields what the log holds from a position on, and returns the position of its end. */
async function* readFrom(home: string, first: number): AsyncGenerator<Uint8Array, number> {
  let position = first;
  const starts = segmentStarts(home);
  for (const start of starts.filter((_, index) => (starts.at(index + 1) ?? Number.POSITIVE_INFINITY) > first)) {
    // A segment that has gone since it was listed shows as a gap before the next.
    const file = await openInside(home, basename(segmentPath(home, start))).catch(() => undefined);
    if (!file) continue;
    try {
      if (!file.stats.isFile()) continue;
      if (start > position)
        yield Buffer.from(`${position > 0 ? "\n" : ""}fleetfit: ${start - position} bytes were dropped here\n`);
      position = Math.max(position, start);
      for await (const bytes of bytesOf(file.handle, position - start, file.stats.size)) {
        position += bytes.length;
        yield bytes;
      }
    } finally {
      await file.handle.close();
    }
  }
  return position;
}

export async function* readLog(home: string, { expectsMore, signal }: LogOptions): AsyncGenerator<Uint8Array> {
  for (let position = 0; !signal.aborted; ) {
    // This is asked first, since the task may write its last lines and end during the read.
    const isLastRead = !expectsMore();
    const before = position;
    position = yield* readFrom(home, position);
    if (isLastRead) return;
    if (position === before) await sleep(POLL_MS);
  }
}
