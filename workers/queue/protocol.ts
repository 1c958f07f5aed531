// How a producer and its workers meet. Each sweep has a BullMQ queue of its own, whose jobs are positions in the list
// of its scenarios, and one key for its options. The producer keeps announcing the sweep's id on a channel, so a
// server holds no key but those of the sweeps under way.
import { createHash } from "node:crypto";
import type { QueueBase } from "bullmq";
import type { Redis } from "ioredis";
import threadSource from "../../build/thread.js";
import manifest from "../../package.json" with { type: "json" };
import type { Address } from "./address.js";

export const PREFIX = "fleetfit";
/** Sweeps are announced, and locks and leases are renewed, at this interval. */
export const TICK_MS = 1000;
/** A run whose worker has been silent for this long goes to another. */
export const LOCK_MS = 5000;
/** Keys outlive their last renewal by this long. */
export const LEASE_MS = 60_000;

/** A build is the version plus a hash of the code that does a run, so builds between releases differ too. */
export const BUILD = `${manifest.version}+${createHash("sha256").update(threadSource).digest("hex").slice(0, 8)}`;

/** Only equal builds share a channel. Redis shares channels among its databases, so the name includes the database. */
export function channelOf({ database }: Address, build = BUILD): string {
  return `${PREFIX}:${database}:${build}`;
}

export function optionsKey(queue: QueueBase): string {
  return queue.toKey("options");
}

/** Returns BullMQ's keys for the queue as a whole, except the one whose expiry BullMQ uses as a timer. */
export function queueKeys({ keys }: QueueBase): string[] {
  return Object.values(keys).filter((key) => key !== keys["stalled-check"]);
}

/** This renews all keys in one command, since a short run would otherwise spend most of its time on leases. */
const RENEW = `
  local found = 0
  for _, key in ipairs(KEYS) do found = found + redis.call("PEXPIRE", key, ${LEASE_MS}) end
  return found`;

/** BullMQ's keys never expire, so whoever may have made one gives it a lease. Returns true if all the keys exist. */
export async function lease(client: Redis, keys: readonly string[]): Promise<boolean> {
  return (await client.eval(RENEW, keys.length, ...keys)) === keys.length;
}
