// The logs and files that one agent is sending.
import { Readable } from "node:stream";
import { ServiceError } from "../protocol/errors.js";
import { type AgentMessage, type ControllerMessage, READ_WINDOW, type ReadRequest } from "../protocol/messages.js";

export type ReadMessage = Extract<AgentMessage, { read: number }>;

interface Read {
  /** Its objects are chunks, so its length is how much of the window is in use. */
  readonly chunks: Readable;
  opened(): void;
}

export class IncomingReads {
  private readonly send: (message: ControllerMessage) => void;
  private readonly reads = new Map<number, Read>();
  private count = 0;

  constructor(send: (message: ControllerMessage) => void) {
    this.send = send;
  }

  /** Resolves once the agent has opened it. The signal must be aborted in the end, to free it. */
  open(request: ReadRequest, signal: AbortSignal): Promise<AsyncIterable<Buffer>> {
    const read = this.count++;
    const chunks = new Readable({ objectMode: true, read() {}, signal });
    return new Promise((resolve, reject) => {
      chunks.on("error", reject).on("close", () => {
        if (this.reads.delete(read)) this.send({ type: "read-cancel", read });
      });
      this.reads.set(read, { chunks, opened: () => resolve(this.acknowledging(read, chunks)) });
      this.send({ type: "read", read, request });
    });
  }

  receive(message: ReadMessage): void {
    const read = this.reads.get(message.read);
    if (!read) return;
    const { chunks } = read;
    if (message.type === "read-opened") {
      read.opened();
    } else if (message.type === "read-chunk") {
      if (chunks.readableLength < READ_WINDOW) chunks.push(Buffer.from(message.base64, "base64"));
      else chunks.destroy(new ServiceError("internal", "the agent sent more than it was asked for"));
    } else {
      this.reads.delete(message.read);
      if (message.error) chunks.destroy(new ServiceError(message.error.code, message.error.message));
      else chunks.push(null);
    }
  }

  failAll(error: ServiceError): void {
    for (const { chunks } of this.reads.values()) chunks.destroy(error);
  }

  private async *acknowledging(read: number, chunks: Readable): AsyncGenerator<Buffer> {
    for await (const chunk of chunks) {
      yield chunk;
      this.send({ type: "read-more", read });
    }
  }
}
