// A child talks to the scheduler over a socket on descriptor 3, which carries one JSON object a line, each way.
import type { Duplex } from "node:stream";
import * as v from "valibot";
import { checkLimit, LIMITS } from "../../model/limits.js";
import { fields, integer, name, text } from "../../model/schema-parts.js";
import { parse } from "../../model/validate.js";
import type { TaskContext } from "../executor.js";
import { reportSchema } from "../options.js";

export const CHANNEL_FD = 3;

/** A child that never reads may leave this much waiting in our memory. */
const MAX_UNREAD_BYTES = 16 * LIMITS.messageBytes;
const MAX_FETCHES = 256;

/** This asks for a file or a folder in the output of another task. */
export interface FetchRequest {
  job: string;
  replica: number;
  task: string;
  path: string;
}

export interface ChannelContext extends Pick<TaskContext, "setKey" | "report" | "onCommand"> {
  /** Resolves to a path at which the child can read it. */
  fetch(request: FetchRequest): Promise<string>;
  /** Adds a line of ours to the child's log. */
  note(message: string): void;
}

const { latency, usage } = reportSchema.entries;
const messageSchema = fields({
  key: v.optional(name),
  value: v.optional(v.unknown()),
  latency,
  usage,
  fetch: v.optional(v.unknown()),
});
const staysInside = v.check((path: string) => !path.split(/[/\\]/).includes(".."), 'a path without ".."');
const fetchSchema = fields({
  job: name,
  replica: v.optional(integer(0)),
  task: v.optional(name),
  path: v.optional(v.pipe(text, staysInside)),
});

/** A child waits for the answer, so a bad request gets one too. */
async function answerFetch(request: unknown, context: ChannelContext): Promise<{ path: string } | { error: string }> {
  try {
    const { job, replica = 0, task = "main", path = "" } = parse(fetchSchema, request, ["fetch"]);
    return { path: await context.fetch({ job, replica, task, path }) };
  } catch (error) {
    return { error: (error as Error).message };
  }
}

export function connect(channel: Duplex, context: ChannelContext): void {
  const send = (key: string, payload: unknown): void => {
    if (channel.writableLength > MAX_UNREAD_BYTES) context.note("dropped a command, since the earlier ones are unread");
    else if (channel.writable) channel.write(`${JSON.stringify({ key, payload })}\n`);
  };
  let fetches = Promise.resolve();
  let unanswered = 0;
  const receive = (line: string): void => {
    checkLimit(line.length, LIMITS.messageBytes, "bytes in one line");
    const { key, value = null, fetch, ...report } = parse(messageSchema, JSON.parse(line));
    if (key !== undefined) context.setKey(key, value);
    if (Object.keys(report).length > 0) context.report(report);
    if (fetch === undefined) return;
    checkLimit(unanswered + 1, MAX_FETCHES, "fetches at once");
    unanswered++;
    // They take turns, so that the answers come in the order of the requests.
    fetches = fetches.then(async () => {
      if (!channel.destroyed) send("fetched", await answerFetch(fetch, context));
      unanswered--;
    });
  };
  let partial = "";
  const take = (line: string): void => {
    try {
      if (line.trim() !== "") receive(line);
    } catch (error) {
      context.note(`ignored a line on descriptor ${CHANNEL_FD}: ${(error as Error).message}`);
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
  context.onCommand(send);
}
