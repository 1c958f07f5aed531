// A child talks to the scheduler over a socket on descriptor 3, which carries one JSON object a line, each way.
import type { Duplex } from "node:stream";
import * as v from "valibot";
import { checkLimit, LIMITS } from "../../model/limits.js";
import { fields, name } from "../../model/schema-parts.js";
import { parse } from "../../model/validate.js";
import type { TaskContext } from "../executor.js";
import { reportSchema } from "../options.js";

export const CHANNEL_FD = 3;

/** A child that never reads may leave this much waiting in our memory. */
const MAX_UNREAD_BYTES = 16 * LIMITS.messageBytes;

const { latency, usage } = reportSchema.entries;
const messageSchema = fields({ key: v.optional(name), value: v.optional(v.unknown()), latency, usage });

function receive(line: string, context: TaskContext): void {
  checkLimit(line.length, LIMITS.messageBytes, "bytes in one line");
  const { key, value = null, ...report } = parse(messageSchema, JSON.parse(line));
  if (key !== undefined) context.setKey(key, value);
  context.report(report);
}

/** `complain` is told of each line that is ignored. */
export function connect(channel: Duplex, context: TaskContext, complain: (problem: string) => void): void {
  let partial = "";
  const take = (line: string): void => {
    try {
      if (line.trim() !== "") receive(line, context);
    } catch (error) {
      complain(`ignored a line on descriptor ${CHANNEL_FD}: ${(error as Error).message}`);
    }
  };
  channel.setEncoding("utf8");
  channel.on("data", (chunk: string) => {
    const lines = chunk.split("\n");
    // A line that is past the limit is not kept growing: it will be refused anyway.
    lines[0] = partial.length > LIMITS.messageBytes ? partial : partial + lines[0];
    partial = lines.pop() ?? "";
    for (const line of lines) take(line);
  });
  channel.on("end", () => take(partial));
  // A child is free to close its end, or to exit with commands unread.
  channel.on("error", () => {});
  context.onCommand((key, payload) => {
    if (channel.writableLength > MAX_UNREAD_BYTES) complain("dropped a command, since the earlier ones are unread");
    else if (channel.writable) channel.write(`${JSON.stringify({ key, payload })}\n`);
  });
}
