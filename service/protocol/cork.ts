import type { Writable } from "node:stream";

/** Holds writes back until the present callback has returned. A burst of messages then wakes the other side only once. */
export function corkBriefly(stream: Writable): void {
  if (stream.writableCorked > 0) return;
  stream.cork();
  process.nextTick(() => stream.uncork());
}
