// Writes a task's log or file out.
import { createWriteStream } from "node:fs";
import { pipeline } from "node:stream/promises";
import { ServiceError } from "../../service/protocol/errors.js";
import { fileError } from "../file-error.js";
import { safe } from "../output/text.js";

/** A log may break and indent its lines and colour them, but give the terminal no other order. */
// biome-ignore lint/suspicious/noControlCharactersInRegex: a colour starts with an escape
const HARMLESS = /([\t\n\r]|\x1b\[[\d;]*m)/;

async function* chunksOf(stream: ReadableStream<Uint8Array>): AsyncGenerator<Uint8Array> {
  try {
    yield* stream as unknown as AsyncIterable<Uint8Array>;
  } catch {
    throw new ServiceError("unavailable", "this is not the whole of it, since the connection to its node broke");
  }
}

async function* forTerminal(chunks: AsyncIterable<Uint8Array>): AsyncGenerator<string> {
  const decoder = new TextDecoder();
  for await (const chunk of chunks) {
    const parts = decoder.decode(chunk, { stream: true }).split(HARMLESS);
    yield parts.map((part, index) => (index % 2 === 0 ? safe(part) : part)).join("");
  }
}

/** Without a file, it writes to standard output. */
export async function writeBytes(stream: ReadableStream<Uint8Array>, file?: string): Promise<void> {
  const chunks = chunksOf(stream);
  try {
    if (file !== undefined) await pipeline(chunks, createWriteStream(file));
    else await pipeline(process.stdout.isTTY ? forTerminal(chunks) : chunks, process.stdout, { end: false });
  } catch (error) {
    if (error instanceof ServiceError) throw error;
    if ((error as NodeJS.ErrnoException).code !== "EPIPE") throw fileError(error, "write", file ?? "stdout");
  }
}
