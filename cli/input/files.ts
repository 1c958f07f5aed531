import { createReadStream, existsSync, readFileSync, realpathSync, statSync } from "node:fs";
import { FleetfitError } from "../../sdk/model/errors.js";
import { LIMITS } from "../../sdk/model/limits.js";
import { describeAmount } from "../../sdk/model/quantity.js";
import { fileError } from "../file-error.js";

export interface TextFile {
  /** Messages call the file by this name. */
  name: string;
  text: string;
}

const STANDARD_INPUT = "-";

/** Standard input can be read only once, but may be named for both the fleet and the workloads. */
let piped: Promise<Buffer> | undefined;

export function nameOf(path: string): string {
  return path === STANDARD_INPUT ? "stdin" : path;
}

export function isSameFile(a: string, b: string): boolean {
  // Pipes, such as the shell's <(…), have no real path.
  const areFiles = [a, b].every((path) => existsSync(path) && statSync(path).isFile());
  return areFiles && realpathSync(a) === realpathSync(b);
}

/** The text of a file, or with `-` of standard input. */
export async function readText(path: string): Promise<TextFile> {
  const name = nameOf(path);
  try {
    return { name, text: (await readBytes(path, name)).toString() };
  } catch (error) {
    throw fileError(error, "read", name);
  }
}

function readBytes(path: string, name: string): Buffer | Promise<Buffer> {
  if (path === STANDARD_INPUT) {
    piped ??= readStream(process.stdin, name);
    return piped;
  }
  const stats = statSync(path);
  // A named pipe, such as the shell's <(…), has no size until it ends.
  if (!stats.isFile()) return readStream(createReadStream(path), name);
  checkSize(stats.size, name);
  return readFileSync(path);
}

async function readStream(stream: AsyncIterable<Buffer>, name: string): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of stream) {
    size += chunk.length;
    checkSize(size, name);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

function checkSize(bytes: number, file: string): void {
  if (bytes <= LIMITS.fileBytes) return;
  const problem = `it is larger than the limit of ${describeAmount(LIMITS.fileBytes, "memory")}B; split it into several files`;
  throw new FleetfitError("limit-exceeded", problem, { file });
}
