// Sends a log or a file to the primary, no faster than its reader takes it.
import { refusalOf } from "../../protocol/errors.js";
import { type AgentMessage, MAX_CHUNK_BYTES, READ_WINDOW, type ReadRequest } from "../../protocol/messages.js";
import type { Host } from "./host.js";

export class OutgoingRead {
  private readonly controller = new AbortController();
  private credit = READ_WINDOW;
  private wake: (() => void) | undefined;

  allowOneMore(): void {
    this.credit++;
    this.wake?.();
  }

  cancel(): void {
    this.controller.abort();
    this.wake?.();
  }

  async pump(read: number, request: ReadRequest, host: Host, send: (message: AgentMessage) => void): Promise<void> {
    const { signal } = this.controller;
    try {
      const source = await host.read(request, signal);
      send({ type: "read-opened", read });
      for await (const bytes of source) {
        for (let start = 0; start < bytes.length; start += MAX_CHUNK_BYTES) {
          if (this.credit === 0 && !signal.aborted) await new Promise<void>((resolve) => (this.wake = resolve));
          if (signal.aborted) return;
          this.credit--;
          const base64 = Buffer.from(bytes.subarray(start, start + MAX_CHUNK_BYTES)).toString("base64");
          send({ type: "read-chunk", read, base64 });
        }
      }
      send({ type: "read-ended", read });
    } catch (error) {
      const { code, message } = refusalOf(error) ?? { code: "internal", message: (error as Error).message };
      send({ type: "read-ended", read, error: { code, message } });
    }
  }
}
