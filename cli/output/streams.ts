// Standard output holds the answer alone; everything else goes to standard error.
import { fstatSync } from "node:fs";
import colours from "picocolors";
import type { Warning } from "../../sdk/model/errors.js";
import { fileError } from "../file-error.js";
import { safe, withoutPasswords } from "./text.js";

function styleOf(stream: NodeJS.WriteStream): ReturnType<typeof colours.createColors> {
  return colours.createColors(stream.isTTY === true && !process.env.NO_COLOR && process.env.TERM !== "dumb");
}

/** These functions colour standard output. They do nothing unless it is a terminal. */
export const style = styleOf(process.stdout);
const errorStyle = styleOf(process.stderr);

/** Sentences are wrapped at the width of the terminal, or at 80 columns in a file or a pipe. */
export const WIDTH = process.stdout.columns || 80;

// A failed write also reaches its callback, in `write`. Without a listener, the event would end the process.
for (const stream of [process.stdout, process.stderr]) stream.on("error", () => {});

let isClosed = false;

/** Resolves once the reader has taken the text, or has gone away, as `head` does. */
export async function write(text: string): Promise<void> {
  if (isClosed) return;
  const error = await new Promise<Error | null | undefined>((resolve) => process.stdout.write(text, resolve));
  if (!error) return;
  isClosed = true;
  if ((error as NodeJS.ErrnoException).code !== "EPIPE") throw fileError(error, "write", "stdout");
}

const CHUNK = 2 ** 16;

/** Prints lines as they are made, so that no answer is ever one string. */
export async function print(lines: Iterable<string>): Promise<void> {
  let chunk = "";
  for (const line of lines) {
    chunk += `${line}\n`;
    if (chunk.length < CHUNK) continue;
    await write(chunk);
    if (isClosed) return;
    chunk = "";
  }
  await write(chunk);
}

export function printNote(message: string): void {
  process.stderr.write(`${safe(message)}\n`);
}

/** Tells whether both streams have one reader, as on a terminal or under `2>&1`. */
export function streamsAreJoined(): boolean {
  if (process.stdout.isTTY && process.stderr.isTTY) return true;
  const [out, errors] = [1, 2].map((descriptor) => fstatSync(descriptor, { bigint: true }));
  // Windows gives no pipe a number.
  return out.ino !== 0n && out.ino === errors.ino && out.dev === errors.dev;
}

const warned = new Set<string>();

/** Says each thing once, however often a file is read or a workload tried. */
export function printWarning({ message }: Pick<Warning, "message">): void {
  if (!warned.has(message)) process.stderr.write(`${errorStyle.yellow("warning:")} ${safe(message)}\n`);
  warned.add(message);
}

/** These wait for the answer. If an error comes instead, they are printed before it, since they may explain it. */
export const heldWarnings = new Set<Pick<Warning, "message">>();

export function printError(message: string): void {
  for (const warning of heldWarnings) printWarning(warning);
  process.stderr.write(`${errorStyle.red("error:")} ${safe(withoutPasswords(message))}\n`);
}
