import type { JobEvent } from "../../sdk/scheduler/results.js";
import { sleep, type Transport } from "./transport.js";

const RECONNECT_DELAY = 100;

export interface EventOptions {
  /** The events start after this number. The default is the oldest that is kept. */
  after?: number;
  job?: string;
  signal?: AbortSignal;
}

/** Ends without an error if the connection breaks. */
async function* eventsIn(stream: ReadableStream<Uint8Array>): AsyncGenerator<JobEvent> {
  const reader = stream.getReader();
  const decoder = new TextDecoder();
  let partial = "";
  try {
    for (;;) {
      const { value } = await reader.read().catch(() => ({ value: undefined }));
      if (!value) return;
      const lines = (partial + decoder.decode(value, { stream: true })).split("\n");
      partial = lines.pop() ?? "";
      for (const line of lines) if (line.startsWith("data: ")) yield JSON.parse(line.slice("data: ".length));
    }
  } finally {
    await reader.cancel().catch(() => {});
  }
}

export async function* followEvents(
  transport: Transport,
  { after, job, signal }: EventOptions,
): AsyncGenerator<JobEvent> {
  for (let last = after; ; await sleep(RECONNECT_DELAY)) {
    for await (const event of eventsIn(await transport.stream("/v1/events", { query: { after: last, job }, signal }))) {
      last = event.sequence;
      yield event;
    }
  }
}
